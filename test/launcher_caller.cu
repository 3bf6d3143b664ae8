// Calls the launcher of `host_loops_weights_and_scalar_results`, as a C++ program would.
#include <cuda_runtime.h>

extern "C" size_t main_weight_bytes();
extern "C" size_t main_workspace_bytes();
extern "C" cudaError_t main_load_weights(void *weights);
extern "C" cudaError_t main_run(const float *arg0, long long arg1, int arg2, float *out0,
                                float *out1, unsigned char *out2, const void *weights,
                                void *workspace, int *status, cudaStream_t stream);

#define CHECK(call) \
  if (const cudaError_t error = (call)) return error

extern "C" cudaError_t call_the_launcher() {
  struct Arrays { float x[12], y[12], product; int status; unsigned char sane; } host = {}, *device;
  void *weights, *workspace;
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaMalloc(&device, sizeof host));
  CHECK(cudaMalloc(&weights, main_weight_bytes()));
  CHECK(cudaMalloc(&workspace, main_workspace_bytes()));
  CHECK(main_load_weights(weights));
  CHECK(cudaMemcpy(device, &host, sizeof host, cudaMemcpyHostToDevice));
  CHECK(main_run(device->x, 3, 1, device->y, &device->product, &device->sane, weights, workspace,
                 &device->status, stream));
  CHECK(cudaMemcpyAsync(&host, device, sizeof host, cudaMemcpyDeviceToHost, stream));
  CHECK(cudaStreamSynchronize(stream));
  const bool is_right = host.status == 0 && host.y[11] == 14 && host.product == 11 * 12;
  return is_right ? cudaSuccess : cudaErrorUnknown;
}

int main() { return call_the_launcher() != cudaSuccess; }
