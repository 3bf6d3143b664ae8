// RUN: irc-opt %s --pass-pipeline=irc-import,irc-reduce-strength | filecheck %s
// RUN: irc-opt %s --pass-pipeline=irc-import,irc-reduce-strength --numerics=strict | filecheck %s --check-prefix=STRICT

// The exponent is a broadcast constant.
// CHECK-LABEL:   @cube
// CHECK-COUNT-2: arith.mulf
// CHECK-NOT:     math.powf
// STRICT:        math.powf
func.func @cube(%x: tensor<8xf32>) -> tensor<8xf32> {
  %three = arith.constant dense<3.0> : tensor<8xf32>
  %0 = math.powf %x, %three : tensor<8xf32>
  return %0 : tensor<8xf32>
}

// The reciprocal of the second divisor is a denormal.
// CHECK-LABEL: @divide
// CHECK:       arith.mulf %x
// CHECK:       arith.divf {{.*}}, %huge
// STRICT:      arith.divf %x
func.func @divide(%x: f32) -> f32 {
  %wide = arith.constant 3.0 : f64
  %huge = arith.constant 3.0e38 : f32
  %three = arith.truncf %wide : f64 to f32
  %0 = arith.divf %x, %three : f32
  %1 = arith.divf %0, %huge : f32
  return %1 : f32
}

// CHECK-LABEL: @relu
// CHECK:       %[[BELOW:.*]] = arith.cmpf olt, %x, %zero
// CHECK-NEXT:  arith.select %[[BELOW]], %zero, %x
// STRICT:      arith.cmpf ugt
func.func @relu(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %0 = arith.cmpf ugt, %x, %zero : f32
  %1 = arith.select %0, %x, %zero : f32
  return %1 : f32
}

// The other operand may be NaN.
// CHECK-LABEL: @no_constant
// CHECK-NEXT:  arith.maximumf %x, %y
func.func @no_constant(%x: f32, %y: f32) -> f32 {
  %0 = arith.maximumf %x, %y : f32
  return %0 : f32
}
