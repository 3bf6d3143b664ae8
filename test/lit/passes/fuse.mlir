// RUN: irc-opt %s --split-input-file --pass-pipeline=irc-import,irc-fuse | filecheck %s

// A transpose goes into the subscripts, and the ReLU becomes the epilogue.
// CHECK-LABEL: @epilogue
// CHECK:       irc_tensor.compute "matmul" [%i: 4, %j: 6]
// CHECK-NEXT:    %sum = irc_tensor.reduce [%k: 5] addf(%zero)
// CHECK-NEXT:      irc_tensor.read %a[%k, %i]
// CHECK:         arith.maximumf %sum, %zero
// CHECK-NOT:   irc_tensor.compute
func.func @epilogue(%a: tensor<5x4xf32>, %b: tensor<5x6xf32>) -> tensor<4x6xf32> {
  %zero = arith.constant 0.0 : f32
  %t = irc_tensor.compute "transpose" [%x: 4, %y: 5] -> tensor<4x5xf32> {
    %0 = irc_tensor.read %a[%y, %x] : tensor<5x4xf32>
    irc_tensor.yield %0 : f32
  }
  %c = irc_tensor.compute "matmul" [%i: 4, %j: 6] -> tensor<4x6xf32> {
    %sum = irc_tensor.reduce [%k: 5] addf(%zero) -> f32 {
      %0 = irc_tensor.read %t[%i, %k] : tensor<4x5xf32>
      %1 = irc_tensor.read %b[%k, %j] : tensor<5x6xf32>
      %2 = arith.mulf %0, %1 : f32
      irc_tensor.yield %2 : f32
    }
    irc_tensor.yield %sum : f32
  }
  %r = irc_tensor.compute "relu" [%k: 4, %y: 6] -> tensor<4x6xf32> {
    %0 = irc_tensor.read %c[%k, %y] : tensor<4x6xf32>
    %1 = arith.maximumf %0, %zero : f32
    irc_tensor.yield %1 : f32
  }
  return %r : tensor<4x6xf32>
}

// -----

// The padding is 7, not the square root of something.
// CHECK-LABEL: @under_a_guard
// CHECK:       irc_tensor.compute "pad"
// CHECK-NEXT:    irc_tensor.read %a[%i - 1] else 0.0
// CHECK-NEXT:    %root = math.sqrt
// CHECK-NEXT:    %inside = irc_affine.test %i >= 1, %i <= 3
// CHECK-NEXT:    [[SEVEN:%.*]] = arith.constant 7.0
// CHECK-NEXT:    arith.select %inside, %root, [[SEVEN]]
func.func @under_a_guard(%a: tensor<3xf32>) -> tensor<6xf32> {
  %s = irc_tensor.compute "sqrt" [%i: 3] -> tensor<3xf32> {
    %0 = irc_tensor.read %a[%i] : tensor<3xf32>
    %root = math.sqrt %0 : f32
    irc_tensor.yield %root : f32
  }
  %p = irc_tensor.compute "pad" [%i: 6] -> tensor<6xf32> {
    %0 = irc_tensor.read %s[%i - 1] else 7.0 : tensor<3xf32>
    irc_tensor.yield %0 : f32
  }
  return %p : tensor<6xf32>
}

// -----

// Inlining would take each square root 100 times.
// CHECK-LABEL: @not_when_work_would_repeat
// CHECK:       irc_tensor.compute "sqrt"
// CHECK:       irc_tensor.compute "spread"
func.func @not_when_work_would_repeat(%a: tensor<3xf32>) -> tensor<3x100xf32> {
  %s = irc_tensor.compute "sqrt" [%i: 3] -> tensor<3xf32> {
    %0 = irc_tensor.read %a[%i] : tensor<3xf32>
    %1 = math.sqrt %0 : f32
    irc_tensor.yield %1 : f32
  }
  %p = irc_tensor.compute "spread" [%i: 3, %j: 100] -> tensor<3x100xf32> {
    %0 = irc_tensor.read %s[%i] : tensor<3xf32>
    irc_tensor.yield %0 : f32
  }
  return %p : tensor<3x100xf32>
}

// -----

// Under the pad's guard, a bad index would read as zero where it must be an error.
// CHECK-LABEL: @not_a_gather_under_a_guard
// CHECK:       irc_tensor.compute "gather"
// CHECK:       irc_tensor.compute "pad"
func.func @not_a_gather_under_a_guard(%a: tensor<9xf32>, %at: tensor<4xindex>) -> tensor<6xf32> {
  %g = irc_tensor.compute "gather" [%i: 4] -> tensor<4xf32> {
    %0 = irc_tensor.read %at[%i] : tensor<4xindex>
    %1 = irc_tensor.read %a[%0] : tensor<9xf32>
    irc_tensor.yield %1 : f32
  }
  %p = irc_tensor.compute "pad" [%i: 6] -> tensor<6xf32> {
    %0 = irc_tensor.read %g[%i - 1] else 7.0 : tensor<4xf32>
    irc_tensor.yield %0 : f32
  }
  return %p : tensor<6xf32>
}

// -----

// A matmul on all the tokens of a batch takes in what is added after they are regrouped.
// CHECK-LABEL: @an_epilogue_across_a_reshape
// CHECK-NEXT:  %[[R:.*]] = irc_tensor.reshape %r : tensor<2x3x4xf32> to tensor<6x4xf32>
// CHECK-NEXT:  %[[SUM:.*]] = irc_tensor.compute "matmul" [%i: 6, %j: 4]
// CHECK:         irc_tensor.read %[[R]][%i, %j]
// CHECK-NEXT:    arith.addf
// CHECK-NOT:   irc_tensor.compute
// CHECK:       irc_tensor.reshape %[[SUM]] : tensor<6x4xf32> to tensor<2x3x4xf32>
func.func @an_epilogue_across_a_reshape(%a: tensor<6x5xf32>, %b: tensor<5x4xf32>, %r: tensor<2x3x4xf32>)
    -> tensor<2x3x4xf32> {
  %z = arith.constant dense<0.0> : tensor<6x4xf32>
  %c = linalg.matmul ins(%a, %b : tensor<6x5xf32>, tensor<5x4xf32>) outs(%z : tensor<6x4xf32>) -> tensor<6x4xf32>
  %d = irc_tensor.reshape %c : tensor<6x4xf32> to tensor<2x3x4xf32>
  %e = arith.addf %d, %r : tensor<2x3x4xf32>
  return %e : tensor<2x3x4xf32>
}

// -----

// CHECK-LABEL: @not_across_a_reshape_that_cuts_rows
// CHECK:       irc_tensor.compute "matmul"
// CHECK:       irc_tensor.compute "add" [%i: 6, %j: 2, %k: 2]
func.func @not_across_a_reshape_that_cuts_rows(%a: tensor<6x5xf32>, %b: tensor<5x4xf32>, %r: tensor<6x2x2xf32>)
    -> tensor<6x2x2xf32> {
  %z = arith.constant dense<0.0> : tensor<6x4xf32>
  %c = linalg.matmul ins(%a, %b : tensor<6x5xf32>, tensor<5x4xf32>) outs(%z : tensor<6x4xf32>) -> tensor<6x4xf32>
  %d = irc_tensor.reshape %c : tensor<6x4xf32> to tensor<6x2x2xf32>
  %e = arith.addf %d, %r : tensor<6x2x2xf32>
  return %e : tensor<6x2x2xf32>
}
