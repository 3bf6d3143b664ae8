// RUN: irc-opt %s --split-input-file --verify-diagnostics

func.func @f(%x1: f32) {
  // expected-error @+1 {{%x2 is not defined}}
  %0 = arith.negf %x2 : f32
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index) {
  // expected-error @+1 {{unknown op 'affine.laod'; did you mean 'affine.load'?}}
  %0 = affine.laod %m[0] : memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{did you mean 'irc_affine.for'?}}
  "irc_affine.fro"() : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{write it in generic form}}
  torch.aten.relu
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index) {
  // expected-error @+1 {{put a space before a minus sign}}
  %0 = affine.load %m[%i-1] : memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index) {
  // expected-error @+1 {{expected 1 subscript for memref<4xf32>, got 2}}
  %0 = affine.load %m[%i, %i] : memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index) {
  // expected-error @+1 {{one factor must be a constant}}
  %0 = irc_affine.index %i * %i
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index) {
  // expected-error @+1 {{a divisor must be positive}}
  %0 = irc_affine.index %i mod 0
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index) {
  // expected-error @+1 {{expected 'to', found 'until'}}
  affine.for %j = 0 until 4 {}
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index) {
  // expected-error @+1 {{the step must be positive}}
  affine.for %j = 0 to 4 step 0 {}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{300 is out of range for i8}}
  %0 = arith.constant 300 : i8
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{write '1.0'}}
  %0 = arith.constant 1 : f32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected elements of shape [2], found [3]}}
  %0 = arith.constant dense<[1, 2, 3]> : tensor<2xi32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the rows of elements differ in length}}
  %0 = arith.constant dense<[[1], [2, 3]]> : tensor<2x2xi32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected 8 bytes of elements, found 2}}
  %0 = arith.constant dense<"0x0102"> : tensor<2xi32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{it has 1 result, but 2 are named}}
  %0, %1 = arith.constant true
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the alias !missing is not defined}}
  %0 = tensor.empty() : !missing
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>, %f: f32) {
  // expected-error @+1 {{f32 is not narrower than f16}}
  %0 = arith.extf %f : f32 to f16
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>, %f: f32) {
  // expected-error @+1 {{expected an operand}}
  %0 = arith.fptosi %a : tensor<4x8xf32> to tensor<4xi32>
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>, %f: f32) {
  // expected-error @+1 {{expected dimension 0 of operand 1 to be 8, got 4}}
  %0 = linalg.matmul ins(%a, %a : tensor<4x8xf32>, tensor<4x8xf32>) outs(%a : tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>, %f: f32) {
  // expected-error @+1 {{has size 4, but its subscript h + r runs from 0 to 6}}
  %0 = linalg.conv_2d ins(%a, %a : tensor<4x8xf32>, tensor<4x8xf32>) outs(%a : tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>, %f: f32) {
  // expected-error @+1 {{expected 2 inputs and 1 output, got 1 and 1}}
  %0 = linalg.add ins(%a : tensor<4x8xf32>) outs(%a : tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>, %f: f32) {
  // expected-error @+1 {{'div_unsigned' is not defined on (f32, f32)}}
  %0 = linalg.div_unsigned ins(%a, %a : tensor<4x8xf32>, tensor<4x8xf32>) outs(%a : tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>, %f: f32) {
  // expected-error @+1 {{expected a permutation of [0, 1]}}
  %0 = linalg.transpose ins(%a : tensor<4x8xf32>) outs(%a : tensor<4x8xf32>) permutation = [0, 0]
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>, %f: f32) {
  // expected-error @+1 {{the slice runs from 2 to 4 in dimension 0}}
  %0 = tensor.extract_slice %a[2, 0] [3, 8] [1, 1] : tensor<4x8xf32> to tensor<3x8xf32>
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>, %f: f32) {
  // expected-error @+1 {{to have shape [32]}}
  %0 = tensor.collapse_shape %a [[0, 1]] : tensor<4x8xf32> into tensor<31xf32>
  return
}

// -----

func.func @f(%a: tensor<4x8xf32>, %f: f32) {
  // expected-error @+1 {{expected a result of the axes' shape [3]}}
  %0 = irc_tensor.compute "x" [%i: 3] -> tensor<4xf32> {}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{there is no memref.global @missing}}
  %0 = memref.get_global @missing : memref<f32>
  return
}

// -----

// expected-error @+1 {{the alias #a is defined by itself}}
#a = [#a]

// -----

func.func @f() {
  // expected-error @+1 {{the resource 'short' has 1 bytes, but tensor<2xi32> takes 8}}
  %0 = arith.constant dense_resource<short> : tensor<2xi32>
  return
}
{-# dialect_resources: { builtin: { short: "0x0400000001" } } #-}

// -----

// expected-error @+1 {{the property 'function_type' is missing}}
"func.func"() <{sym_name = "f"}> ({
  return
}) : () -> ()
