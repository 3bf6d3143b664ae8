// RUN: irc-opt %s --pass-pipeline=irc-import,irc-fuse-loops | filecheck %s

// CHECK-LABEL: @both_levels
// CHECK:       irc_affine.for %i
// CHECK-NEXT:    irc_affine.for %j
// CHECK-NEXT:      irc_affine.store %x, %t[%i, %j]
// CHECK-NEXT:      irc_affine.load %t[%i, %j]
// CHECK-NOT:   irc_affine.for
func.func @both_levels(%x: f32, %t: memref<4x6xf32>, %b: memref<4x6xf32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      affine.store %x, %t[%i, %j] : memref<4x6xf32>
    }
  }
  affine.for %p = 0 to 4 {
    affine.for %q = 0 to 6 {
      %y = affine.load %t[%p, %q] : memref<4x6xf32>
      affine.store %y, %b[%p, %q] : memref<4x6xf32>
    }
  }
  return
}

// The second loop reads what a later iteration of the first writes.
// CHECK-LABEL: @reads_ahead
// CHECK:       irc_affine.stage "nest" {
// CHECK:       irc_affine.stage "nest_1" {
func.func @reads_ahead(%x: f32, %t: memref<7xf32>, %b: memref<6xf32>) {
  affine.for %i = 0 to 6 {
    affine.store %x, %t[%i] : memref<7xf32>
  }
  affine.for %i = 0 to 6 {
    %y = affine.load %t[%i + 1] : memref<7xf32>
    affine.store %y, %b[%i] : memref<6xf32>
  }
  return
}
