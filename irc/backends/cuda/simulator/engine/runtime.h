// The functions that host code calls.
#pragma once

#include "../include/cuda_sim/host.h"
#include "block.h"
#include "memory.h"

namespace cuda_sim {
namespace {

constexpr size_t MAX_SHARED_BYTES = 48 << 10;

struct Function {
  void* address;
  const char* name;
  unsigned max_threads;
  size_t shared_bytes;
};

List<Function> functions;

cudaError_t last_error;
cudaError_t device_error;  // Once a kernel has trapped, the device does nothing more.

cudaError_t fail(cudaError_t error, Tally& tally, Site site, const Phrase& reason) {
  if (tally.count(site)) tally.describe(site, "%s", reason.text);
  return last_error = error;
}

bool fits(dim3 size, dim3 limit) {
  return size.x - 1 < limit.x && size.y - 1 < limit.y && size.z - 1 < limit.z;
}

uint64_t volume(dim3 size) { return uint64_t(size.x) * size.y * size.z; }

Phrase shape(dim3 size) { return {"%u x %u x %u", size.x, size.y, size.z}; }

cudaError_t check_launch(const Function& kernel, dim3 grid, dim3 block, size_t shared, Site site) {
  constexpr dim3 MAX_GRID(0x7fffffff, 65535, 65535), MAX_BLOCK(1024, 1024, 64);
  auto refuse = [&](cudaError_t error, const char* what, const Phrase& asked, const Phrase& limit) {
    return fail(error, errors, site, {"the launch of %s asks for %s %s, and the limit is %s",
                                      kernel.name, asked.text, what, limit.text});
  };
  if (!fits(grid, MAX_GRID))
    return refuse(cudaErrorInvalidConfiguration, "blocks", shape(grid), shape(MAX_GRID));
  if (!fits(block, MAX_BLOCK))
    return refuse(cudaErrorInvalidConfiguration, "threads", shape(block), shape(MAX_BLOCK));
  if (volume(block) > kernel.max_threads)
    return refuse(cudaErrorInvalidConfiguration, "threads", {"%lu", volume(block)},
                  {"%u", kernel.max_threads});
  if (shared > MAX_SHARED_BYTES)
    return refuse(cudaErrorInvalidValue, "bytes of shared memory", {"%zu", shared},
                  {"%zu", MAX_SHARED_BYTES});
  return cudaSuccess;
}

bool is_device_memory(const void* address, size_t bytes) {
  const Buffer* buffer = buffer_holding(address, bytes);
  return !bytes || (buffer && buffer->space != Space::SHARED);
}

cudaError_t refuse_range(const char* verb, const void* address, size_t bytes, Site site) {
  return fail(cudaErrorInvalidValue, out_of_bounds, site,
              {"the host %s %zu bytes at %s", verb, bytes, place(address).text});
}

// The arrays of the functions that a kernel calls are known only once it has touched them.
size_t touched_shared_bytes(const char* kernel) {
  size_t bytes = 0;
  for (const Buffer* buffer : buffers)
    if (buffer->last_block >= clock.launch() && strcmp(buffer->owner, kernel))
      bytes += buffer->bytes;
  return bytes;
}

}  // namespace

int launch(const Call& call, dim3 grid, dim3 block, size_t dynamic_shared_bytes) {
  if (running) give_up("a kernel launches a kernel", CALLER);
  if (device_error) return device_error;
  Function kernel = {call.kernel, "a kernel", MAX_THREADS, 0};
  for (const Function& function : functions)
    if (function.address == call.kernel) kernel = function;
  size_t shared_bytes = kernel.shared_bytes + dynamic_shared_bytes;
  if (cudaError_t error = check_launch(kernel, grid, block, shared_bytes, CALLER)) return error;

  current = {call, kernel.name, int(volume(block)), 0, false};
  indices.grid_size = grid;
  indices.block_size = block;
  uint64_t earlier_conflicts = bank_conflicts.total();
  clock.start_launch();
  for (uint64_t number = 0; number < volume(grid) && !current.has_trapped; ++number) {
    indices.block = index_in(grid, number);
    run_block();
  }
  if (current.has_trapped) device_error = cudaErrorLaunchFailure;
  fprintf(report, "launch\t%s\t%s\t%s\t%zu\t%lu\t%lu\n", kernel.name, shape(grid).text,
          shape(block).text, shared_bytes + touched_shared_bytes(kernel.name),
          current.shared_accesses, bank_conflicts.total() - earlier_conflicts);
  return cudaSuccess;
}

}  // namespace cuda_sim

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  using namespace cuda_sim;
  static int count;
  *pointer = allocate(bytes, Space::HEAP, Phrase("allocation %d", count++).text);
  if (*pointer) return device_error;
  return fail(cudaErrorMemoryAllocation, errors, CALLER, {"cannot allocate %zu bytes", bytes});
}

cudaError_t cudaFree(void* pointer) {
  using namespace cuda_sim;
  if (!pointer) return device_error;
  for (Buffer* buffer : buffers)
    if (buffer->start == pointer && buffer->space == Space::HEAP)
      return release(*buffer), device_error;
  return fail(cudaErrorInvalidValue, errors, CALLER, {"the host frees %s", place(pointer).text});
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  using namespace cuda_sim;
  auto is_valid = [&](const void* address, cudaMemcpyKind on_device) {
    bool is_on_device =
        kind == on_device || kind == cudaMemcpyDeviceToDevice || is_device_memory(address, 1);
    return !is_on_device || is_device_memory(address, bytes);
  };
  if (!is_valid(from, cudaMemcpyDeviceToHost)) return refuse_range("reads", from, bytes, CALLER);
  if (!is_valid(to, cudaMemcpyHostToDevice)) return refuse_range("writes", to, bytes, CALLER);
  memmove(to, from, bytes);
  return device_error;
}

cudaError_t cudaMemset(void* to, int byte, size_t bytes) {
  using namespace cuda_sim;
  if (!is_device_memory(to, bytes)) return refuse_range("writes", to, bytes, CALLER);
  memset(to, byte, bytes);
  return device_error;
}

cudaError_t cudaDeviceSynchronize() { return cuda_sim::device_error; }

cudaError_t cudaPeekAtLastError() {
  return cuda_sim::device_error ? cuda_sim::device_error : cuda_sim::last_error;
}

cudaError_t cudaGetLastError() {
  cudaError_t error = cudaPeekAtLastError();
  cuda_sim::last_error = cudaSuccess;
  return error;
}

const char* cudaGetErrorName(cudaError_t error) {
#define NAME_IF_EQUAL(name, value) if (error == name) return #name;
  CUDA_SIM_ERRORS(NAME_IF_EQUAL)
  return "unrecognized error code";
}
