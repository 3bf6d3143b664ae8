// The runtime API. Every call finishes before it returns, so streams mean nothing.
#pragma once

#include "engine.h"

#define CUDA_SIM_ERRORS(ROW)                \
  ROW(cudaSuccess, 0)                       \
  ROW(cudaErrorInvalidValue, 1)             \
  ROW(cudaErrorMemoryAllocation, 2)         \
  ROW(cudaErrorInvalidConfiguration, 9)     \
  ROW(cudaErrorNoDevice, 100)               \
  ROW(cudaErrorInvalidDevice, 101)          \
  ROW(cudaErrorIllegalAddress, 700)         \
  ROW(cudaErrorLaunchOutOfResources, 701)   \
  ROW(cudaErrorAssert, 710)                 \
  ROW(cudaErrorMisalignedAddress, 716)      \
  ROW(cudaErrorLaunchFailure, 719)          \
  ROW(cudaErrorNotSupported, 801)           \
  ROW(cudaErrorUnknown, 999)

#define CUDA_SIM_ENUMERATOR(name, value) name = value,
enum cudaError { CUDA_SIM_ERRORS(CUDA_SIM_ENUMERATOR) };
using cudaError_t = cudaError;
using cudaStream_t = struct CUstream_st*;

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault,
};

// These have C++ names, so they cannot be mistaken for those of a real CUDA library.
cudaError_t cudaMalloc(void** pointer, size_t bytes);
cudaError_t cudaFree(void* pointer);
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemset(void* to, int byte, size_t bytes);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaGetLastError();
cudaError_t cudaPeekAtLastError();
const char* cudaGetErrorName(cudaError_t error);

inline const char* cudaGetErrorString(cudaError_t error) { return cudaGetErrorName(error); }
inline cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }
inline cudaError_t cudaSetDevice(int id) { return id ? cudaErrorInvalidDevice : cudaSuccess; }
inline cudaError_t cudaStreamCreate(cudaStream_t* stream) { return *stream = nullptr, cudaSuccess; }
inline cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaDeviceSynchronize(); }
inline cudaError_t cudaFreeAsync(void* pointer, cudaStream_t) { return cudaFree(pointer); }

template <class T>
cudaError_t cudaMalloc(T** pointer, size_t bytes) { return cudaMalloc((void**)pointer, bytes); }

template <class T>
cudaError_t cudaMallocAsync(T** pointer, size_t bytes, cudaStream_t) {
  return cudaMalloc(pointer, bytes);
}

CUDA_SIM_INLINE cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes,
                                            cudaMemcpyKind kind, cudaStream_t = nullptr) {
  return cudaMemcpy(to, from, bytes, kind);
}

CUDA_SIM_INLINE cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes,
                                            cudaStream_t = nullptr) {
  return cudaMemset(to, byte, bytes);
}

template <class T>
cudaError_t cudaGetSymbolAddress(void** pointer, const T& symbol) {
  return *pointer = (void*)&symbol, cudaSuccess;
}

template <class T>
CUDA_SIM_INLINE cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t bytes,
                                               size_t offset = 0,
                                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpy((char*)&symbol + offset, from, bytes, kind);
}

template <class T>
CUDA_SIM_INLINE cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t bytes,
                                                 size_t offset = 0,
                                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpy(to, (const char*)&symbol + offset, bytes, kind);
}

namespace cuda_sim {

template <class... Parameters>
struct Kernel {
  // The arguments lie in the host's memory, which only this function may read from a thread.
  template <size_t... positions>
  __attribute__((no_sanitize("thread"))) static void invoke(const Call& call) {
    ((void (*)(Parameters...))call.kernel)(*(Parameters*)call.arguments[positions]...);
  }
};

}  // namespace cuda_sim

template <class... Parameters>
CUDA_SIM_INLINE cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                                             void** arguments, size_t dynamic_shared_bytes = 0,
                                             cudaStream_t = nullptr) {
  using Kernel = cuda_sim::Kernel<Parameters...>;
  cuda_sim::Call call = {Kernel::template invoke<__integer_pack(sizeof...(Parameters))...>,
                         (void*)kernel, arguments};
  return cudaError_t(cuda_sim::launch(call, grid, block, dynamic_shared_bytes));
}
