// RUN: irc-opt %s --pass-pipeline=irc-import | filecheck %s

// A fill gives the reduction its scalar, and is gone. The pool's window is not read.
// CHECK-LABEL: func.func @conv_and_pool
// CHECK-NOT:   "fill"
// CHECK-NOT:   "zeros"
// CHECK:       irc_tensor.compute "conv" [%n: 1, %k: 4, %h: 3, %w: 3]
// CHECK-NEXT:    irc_tensor.reduce [%c: 2, %r: 3, %s: 3] addf(%zero) -> f32
// CHECK-NEXT:      irc_tensor.read %x[%n, %c, %h * 2 + %r, %w * 2 + %s]
// CHECK-NEXT:      irc_tensor.read %filters[%k, %c, %r, %s]
// CHECK-NEXT:      arith.mulf
// CHECK-NEXT:      irc_tensor.yield
// CHECK-NOT:   "fill"
// CHECK-NOT:   "zeros"
// CHECK:       irc_tensor.compute "pool"
// CHECK-NEXT:    irc_tensor.reduce [%r: 2, %s: 2] maximumf(%zero) -> f32
// CHECK-NEXT:      irc_tensor.read
// CHECK-NEXT:      irc_tensor.yield
func.func @conv_and_pool(%x: tensor<1x2x7x7xf32>, %filters: tensor<4x2x3x3xf32>) -> tensor<1x4x2x2xf32> {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<1x4x3x3xf32>
  %z = linalg.fill ins(%zero : f32) outs(%e : tensor<1x4x3x3xf32>) -> tensor<1x4x3x3xf32>
  %y = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>}
    ins(%x, %filters : tensor<1x2x7x7xf32>, tensor<4x2x3x3xf32>) outs(%z : tensor<1x4x3x3xf32>) -> tensor<1x4x3x3xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %start = tensor.splat %zero : tensor<1x4x2x2xf32>
  %p = linalg.pooling_nchw_max
    ins(%y, %window : tensor<1x4x3x3xf32>, tensor<2x2xf32>) outs(%start : tensor<1x4x2x2xf32>) -> tensor<1x4x2x2xf32>
  return %p : tensor<1x4x2x2xf32>
}

// An accumulator is read before the reduction, and stages of one family are numbered.
// CHECK-LABEL: func.func @two_products
// CHECK-NEXT:  irc_tensor.compute "matmul" [%i: 4, %j: 4]
// CHECK-NEXT:    [[START:%\w+]] = irc_tensor.read %a[%i, %j]
// CHECK-NEXT:    irc_tensor.reduce [%k: 4] addf([[START]])
// CHECK:       irc_tensor.compute "matmul_1"
func.func @two_products(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %p = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %q = linalg.matmul ins(%p, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %q : tensor<4x4xf32>
}

// A maximum by comparison treats NaN in a way that depends on the order, so it is a fold.
// CHECK-LABEL: func.func @max_by_select
// CHECK:       irc_tensor.reduce [%d0: 8] fold(
func.func @max_by_select(%a: tensor<8xf32>, %out: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce ins(%a : tensor<8xf32>) outs(%out : tensor<f32>) dimensions = [0]
    (%x: f32, %best: f32) {
      %larger = arith.cmpf ogt, %x, %best : f32
      %y = arith.select %larger, %x, %best : f32
      linalg.yield %y : f32
    }
  return %r : tensor<f32>
}

// CHECK-LABEL: func.func @pad_and_shift
// CHECK:       irc_tensor.compute "pad" [%i: 7]
// CHECK-NEXT:    irc_tensor.read %a[%i - 2] else 1.5
// CHECK-NEXT:    irc_tensor.yield
// CHECK:       irc_tensor.compute "generate" [%i: 3]
// CHECK-NEXT:    irc_tensor.read %p[%i * 2 + 2]
// CHECK-NEXT:    irc_tensor.yield
func.func @pad_and_shift(%a: tensor<4xf32>) -> tensor<3xf32> {
  %p = tensor.pad %a low[2] high[1] {
  ^bb0(%at: index):
    %v = arith.constant 1.5 : f32
    tensor.yield %v : f32
  } : tensor<4xf32> to tensor<7xf32>
  %c2 = arith.constant 2 : index
  %g = tensor.generate {
  ^bb0(%at: index):
    %twice = arith.muli %at, %c2 : index
    %next = arith.addi %twice, %c2 : index
    %x = tensor.extract %p[%next] : tensor<7xf32>
    tensor.yield %x : f32
  } : tensor<3xf32>
  return %g : tensor<3xf32>
}
