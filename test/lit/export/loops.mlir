// RUN: irc-opt %s --pass-pipeline=irc-export | filecheck %s

// A stage dissolves, so the size that is computed in it is a symbol.
// CHECK-LABEL: @affine
// CHECK:       affine.parallel (%i) = (0) to (symbol(%size)) {
// CHECK-NEXT:    affine.for %j = 0 to min affine_map<(d0) -> (8, d0 + 1)>(%i) {
// CHECK-NEXT:      %[[X:.*]] = affine.load %a[%i, (%j + 5) mod 8]
// CHECK-NEXT:      %[[OLD:.*]] = affine.load %sums[%i]
// CHECK-NEXT:      %[[NEW:.*]] = arith.addf %[[OLD]], %[[X]]
// CHECK-NEXT:      affine.store %[[NEW]], %sums[%i]
// CHECK-NEXT:    } {irc.kind = "unrolled"}
func.func @affine(%n: i32, %a: memref<8x8xf32>, %sums: memref<8xf32>) {
  irc_affine.stage "sum" {
    %size = arith.index_cast %n : i32 to index
    irc_affine.for %i = 0 to %size parallel {
      irc_affine.for %j = 0 to min(8, %i + 1) unrolled {
        %x = irc_affine.load %a[%i, (%j - 3) mod 8] : memref<8x8xf32>
        irc_affine.accumulate addf %x, %sums[%i] : memref<8xf32>
      }
    }
  }
  return
}

// A value that is loaded in a loop is neither a dimension nor a symbol.
// CHECK-LABEL: @data_dependent
// CHECK:       affine.for %i = 0 to 8 {
// CHECK:         %[[END:.*]] = affine.min affine_map<(d0) -> (8, d0)>(%end)
// CHECK:         scf.parallel (%j) = (%{{.*}}) to (%[[END]])
// CHECK:           memref.load %a[%i, %j]
// CHECK:           scf.if
// CHECK:             memref.store
func.func @data_dependent(%ends: memref<8xindex>, %a: memref<8x8xf32>, %b: memref<8xf32>) {
  irc_affine.for %i = 0 to 8 {
    %end = irc_affine.load %ends[%i] : memref<8xindex>
    irc_affine.for %j = 0 to min(8, %end) parallel {
      %x = irc_affine.load %a[%i, %j] : memref<8x8xf32>
      %late = irc_affine.test %j >= 2
      irc_affine.if %late {
        irc_affine.store %x, %b[%j] : memref<8xf32>
      }
    }
  }
  return
}

// CHECK-LABEL: @guards
// CHECK:       affine.if affine_set<(d0) : (d0 - 1 >= 0, -d0 + 8 >= 0)>(%i) -> f32 {
// CHECK-NEXT:    affine.load %a[%i - 1]
// CHECK:       } else {
// CHECK-NEXT:    arith.constant 2.5
// CHECK-NOT:   arith.cmpi
// CHECK:       affine.if affine_set<(d0) : (d0 - 2 >= 0)>(%i) {
// CHECK-NEXT:    affine.store
func.func @guards(%a: memref<8xf32>, %b: memref<10xf32>) {
  irc_affine.for %i = 0 to 10 {
    %x = irc_affine.load %a[%i - 1] else 2.5 : memref<8xf32>
    %late = irc_affine.test %i >= 2
    irc_affine.if %late {
      irc_affine.store %x, %b[%i] : memref<10xf32>
    }
  }
  return
}
