// RUN: irc-opt %s --pass-pipeline=irc-roll-buffers | filecheck %s
// RUN: irc-run %s --entry slides --check

// CHECK-LABEL: @slides
// CHECK:       irc_affine.alloc : memref<3xf32>
// CHECK:       irc_affine.store %v, %t[%i mod 3]
// A read before the start must still give the constant, so it lands before the ring's start.
// CHECK:       irc_affine.load %t[{{.*}}floordiv 16{{.*}}] else 7.0
func.func @slides(%a: memref<16xf32>, %b: memref<16xf32>) {
  %t = irc_affine.alloc : memref<16xf32>
  irc_affine.for %i = 0 to 16 {
    %v = irc_affine.load %a[%i] : memref<16xf32>
    irc_affine.store %v, %t[%i] : memref<16xf32>
    %old = irc_affine.load %t[%i - 2] else 7.0 : memref<16xf32>
    irc_affine.store %old, %b[%i] : memref<16xf32>
  }
  return
}

// The first element is needed to the end.
// CHECK-LABEL: @looks_back
// CHECK:       irc_affine.alloc : memref<16xf32>
func.func @looks_back(%a: memref<16xf32>, %b: memref<16xf32>) {
  %t = irc_affine.alloc : memref<16xf32>
  irc_affine.for %i = 0 to 16 {
    %v = irc_affine.load %a[%i] : memref<16xf32>
    irc_affine.store %v, %t[%i] : memref<16xf32>
    %old = irc_affine.load %t[0] : memref<16xf32>
    irc_affine.store %old, %b[%i] : memref<16xf32>
  }
  return
}

// Each sweep reads what the one before has left.
// CHECK-LABEL: @sweeps_again
// CHECK:       irc_affine.alloc : memref<16xf32>
func.func @sweeps_again(%b: memref<4x16xf32>) {
  %t = irc_affine.alloc : memref<16xf32>
  irc_affine.for %s = 0 to 4 {
    irc_affine.for %i = 0 to 16 {
      %old = irc_affine.load %t[%i] : memref<16xf32>
      %v = irc_affine.load %b[%s, %i] : memref<4x16xf32>
      irc_affine.store %v, %t[%i] : memref<16xf32>
      irc_affine.store %old, %b[%s, %i] : memref<4x16xf32>
    }
  }
  return
}
