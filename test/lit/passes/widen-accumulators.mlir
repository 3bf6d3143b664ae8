// RUN: irc-opt %s --pass-pipeline=irc-import,irc-widen-accumulators | filecheck %s
// RUN: irc-opt %s --pass-pipeline=irc-import,irc-widen-accumulators --numerics=strict | filecheck %s --check-prefix=STRICT

// CHECK:      irc_tensor.reduce [%k: 64] addf({{.*}}) -> f32
// CHECK:        arith.mulf {{.*}} : f32
// CHECK:      arith.truncf {{.*}} : f32 to f16
// STRICT:     irc_tensor.reduce [%k: 64] addf({{.*}}) -> f16
// STRICT-NOT: f32
func.func @dot(%a: tensor<64xf16>, %b: tensor<64xf16>, %c: tensor<f16>) -> tensor<f16> {
  %d = linalg.dot ins(%a, %b : tensor<64xf16>, tensor<64xf16>) outs(%c : tensor<f16>) -> tensor<f16>
  return %d : tensor<f16>
}
