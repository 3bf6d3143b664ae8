// RUN: irc-opt %s --pass-pipeline=irc-fuse-layers{rows=2} | filecheck %s
// RUN: irc-opt %s --pass-pipeline='irc-fuse-layers{rows=2 halo=recompute},irc-roll-buffers' \
// RUN:   | filecheck %s --check-prefix=AGAIN
// RUN: irc-opt %s --pass-pipeline=irc-fuse-layers{rows=2},irc-roll-buffers \
// RUN:   | filecheck %s --check-prefix=RING

// The first layer runs a row ahead, and computes each row once.
// CHECK-LABEL: @blur
// CHECK:       irc_affine.stage "sum.layers" scheduled
// CHECK-NEXT:    irc_affine.alloc : memref<16x8xf32>
// CHECK-NEXT:    irc_affine.for %band = -1 to 8
// CHECK-NEXT:      irc_affine.stage "twice"
// CHECK-NEXT:        %y = max(0, %band * 2 + 1) to min(16, %band * 2 + 3)
// CHECK:           irc_affine.stage "sum"
// CHECK-NEXT:        %y = max(0, %band * 2) to %band * 2 + 2

// AGAIN-LABEL: @blur
// AGAIN:       irc_affine.for %band = 0 to 8
// AGAIN-NEXT:    irc_affine.alloc : memref<4x8xf32>
// AGAIN-NEXT:    irc_affine.stage "twice"
// AGAIN-NEXT:      %y = max(0, %band * 2 - 1) to min(16, %band * 2 + 3)

// RING-LABEL:  @blur
// RING:        irc_affine.alloc : memref<4x8xf32>
// RING:        irc_affine.store {{.*}}[%y mod 4, %x]
func.func @blur(%in: tensor<16x8xf32>) -> tensor<16x8xf32> {
  %a = irc_tensor.compute "twice" [%y: 16, %x: 8] -> tensor<16x8xf32> {
    %0 = irc_tensor.read %in[%y, %x] : tensor<16x8xf32>
    %1 = arith.addf %0, %0 : f32
    irc_tensor.yield %1 : f32
  }
  %b = irc_tensor.compute "sum" [%y: 16, %x: 8] -> tensor<16x8xf32> {
    %0 = irc_tensor.read %a[%y - 1, %x] else 0.0 : tensor<16x8xf32>
    %1 = irc_tensor.read %a[%y + 1, %x] else 0.0 : tensor<16x8xf32>
    %2 = arith.addf %0, %1 : f32
    irc_tensor.yield %2 : f32
  }
  return %b : tensor<16x8xf32>
}

// The first row needs the last.
// CHECK-LABEL: @upside_down
// CHECK-NOT:   band
func.func @upside_down(%in: tensor<16xf32>) -> tensor<16xf32> {
  %a = irc_tensor.compute "twice" [%y: 16] -> tensor<16xf32> {
    %0 = irc_tensor.read %in[%y] : tensor<16xf32>
    %1 = arith.addf %0, %0 : f32
    irc_tensor.yield %1 : f32
  }
  %b = irc_tensor.compute "flip" [%y: 16] -> tensor<16xf32> {
    %0 = irc_tensor.read %a[15 - %y] : tensor<16xf32>
    irc_tensor.yield %0 : f32
  }
  return %b : tensor<16xf32>
}

// CHECK-LABEL: @both_are_results
// CHECK-NOT:   band
func.func @both_are_results(%in: tensor<16xf32>) -> (tensor<16xf32>, tensor<15xf32>) {
  %a = irc_tensor.compute "twice" [%y: 16] -> tensor<16xf32> {
    %0 = irc_tensor.read %in[%y] : tensor<16xf32>
    %1 = arith.addf %0, %0 : f32
    irc_tensor.yield %1 : f32
  }
  %b = irc_tensor.compute "shift" [%y: 15] -> tensor<15xf32> {
    %0 = irc_tensor.read %a[%y + 1] : tensor<16xf32>
    irc_tensor.yield %0 : f32
  }
  return %a, %b : tensor<16xf32>, tensor<15xf32>
}
