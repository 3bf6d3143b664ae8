// RUN: irc-opt %s --pass-pipeline=irc-resolve-subscripts | filecheck %s

// Nearest upsampling, as PyTorch computes it.
// CHECK-LABEL: @upsample
// CHECK-NEXT:  irc_tensor.compute
// CHECK-NEXT:    irc_tensor.read %x[%i floordiv 2]
func.func @upsample(%x: tensor<4xf32>) -> tensor<8xf32> {
  %half = arith.constant 0.5 : f32
  %y = irc_tensor.compute "upsample" [%i: 8] -> tensor<8xf32> {
    %0 = arith.index_cast %i : index to i64
    %1 = arith.sitofp %0 : i64 to f32
    %2 = arith.mulf %1, %half : f32
    %3 = arith.fptosi %2 : f32 to i64
    %at = arith.index_cast %3 : i64 to index
    %4 = irc_tensor.read %x[%at] : tensor<4xf32>
    irc_tensor.yield %4 : f32
  }
  return %y : tensor<8xf32>
}

// The positions are known only at run time.
// CHECK-LABEL: @gather
// CHECK:       irc_tensor.read %x[%at]
func.func @gather(%x: tensor<4xf32>, %positions: tensor<8xi64>) -> tensor<8xf32> {
  %y = irc_tensor.compute "gather" [%i: 8] -> tensor<8xf32> {
    %0 = irc_tensor.read %positions[%i] : tensor<8xi64>
    %at = arith.index_cast %0 : i64 to index
    %1 = irc_tensor.read %x[%at] : tensor<4xf32>
    irc_tensor.yield %1 : f32
  }
  return %y : tensor<8xf32>
}
