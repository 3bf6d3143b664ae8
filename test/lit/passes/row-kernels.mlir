// RUN: irc-opt %s --pass-pipeline='irc-import,irc-fuse,irc-lower-to-loops,irc-outline-kernels,irc-cpu-loops{cpu=avx2 threads=2}' | filecheck %s
// RUN: sed s/256/65536/g %s | irc-opt --pass-pipeline='irc-import,irc-fuse,irc-lower-to-loops,irc-outline-kernels,irc-cpu-loops{cpu=avx2 threads=2}' | filecheck %s --check-prefix=LARGE

// Rows from beyond the cache are fetched while the exponentials are computed.
// LARGE:         irc_affine.stage "exp"
// LARGE-COUNT-2: irc_affine.prefetch

// One parallel loop holds every stage, and the powers of only a few rows are stored.
// CHECK-LABEL: @softmax
// CHECK:       irc_affine.stage "softmax"
// CHECK-NEXT:    irc_affine.for %i_o = 0 to 8 parallel
// CHECK:           %exp = irc_affine.alloc : memref<8x256xf32>
// CHECK-NOT:       parallel
// CHECK:           irc_affine.stage "max" scheduled
// CHECK:           irc_affine.stage "exp" scheduled
// CHECK:           irc_affine.stage "sum" scheduled
// CHECK-NOT:       parallel
// CHECK:           arith.divf
func.func @softmax(%x: tensor<64x256xf32>) -> tensor<64x256xf32> {
  %e = tensor.empty() : tensor<64x256xf32>
  %y = linalg.softmax dimension(1) ins(%x : tensor<64x256xf32>)
                      outs(%e : tensor<64x256xf32>) -> tensor<64x256xf32>
  return %y : tensor<64x256xf32>
}

// CHECK-LABEL: @not_down_the_columns
// CHECK:       func.call @max(
// CHECK:       func.call @exp(
// CHECK:       func.call @sum(
func.func @not_down_the_columns(%x: tensor<64x256xf32>) -> tensor<64x256xf32> {
  %e = tensor.empty() : tensor<64x256xf32>
  %y = linalg.softmax dimension(0) ins(%x : tensor<64x256xf32>)
                      outs(%e : tensor<64x256xf32>) -> tensor<64x256xf32>
  return %y : tensor<64x256xf32>
}
