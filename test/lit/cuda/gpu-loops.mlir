// RUN: irc-opt %s --pass-pipeline='irc-import,irc-lower-to-loops,irc-gpu-loops{gpu=sm_90}' | filecheck %s

// CHECK-LABEL: @matmul
// CHECK:       %i_block = 0 to 32 blockIdx.y
// CHECK-NEXT:  %j_block = 0 to 32 blockIdx.x
// CHECK:       irc_affine.stage "matmul.init"
// CHECK:       memref<2x8x128xf32, "shared">
// CHECK:       irc_affine.stage "matmul.cache.first"
// CHECK:       %k_slice = 0 to 512 {
// CHECK:       irc_affine.stage "matmul.cache.ahead"
// CHECK:       %k_step = 0 to 8 unrolled
func.func @matmul(%a: tensor<4096x4096xf32>, %b: tensor<4096x4096xf32>) -> tensor<4096x4096xf32> {
  %zeros = arith.constant dense<0.0> : tensor<4096x4096xf32>
  %c = linalg.matmul ins(%a, %b : tensor<4096x4096xf32>, tensor<4096x4096xf32>)
                     outs(%zeros : tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
  return %c : tensor<4096x4096xf32>
}

// Each row needs the one before, so only the columns are bound.
// CHECK-LABEL: @running_sums
// CHECK:       %i = 1 to 64 {
// CHECK-NEXT:  blockIdx.x
// CHECK-NEXT:  threadIdx.x
func.func @running_sums(%a: memref<64x512xf32>) {
  affine.for %i = 1 to 64 {
    affine.for %j = 0 to 512 {
      %0 = affine.load %a[%i - 1, %j] : memref<64x512xf32>
      affine.store %0, %a[%i, %j] : memref<64x512xf32>
    }
  }
  return
}

// CHECK-LABEL: @scheduled
// CHECK-NOT:   Idx
func.func @scheduled(%a: memref<512xf32>, %x: f32) {
  irc_affine.stage "fill" scheduled {
    irc_affine.for %i = 0 to 512 {
      irc_affine.store %x, %a[%i] : memref<512xf32>
    }
  }
  return
}
