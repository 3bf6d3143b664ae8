// RUN: irc-opt %s --pass-pipeline=irc-nki-legalize --split-input-file --verify-diagnostics | filecheck %s

// CHECK-LABEL: @quotient
// CHECK:      %[[INVERSE:.*]] = arith.divf %{{.*}}, %y : f32
// CHECK-NEXT: arith.mulf %x, %[[INVERSE]]
func.func @quotient(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
  %out = irc_tensor.compute "quotient" [%i: 8] -> tensor<8xf32> {
    %x = irc_tensor.read %a[%i] : tensor<8xf32>
    %y = irc_tensor.read %b[%i] : tensor<8xf32>
    %z = arith.divf %x, %y : f32
    irc_tensor.yield %z : f32
  }
  return %out : tensor<8xf32>
}

// -----

// The reciprocal of a small half is no half.
// CHECK-LABEL: @halves
// CHECK:      %[[INVERSE:.*]] = arith.divf {{.*}} : f32
// CHECK-NEXT: %[[QUOTIENT:.*]] = arith.mulf %{{.*}}, %[[INVERSE]] : f32
// CHECK-NEXT: arith.truncf %[[QUOTIENT]]
func.func @halves(%a: tensor<8xf16>, %b: tensor<8xf16>) -> tensor<8xf16> {
  %out = irc_tensor.compute "quotient" [%i: 8] -> tensor<8xf16> {
    %x = irc_tensor.read %a[%i] : tensor<8xf16>
    %y = irc_tensor.read %b[%i] : tensor<8xf16>
    %z = arith.divf %x, %y : f16
    irc_tensor.yield %z : f16
  }
  return %out : tensor<8xf16>
}

// -----

// PSUM starts from zero, so the bias moves behind the sum.
// CHECK-LABEL: @biased
// CHECK-NOT:  addf(%first)
// CHECK:      irc_tensor.reduce
// CHECK:      arith.addf
func.func @biased(%a: tensor<4x8xf32>, %b: tensor<8x6xf32>, %bias: tensor<4xf32>) -> tensor<4x6xf32> {
  %out = irc_tensor.compute "matmul" [%i: 4, %j: 6] -> tensor<4x6xf32> {
    %first = irc_tensor.read %bias[%i] : tensor<4xf32>
    %sum = irc_tensor.reduce [%k: 8] addf(%first) -> f32 {
      %x = irc_tensor.read %a[%i, %k] : tensor<4x8xf32>
      %y = irc_tensor.read %b[%k, %j] : tensor<8x6xf32>
      %z = arith.mulf %x, %y : f32
      irc_tensor.yield %z : f32
    }
    irc_tensor.yield %sum : f32
  }
  return %out : tensor<4x6xf32>
}

// -----

// A plain sum is kept in SBUF, where it can start from anything. A reciprocal is one already.
// CHECK-LABEL: @untouched
// CHECK:      addf(%first)
// CHECK:      %z = arith.divf %one, %sum
// CHECK-NEXT: irc_tensor.yield %z
func.func @untouched(%a: tensor<4x8xf32>, %bias: tensor<4xf32>) -> tensor<4xf32> {
  %one = arith.constant 1.0 : f32
  %out = irc_tensor.compute "sums" [%i: 4] -> tensor<4xf32> {
    %first = irc_tensor.read %bias[%i] : tensor<4xf32>
    %sum = irc_tensor.reduce [%k: 8] addf(%first) -> f32 {
      %x = irc_tensor.read %a[%i, %k] : tensor<4x8xf32>
      irc_tensor.yield %x : f32
    }
    %z = arith.divf %one, %sum : f32
    irc_tensor.yield %z : f32
  }
  return %out : tensor<4xf32>
}

// -----

// expected-error @below {{Trainium has no f64}}
func.func @doubles(%a: tensor<8xf64>) -> tensor<8xf64> {
  return %a : tensor<8xf64>
}

// -----

// expected-error @below {{needs static shapes}}
func.func @open(%a: tensor<?xf32>) -> tensor<?xf32> {
  return %a : tensor<?xf32>
}

// -----

// expected-error @below {{takes and gives only tensors}}
func.func @scalar(%a: f32) -> f32 {
  return %a : f32
}
