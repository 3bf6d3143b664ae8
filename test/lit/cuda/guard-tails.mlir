// RUN: irc-opt %s --pass-pipeline=irc-guard-tails | filecheck %s

// CHECK-LABEL: @in_threads
// CHECK:       %i = 0 to 4 unrolled
// CHECK-NEXT:  irc_affine.test %t * 4 + %i <= 9
func.func @in_threads(%x: f32, %y: memref<10xf32>) {
  irc_affine.for %t = 0 to 3 threadIdx.x {
    irc_affine.for %i = 0 to min(4, 10 - %t * 4) unrolled {
      irc_affine.store %x, %y[%t * 4 + %i] : memref<10xf32>
    }
  }
  return
}

// The whole block takes this tail together, so the other steps go untested.
// CHECK-LABEL: @in_steps
// CHECK:       0 to 4 unrolled
// CHECK-NEXT:  irc_affine.store
// CHECK:       } else {
// CHECK-NEXT:  0 to 2 unrolled
func.func @in_steps(%x: f32, %y: memref<10xf32>) {
  irc_affine.for %k = 0 to 3 {
    irc_affine.for %i = 0 to min(4, 10 - %k * 4) unrolled {
      irc_affine.store %x, %y[%k * 4 + %i] : memref<10xf32>
    }
  }
  return
}

// CHECK-LABEL: @serial
// CHECK:       %i = 0 to min(4, -%t * 4 + 10) {
func.func @serial(%x: f32, %y: memref<10xf32>) {
  irc_affine.for %t = 0 to 3 threadIdx.x {
    irc_affine.for %i = 0 to min(4, 10 - %t * 4) {
      irc_affine.store %x, %y[%t * 4 + %i] : memref<10xf32>
    }
  }
  return
}
