// RUN: irc-opt %examples/vta/layer.mlir --pass-pipeline=irc-vta-layers,irc-lower-layouts,irc-lower-to-loops,irc-vta-loops | filecheck %s --check-prefix=LAYER
// RUN: irc-opt %examples/vta/layer.mlir --pass-pipeline=irc-lower-to-loops,irc-vta-loops | filecheck %s --check-prefix=UNPACKED
// RUN: irc-opt %s --pass-pipeline=irc-vta-loops | filecheck %s

// Half of the results fit the accumulators. Two slots of each operand let the loads run ahead.
// LAYER:      irc_affine.stage "conv" scheduled
// LAYER:        irc_affine.for %k_tile = 0 to 2
// LAYER:          irc_affine.alloc : memref<{{(1x)?}}8x14x14x16xi32, "acc">
// LAYER-DAG:      irc_affine.alloc : memref<2x{{.*}}16x16x16xi8, "inp">
// LAYER-DAG:      irc_affine.alloc : memref<2x{{.*}}3x3x16x16xi8, "wgt">
// LAYER:          irc_affine.for %c_tile = 0 to 16
// LAYER:          irc_affine.stage "conv.finish"

// UNPACKED-NOT: "acc"
// UNPACKED:     irc.on_host = "it is not packed into blocks of 16 channels"

// A stage that has a schedule keeps it, and gets no reason.
// CHECK-LABEL: @scheduled
// CHECK-NEXT:  irc_affine.stage "sum" scheduled {
// CHECK-NEXT:    irc_affine.for %k = 0 to 16 {
// CHECK-NOT:   irc.on_host
func.func @scheduled(%x: memref<16xi32>, %y: memref<i32>) {
  irc_affine.stage "sum" scheduled {
    irc_affine.for %k = 0 to 16 {
      %0 = irc_affine.load %x[%k] : memref<16xi32>
      irc_affine.accumulate addi %0, %y[] unordered : memref<i32>
    }
  }
  return
}
