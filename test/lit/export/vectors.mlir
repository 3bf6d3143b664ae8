// RUN: irc-opt %s --pass-pipeline=irc-export | filecheck %s

// CHECK-LABEL: @loads
// CHECK:       "vector.load"(%a, %i,
// CHECK:       "vector.maskedload"(%a, %i, %i,
// CHECK:       %[[ONE:.*]] = affine.load %a[symbol(%i), 0]
// CHECK-NEXT:  "vector.broadcast"(%[[ONE]])
// CHECK:       arith.constant dense<[0, 8, 16, 24]> : vector<4xindex>
// CHECK:       "vector.gather"
// CHECK-COUNT-4: affine.load %flags
// CHECK-NEXT:  "vector.from_elements"
func.func @loads(%i: index, %a: memref<8x8xf32>, %flags: memref<4xi1>) {
  %0 = irc_vector.load %a[%i, lane] : memref<8x8xf32>, vector<4xf32>
  %1 = irc_vector.load %a[%i, %i + lane] else 0.0 : memref<8x8xf32>, vector<4xf32>
  %2 = irc_vector.load %a[%i, 0] : memref<8x8xf32>, vector<4xf32>
  %3 = irc_vector.load %a[lane, %i] : memref<8x8xf32>, vector<4xf32>
  %4 = irc_vector.load %flags[lane] : memref<4xi1>, vector<4xi1>
  return
}

// Lanes that share an element are stored in order.
// CHECK-LABEL: @stores
// CHECK:       "vector.store"(%v, %a,
// CHECK:       "vector.scatter"(%a,
// CHECK-NOT:   "vector.scatter"
// CHECK-COUNT-4: affine.store
func.func @stores(%x: f32, %a: memref<8xf32>) {
  %v = irc_vector.splat %x : vector<4xf32>
  irc_vector.store %v, %a[lane] : memref<8xf32>, vector<4xf32>
  irc_vector.store %v, %a[lane * 2] : memref<8xf32>, vector<4xf32>
  irc_vector.store %v, %a[lane floordiv 2] : memref<8xf32>, vector<4xf32>
  return
}
