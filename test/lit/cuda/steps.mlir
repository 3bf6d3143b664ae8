// RUN: irc-opt %s --schedule %S/Inputs/window.sched | filecheck %s
// RUN: %if host-compiler %{ irc-run %s --schedule %S/Inputs/window.sched --target cuda-sim --check %}
// RUN: irc-opt %s --schedule %S/Inputs/by-loops.sched | filecheck %s --check-prefix=BY

// The copy holds the border, so its readers need no test of it. The sum stays in a tile from its
// first value to its store.
// CHECK:      %block = 0 to 3 blockIdx.x
// CHECK-NEXT: %x_shared = irc_affine.alloc : memref<34xf32, "shared">
// CHECK:      %turn = 0 to 2 unrolled
// CHECK-NEXT: %thread_x = 0 to 32 threadIdx.x
// CHECK:      irc_affine.load %{{x.*}} - 1] else 0.0
// CHECK:      %thread = 0 to 32 threadIdx.x
// CHECK-NEXT: irc_affine.alloc : memref<f32>
// CHECK-NEXT: irc_affine.stage "sums.init"
// CHECK:      irc_affine.load %x_shared[%thread + %k] :
// CHECK:      irc_affine.stage "sums.store"
// CHECK-NEXT: irc_affine.test %block * 32 + %thread <= 69

// BY:      %cache = irc_affine.alloc : memref<2x32xf32>
// BY-NEXT: irc_affine.stage "sums.cache.first"
// BY:      %k = 0 to 3 {
// BY-NEXT: irc_affine.test %k <= 1
// BY:      irc_affine.store %{{.*}}, %cache[(%k + 1) mod 2, %thread]
// BY:      irc_affine.load %cache[%k mod 2, %thread]
func.func @main(%x: tensor<70xf32>) -> tensor<70xf32> {
  %zero = arith.constant 0.0 : f32
  %sums = irc_tensor.compute "sums" [%i: 70] -> tensor<70xf32> {
    %sum = irc_tensor.reduce [%k: 3] addf(%zero) -> f32 {
      %0 = irc_tensor.read %x[%i + %k - 1] else 0.0 : tensor<70xf32>
      irc_tensor.yield %0 : f32
    }
    irc_tensor.yield %sum : f32
  }
  return %sums : tensor<70xf32>
}
