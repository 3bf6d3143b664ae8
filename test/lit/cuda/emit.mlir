// RUN: irc-translate %s --to-cuda | filecheck %s
// RUN: irc-translate %s --to-cuda --gpu sm_75 --name pair | filecheck %s --check-prefix=NAMED
// RUN: %if host-compiler %{ irc-run %s --target cuda-sim | filecheck %s --check-prefix=SIM %}
// RUN: not irc-translate %s --to-cuda --name 'a b' 2>&1 | filecheck %s --check-prefix=NAME
// RUN: not irc-translate %s --to-llvm --gpu sm_80 2>&1 | filecheck %s --check-prefix=FLAG

func.func @main(%x: memref<100x256xf32>, %y: memref<100x256xf32>) {
  irc_affine.for %half = 0 to 2 {
    func.call @flip(%x, %y, %half) : (memref<100x256xf32>, memref<100x256xf32>, index) -> ()
  }
  return
}
func.func private @flip(%x: memref<100x256xf32>, %y: memref<100x256xf32>, %half: index) attributes {irc.kernel} {
  irc_gpu.launch blocks [%bx: 50] threads [%tx: 64] {
    %row = irc_affine.alloc : memref<256xf32, "shared">
    irc_affine.stage "fetch" scheduled {
      %four = irc_vector.load %x[%half * 50 + %bx - 1, %tx * 4 + lane] else 0.0 : memref<100x256xf32>, vector<4xf32>
      irc_vector.store %four, %row[%tx * 4 + lane] : memref<256xf32, "shared">, vector<4xf32>
    }
    irc_gpu.barrier
    irc_affine.for %i = 0 to 4 unrolled {
      %0 = irc_affine.load %row[255 - %i * 64 - %tx] : memref<256xf32, "shared">
      %two = arith.constant 2.0 : f32
      %1 = arith.mulf %0, %two : f32
      irc_affine.accumulate addf %1, %y[%half * 50 + %bx, %i * 64 + %tx] : memref<100x256xf32>
    }
  }
  return
}

// CHECK:      //   arg0: float32[100][256], read.
// CHECK-NEXT: //   arg1: float32[100][256], changed in place.
// CHECK-NOT:  cuda_fp16.h
// CHECK:      extern "C" __global__ void __launch_bounds__(64)
// CHECK-NEXT: flip_kernel(const float *__restrict__ x, float *y, int half) {
// CHECK:        __shared__ __align__(16) float row[256];
// CHECK:        // fetch
// CHECK-NEXT:   const float4 four = half * 50 + bx >= 1
// CHECK-NEXT:       ? *(const float4 *)&x[half * 12800 + bx * 256 + tx * 4 - 256]
// CHECK-NEXT:       : make_float4(0.0f, 0.0f, 0.0f, 0.0f);
// CHECK-NEXT:   *(float4 *)&row[tx * 4] = four;
// CHECK-NEXT:   __syncthreads();
// CHECK:        #pragma unroll
// CHECK-NEXT:   for (int i = 0; i < 4; ++i) {
// CHECK-NEXT:     y[half * 12800 + bx * 256 + i * 64 + tx] += row[255 - tx - i * 64] * 2.0f;
// CHECK:      #ifndef __CUDACC_RTC__
// CHECK:      extern "C" cudaError_t main_run(const float *arg0, float *arg1, void *workspace,
// CHECK:        for (int half = 0; half < 2; ++half) {
// CHECK-NEXT:     IRC_CHECK(launch(flip_kernel, dim3(50), dim3(64), stream, arg0, arg1, half));

// NAMED: pair_flip_kernel(
// NAMED: extern "C" cudaError_t pair_run(
// NAMED: extern "C" size_t pair_workspace_bytes()

// SIM: flip_kernel: launches 2, grid 50, block 64, shared bytes 1024, bank conflicts 0
// SIM: findings: races 0, divergent barriers 0, out of bounds 0, bank conflicts 0

// NAME: error: a name must be a letter and then letters, digits or _, got 'a b'
// FLAG: --gpu goes with --to-cuda
