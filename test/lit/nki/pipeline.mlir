// RUN: irc-opt %s --pass-pipeline=irc-lower-to-loops,irc-nki-loops | filecheck %s --check-prefix=LOOPS
// RUN: irc-opt %s --pass-pipeline=irc-nki -o %t.mlir
// RUN: filecheck %s < %t.mlir
// RUN: irc-run %s --target nki-sim --check

// No pass acts on finished work.
// RUN: irc-opt %t.mlir --pass-pipeline=irc-nki | diff - %t.mlir
// RUN: irc-translate %t.mlir --to-nki | filecheck %s --check-prefix=FILE
// RUN: not irc-opt %s --pass-pipeline='irc-nki{machine=trn9}' 2>&1 | filecheck %s --check-prefix=BAD

// The terms lie across the partitions of both operands, and the sums are in PSUM.
// LOOPS-DAG: memref<20x30xf32, "psum">
// LOOPS-DAG: memref<128x2x20xf32, "sbuf">
// LOOPS-DAG: memref<128x30xf32, "sbuf">

// CHECK-NOT: irc_accel
// CHECK:     irc_nki.dma_copy
// CHECK:     irc_nki.matmul
// CHECK:     irc_nki.tensor_copy
// CHECK:     irc_nki.dma_copy
// CHECK-NOT: irc_accel

// FILE:     for k_tile in range(2):
// FILE:     accumulate=k_tile > 0

// BAD: unknown Trainium 'trn9', expected trn1, trn2
func.func @main(%a: tensor<200x20xf32>, %b: tensor<200x30xf32>) -> tensor<20x30xf32> {
  %zero = arith.constant 0.0 : f32
  %out = irc_tensor.compute "matmul" [%i: 20, %j: 30] -> tensor<20x30xf32> {
    %sum = irc_tensor.reduce [%k: 200] addf(%zero) -> f32 {
      %x = irc_tensor.read %a[%k, %i] : tensor<200x20xf32>
      %y = irc_tensor.read %b[%k, %j] : tensor<200x30xf32>
      %z = arith.mulf %x, %y : f32
      irc_tensor.yield %z : f32
    }
    irc_tensor.yield %sum : f32
  }
  return %out : tensor<20x30xf32>
}
