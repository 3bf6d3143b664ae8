// RUN: irc-opt %s --pass-pipeline=irc-specialize-tails,irc-peel | filecheck %s

// CHECK-LABEL: @a_tail
// CHECK:       irc_affine.for %i = 0 to 2 {
// CHECK-NEXT:    irc_affine.for %j = 0 to 8 vector
// CHECK:       irc_affine.for %j = 0 to 5 vector
// CHECK-NEXT:    irc_affine.store %x, %a[%j + 16]
// CHECK-NOT:   irc_affine.if
func.func @a_tail(%x: f32, %a: memref<21xf32>) {
  irc_affine.for %i = 0 to 3 {
    irc_affine.for %j = 0 to min(8, 21 - %i * 8) vector {
      irc_affine.store %x, %a[%i * 8 + %j] : memref<21xf32>
    }
  }
  return
}

// CHECK-LABEL: @two_borders
// CHECK:       irc_affine.load %a[%j - 1] else
// CHECK:       irc_affine.for %i = 1 to 4 {
// CHECK:         irc_affine.load %a[%i * 8 + %j - 1] : memref
// CHECK:       irc_affine.load %a[%j + 31] else
func.func @two_borders(%a: memref<38xf32>, %b: memref<40xf32>) {
  irc_affine.for %i = 0 to 5 {
    irc_affine.for %j = 0 to 8 vector {
      %x = irc_affine.load %a[%i * 8 + %j - 1] else 0.0 : memref<38xf32>
      irc_affine.store %x, %b[%i * 8 + %j] : memref<40xf32>
    }
  }
  return
}

// A load whose lanes are all inside or all outside needs no mask.
// CHECK-LABEL: @a_border_across_the_lanes_stays
// CHECK-NEXT:  irc_affine.for %i = 0 to 5 {
func.func @a_border_across_the_lanes_stays(%a: memref<3x8xf32>, %b: memref<5x8xf32>) {
  irc_affine.for %i = 0 to 5 {
    irc_affine.for %j = 0 to 8 vector {
      %x = irc_affine.load %a[%i - 1, %j] else 0.0 : memref<3x8xf32>
      irc_affine.store %x, %b[%i, %j] : memref<5x8xf32>
    }
  }
  return
}

// CHECK-LABEL: @a_parallel_loop_stays
// CHECK-NEXT:  irc_affine.for %i = 0 to 3 parallel {
// CHECK-NEXT:    irc_affine.test
func.func @a_parallel_loop_stays(%x: f32, %a: memref<21xf32>) {
  irc_affine.for %i = 0 to 3 parallel {
    irc_affine.for %j = 0 to min(8, 21 - %i * 8) vector {
      irc_affine.store %x, %a[%i * 8 + %j] : memref<21xf32>
    }
  }
  return
}

// CHECK-LABEL: @a_test_of_an_argument_stays
// CHECK-NEXT:  irc_affine.for %i = 0 to 8 {
// CHECK-NEXT:    irc_affine.test
func.func @a_test_of_an_argument_stays(%x: f32, %n: index, %a: memref<8xf32>) {
  irc_affine.for %i = 0 to 8 {
    %early = irc_affine.test %i <= %n
    irc_affine.if %early {
      irc_affine.store %x, %a[%i] : memref<8xf32>
    }
  }
  return
}
