// RUN: irc-opt %s --pass-pipeline=irc-lower-vectors | filecheck %s
// RUN: irc-opt %s --pass-pipeline=irc-lower-vectors --numerics=strict | filecheck %s --check-prefix=STRICT

// CHECK-LABEL: @axpy
// CHECK-NEXT:  irc_vector.load %x[lane] : memref<21xf32>, vector<21xf32>
// CHECK-NEXT:  irc_vector.splat %a
// CHECK-NEXT:  irc_vector.load %y
// CHECK-NEXT:  irc_vector.fma
// CHECK-NEXT:  irc_vector.store
// STRICT-LABEL: @axpy
// STRICT:       irc_vector.map arith.mulf
// STRICT:       irc_vector.map arith.addf
// STRICT-NOT:   irc_vector.fma
func.func @axpy(%a: f32, %x: memref<21xf32>, %y: memref<21xf32>) {
  irc_affine.for %i = 0 to 21 vector {
    %0 = irc_affine.load %x[%i] : memref<21xf32>
    %1 = arith.mulf %a, %0 : f32
    irc_affine.accumulate addf %1, %y[%i] : memref<21xf32>
  }
  return
}

// CHECK-LABEL: @transpose
// CHECK-NEXT:  irc_vector.load %x[row, lane] : memref<5x3xf32>, vector<5x3xf32>
// CHECK-NEXT:  irc_vector.transpose {{.*}} : vector<3x5xf32>
// CHECK-NEXT:  irc_vector.store {{.*}} %y[row, lane]
func.func @transpose(%x: memref<5x3xf32>, %y: memref<3x5xf32>) {
  irc_affine.for %i = 0 to 3 vector {
    irc_affine.for %j = 0 to 5 vector {
      %0 = irc_affine.load %x[%j, %i] : memref<5x3xf32>
      irc_affine.store %0, %y[%i, %j] : memref<3x5xf32>
    }
  }
  return
}

// CHECK-LABEL: @sum
// CHECK:       irc_vector.reduce addf
// CHECK-NEXT:  irc_affine.accumulate addf
func.func @sum(%x: memref<8xf32>, %y: memref<f32>) {
  irc_affine.for %i = 0 to 8 vector {
    %0 = irc_affine.load %x[%i] : memref<8xf32>
    irc_affine.accumulate addf %0, %y[] unordered : memref<f32>
  }
  return
}

// CHECK-LABEL: @an_unmarked_loop_stays
// CHECK-NOT:   irc_vector
func.func @an_unmarked_loop_stays(%a: f32, %y: memref<8xf32>) {
  irc_affine.for %i = 0 to 8 {
    irc_affine.store %a, %y[%i] : memref<8xf32>
  }
  return
}
