// RUN: irc-opt %s --pass-pipeline=irc-nki-loops | filecheck %s

// A vector is folded into rows, one for each partition.
// CHECK-LABEL: @free
// CHECK:      irc_accel.intrinsic {
// CHECK-NEXT: = 0 to 128 {
// CHECK-NEXT: = 0 to 5 {
func.func @free(%a: memref<640xf32>, %b: memref<640xf32>) {
  irc_affine.stage "copy" {
    irc_affine.for %i = 0 to 640 {
      %x = irc_affine.load %a[%i] : memref<640xf32>
      irc_affine.store %x, %b[%i] : memref<640xf32>
    }
  }
  return
}

// CHECK-LABEL: @scheduled
// CHECK-NEXT: irc_affine.stage "copy" scheduled {
// CHECK-NEXT: irc_affine.for %i = 0 to 640 {
func.func @scheduled(%a: memref<640xf32>, %b: memref<640xf32>) {
  irc_affine.stage "copy" scheduled {
    irc_affine.for %i = 0 to 640 {
      %x = irc_affine.load %a[%i] : memref<640xf32>
      irc_affine.store %x, %b[%i] : memref<640xf32>
    }
  }
  return
}

// Each element needs the one before it.
// CHECK-LABEL: @shifted
// CHECK-NEXT: irc_affine.stage "shift"
// CHECK-NEXT: irc_affine.for %i = 0 to 639 {
func.func @shifted(%a: memref<640xf32>) {
  irc_affine.stage "shift" {
    irc_affine.for %i = 0 to 639 {
      %x = irc_affine.load %a[%i] : memref<640xf32>
      irc_affine.store %x, %a[%i + 1] : memref<640xf32>
    }
  }
  return
}
