// RUN: irc-opt %examples/vta/layer.mlir --pass-pipeline='irc-vta{schedule="%examples/vta/tutorial.sched"}' -o %t.once
// RUN: filecheck %s --check-prefix=TUTORIAL < %t.once
// RUN: irc-opt %t.once --pass-pipeline=irc-vta | filecheck %s --check-prefix=TUTORIAL
// RUN: irc-opt %s --pass-pipeline=irc-vta | filecheck %s

// TUTORIAL:      irc_affine.stage "conv.pack
// TUTORIAL:      irc_vta.launch {
// TUTORIAL:        irc_affine.for %y_tile = 0 to 2
// TUTORIAL:          irc_vta.gemm reset
// TUTORIAL:          irc_affine.for %c_tile = 0 to 16
// TUTORIAL:            irc_vta.load {{.*}} to inp[{{.*}} size(14, 8) stride(14) pads(1, 1, 1, 0)
// TUTORIAL:            irc_vta.load {{.*}} to wgt[{{.*}} size(9, 8) stride(144)
// TUTORIAL:            irc_vta.gemm loops [k: 8, y: 7] uops [r: 3, s: 3, x: 14]
// TUTORIAL:          irc_vta.alu shr imm 8
// TUTORIAL:          irc_vta.alu max imm 0
// TUTORIAL:          irc_vta.alu min imm 127
// TUTORIAL:          irc_vta.store
// TUTORIAL:      irc_affine.stage "conv.unpack"

// CHECK-LABEL: @elementwise
// CHECK-NOT:   launch
// CHECK:       irc_affine.stage "double"
// CHECK-NOT:   launch
func.func @elementwise(%x: tensor<32xi8>) -> tensor<32xi8> {
  %y = irc_tensor.compute "double" [%i: 32] -> tensor<32xi8> {
    %0 = irc_tensor.read %x[%i] : tensor<32xi8>
    %1 = arith.addi %0, %0 : i8
    irc_tensor.yield %1 : i8
  }
  return %y : tensor<32xi8>
}
