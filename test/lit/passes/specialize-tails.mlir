// RUN: irc-opt %s --pass-pipeline=irc-specialize-tails | filecheck %s

// CHECK-LABEL: @one_tail
// CHECK:       %whole = irc_affine.test %i * 8 <= 13
// CHECK-NEXT:  irc_affine.if %whole
// CHECK-NEXT:    irc_affine.for %j = 0 to 8 vector
// CHECK:       } else {
// CHECK-NEXT:    irc_affine.for %j = 0 to 5 vector
func.func @one_tail(%x: f32, %a: memref<21xf32>) {
  irc_affine.for %i = 0 to 3 {
    irc_affine.for %j = 0 to min(8, 21 - %i * 8) vector {
      irc_affine.store %x, %a[%i * 8 + %j] : memref<21xf32>
    }
  }
  return
}

// CHECK-LABEL: @a_tail_of_any_length_is_serial
// CHECK:         irc_affine.for %j = 0 to 8 vector
// CHECK:       } else {
// CHECK-NEXT:    irc_affine.for %j = 0 to min(8, %n) {
func.func @a_tail_of_any_length_is_serial(%x: f32, %n: index, %a: memref<8xf32>) {
  irc_affine.for %j = 0 to min(8, %n) vector {
    irc_affine.store %x, %a[%j] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @a_serial_loop_needs_no_versions
// CHECK-NOT:   irc_affine.if
func.func @a_serial_loop_needs_no_versions(%x: f32, %n: index, %a: memref<8xf32>) {
  irc_affine.for %j = 0 to min(8, %n) {
    irc_affine.store %x, %a[%j] : memref<8xf32>
  }
  return
}

// The assertion keeps %n inside the buffer, so the buffer's end makes no version of its own.
// CHECK-LABEL: @an_end_that_is_never_reached
// CHECK:       irc_affine.for %i
// CHECK-NOT:   %size
// CHECK:       irc_affine.for %j = 0 to 1 vector
func.func @an_end_that_is_never_reached(%x: f32, %n: index, %a: memref<?xf32>) {
  %size = irc_affine.dim %a, 0 : memref<?xf32>
  %fits = irc_affine.test %n <= %size
  cf.assert %fits, "too many"
  irc_affine.for %i = 0 to (%n + 3) floordiv 4 {
    irc_affine.for %j = 0 to min(4, %n - %i * 4, %size - %i * 4) vector {
      irc_affine.store %x, %a[%i * 4 + %j] : memref<?xf32>
    }
  }
  return
}
