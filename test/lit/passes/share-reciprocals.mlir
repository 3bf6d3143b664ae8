// RUN: irc-opt %s --pass-pipeline=irc-share-reciprocals | filecheck %s
// RUN: irc-opt %s --pass-pipeline=irc-share-reciprocals --numerics=strict | filecheck %s --check-prefix=STRICT

// STRICT-NOT: arith.mulf

// CHECK-LABEL: @rows
// CHECK:       %[[R:.*]] = arith.divf
// CHECK-NEXT:  arith.mulf %x, %[[R]]
// CHECK:       arith.divf %x, %column
// The last bit of this one decides the floor.
// CHECK:       arith.divf %x, %row
func.func @rows(%a: tensor<64x64xf32>, %b: tensor<64xf32>)
    -> (tensor<64x64xf32>, tensor<64x64xf32>, tensor<64x64xf32>) {
  %y:3 = irc_tensor.compute "y" [%i: 64, %j: 64]
      -> tensor<64x64xf32>, tensor<64x64xf32>, tensor<64x64xf32> {
    %x = irc_tensor.read %a[%i, %j] : tensor<64x64xf32>
    %row = irc_tensor.read %b[%i] : tensor<64xf32>
    %column = irc_tensor.read %b[%j] : tensor<64xf32>
    %0 = arith.divf %x, %row : f32
    %1 = arith.divf %x, %column : f32
    %2 = arith.divf %x, %row : f32
    %3 = math.floor %2 : f32
    irc_tensor.yield %0, %1, %3 : f32, f32, f32
  }
  return %y#0, %y#1, %y#2 : tensor<64x64xf32>, tensor<64x64xf32>, tensor<64x64xf32>
}
