// RUN: irc-opt %s --split-input-file --pass-pipeline=irc-parallelize | filecheck %s

// CHECK-LABEL: @the_outermost_free_loop
// CHECK-NEXT:  irc_affine.for %i = 1 to 7 {
// CHECK-NEXT:    irc_affine.for %j = 0 to 8 parallel {
func.func @the_outermost_free_loop(%a: memref<7x9xf32>) {
  irc_affine.for %i = 1 to 7 {
    irc_affine.for %j = 0 to 8 {
      %x = irc_affine.load %a[%i - 1, %j + 1] : memref<7x9xf32>
      irc_affine.store %x, %a[%i, %j] : memref<7x9xf32>
    }
  }
  return
}

// -----

// CHECK-LABEL: @a_shared_scalar
// CHECK-NOT:   parallel
func.func @a_shared_scalar(%a: memref<8xf32>, %scalar: memref<f32>) {
  irc_affine.for %i = 0 to 8 {
    %x = irc_affine.load %a[%i] : memref<8xf32>
    irc_affine.store %x, %scalar[] : memref<f32>
  }
  return
}

// -----

// CHECK-LABEL: @a_foreign_op
// CHECK-NOT:   parallel
func.func @a_foreign_op(%a: memref<8xf32>) {
  irc_affine.for %i = 0 to 8 {
    "other.log"(%a, %i) : (memref<8xf32>, index) -> ()
  }
  return
}

// -----

// CHECK-LABEL: @two_names_for_one_buffer
// CHECK-NOT:   parallel
func.func @two_names_for_one_buffer(%a: memref<8xf32>, %b: memref<8xf32>) {
  irc_affine.for %i = 0 to 7 {
    %x = irc_affine.load %a[%i] : memref<8xf32>
    irc_affine.store %x, %b[%i + 1] : memref<8xf32>
  }
  return
}
func.func @caller(%a: memref<8xf32>) {
  call @two_names_for_one_buffer(%a, %a) : (memref<8xf32>, memref<8xf32>) -> ()
  return
}
