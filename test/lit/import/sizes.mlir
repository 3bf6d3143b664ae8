// RUN: irc-opt %s --pass-pipeline=irc-import,irc-import | filecheck %s

// Sizes that must agree are asserted equal once, and the first then stands for both.
// CHECK-LABEL: func.func @equal
// CHECK-NEXT:    %a_dim0 = irc_affine.dim %a, 0
// CHECK-NEXT:    %b_dim0 = irc_affine.dim %b, 0
// CHECK-NEXT:    %0 = irc_affine.test %b_dim0 == %a_dim0
// CHECK-NEXT:    cf.assert %0, "arith.addf needs arg1.shape[0] to equal arg0.shape[0]"
// CHECK-NEXT:    irc_tensor.compute "neg" [%i: %a_dim0]
// CHECK-NOT:     cf.assert
// CHECK:         irc_tensor.compute "add" [%i: %a_dim0]
// CHECK-NOT:     cf.assert
// CHECK:         irc_tensor.compute "mul" [%i: %a_dim0]
func.func @equal(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %0 = arith.negf %b : tensor<?xf32>
  %1 = arith.addf %a, %0 : tensor<?xf32>
  %2 = arith.mulf %b, %1 : tensor<?xf32>
  return %2 : tensor<?xf32>
}

// One check before the nest covers both accesses.
// CHECK-LABEL: func.func @hoisted
// CHECK:         %[[FITS:.*]] = irc_affine.test %a_dim0 >= %count
// CHECK-NEXT:    cf.assert %[[FITS]], "this access is outside memref<?xf32>: it needs arg1 <= arg0.shape[0]"
// CHECK-NEXT:    irc_affine.stage
func.func @hoisted(%a: memref<?xf32>, %n: i32) {
  %count = arith.index_cast %n : i32 to index
  affine.for %i = 0 to %count {
    %0 = affine.load %a[%i] : memref<?xf32>
    affine.store %0, %a[symbol(%count) - 1 - %i] : memref<?xf32>
  }
  return
}

// Only the data can tell whether these accesses run, or where they go.
// CHECK-LABEL: func.func @on_data
// CHECK-NOT:     cf.assert
// CHECK:         return
func.func @on_data(%a: memref<?xf32>, %at: memref<4xindex>, %wanted: memref<4xi1>, %x: f32) {
  affine.for %i = 0 to 4 {
    %j = affine.load %at[%i] : memref<4xindex>
    memref.store %x, %a[%j] : memref<?xf32>
    %is_wanted = affine.load %wanted[%i] : memref<4xi1>
    scf.if %is_wanted {
      memref.store %x, %a[%i] : memref<?xf32>
    }
  }
  return
}
