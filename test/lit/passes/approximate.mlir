// RUN: irc-opt %s --pass-pipeline=irc-approximate | filecheck %s
// RUN: irc-opt %s --pass-pipeline=irc-approximate --numerics=strict | filecheck %s --check-prefix=STRICT

// CHECK-LABEL:   @vector
// CHECK-COUNT-10: irc_vector.fma
// CHECK-NOT:     math.exp
// STRICT:        irc_vector.map math.exp
func.func @vector(%a: memref<8xf32>) {
  %0 = irc_vector.load %a[lane] : memref<8xf32>, vector<8xf32>
  %1 = irc_vector.map math.exp(%0) : vector<8xf32>
  irc_vector.store %1, %a[lane] : memref<8xf32>, vector<8xf32>
  return
}

// CHECK-LABEL: @half
// CHECK:       arith.extf %x : f16 to f32
// CHECK:       arith.divf
// CHECK:       arith.truncf {{.*}} : f32 to f16
// CHECK-NOT:   math.tanh
// STRICT:      math.tanh
func.func @half(%x: f16) -> f16 {
  %0 = math.tanh %x : f16
  return %0 : f16
}

// CHECK-LABEL: @double
// CHECK-NEXT:  math.log %x : f64
func.func @double(%x: f64) -> f64 {
  %0 = math.log %x : f64
  return %0 : f64
}
