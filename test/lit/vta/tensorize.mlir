// RUN: irc-opt %s --split-input-file --pass-pipeline=irc-tensorize --check-each | filecheck %s
// RUN: irc-run %s --entry dense --target vta-sim --check

// Each nest is one instruction, but for the last, which takes one for each of its ops.
// CHECK-LABEL: @dense
// CHECK:       irc_accel.launch {
// CHECK-NEXT:    irc_affine.stage "dense"
// CHECK:           irc_accel.dma on "load" {
// CHECK-NEXT:        irc_affine.for %i = 0 to 4
// CHECK:           irc_accel.dma on "load" {
// CHECK-NEXT:        irc_affine.for %j = 0 to 16
// CHECK:           irc_accel.intrinsic "reset" on "compute" {
// CHECK:           irc_accel.intrinsic "gemm" on "compute" {
// CHECK-NEXT:        irc_affine.for %i = 0 to 4
// CHECK:           irc_accel.intrinsic "shrsi.immediate" on "compute" {
// CHECK:           irc_accel.intrinsic "maxsi.immediate" on "compute" {
// CHECK:           irc_accel.dma on "store" {
// CHECK:             arith.trunci
func.func @dense(%a: memref<4x16xi8>, %w: memref<16x16xi8>, %c: memref<4x16xi8>) {
  %zero = arith.constant 0 : i32
  %shift = arith.constant 3 : i32
  irc_affine.stage "dense" {
    %inputs = irc_affine.alloc : memref<4x16xi8, "inp">
    %weights = irc_affine.alloc : memref<16x16xi8, "wgt">
    %sums = irc_affine.alloc : memref<4x16xi32, "acc">
    irc_affine.for %i = 0 to 4 {
      irc_affine.for %k = 0 to 16 {
        %0 = irc_affine.load %a[%i, %k] : memref<4x16xi8>
        irc_affine.store %0, %inputs[%i, %k] : memref<4x16xi8, "inp">
      }
    }
    irc_affine.for %j = 0 to 16 {
      irc_affine.for %k = 0 to 16 {
        %0 = irc_affine.load %w[%j, %k] : memref<16x16xi8>
        irc_affine.store %0, %weights[%j, %k] : memref<16x16xi8, "wgt">
      }
    }
    irc_affine.for %i = 0 to 4 {
      irc_affine.for %j = 0 to 16 {
        irc_affine.store %zero, %sums[%i, %j] : memref<4x16xi32, "acc">
      }
    }
    irc_affine.for %i = 0 to 4 {
      irc_affine.for %j = 0 to 16 {
        irc_affine.for %k = 0 to 16 {
          %0 = irc_affine.load %inputs[%i, %k] : memref<4x16xi8, "inp">
          %1 = irc_affine.load %weights[%j, %k] : memref<16x16xi8, "wgt">
          %2 = arith.extsi %0 : i8 to i32
          %3 = arith.extsi %1 : i8 to i32
          %4 = arith.muli %2, %3 : i32
          irc_affine.accumulate addi %4, %sums[%i, %j] : memref<4x16xi32, "acc">
        }
      }
    }
    irc_affine.for %i = 0 to 4 {
      irc_affine.for %j = 0 to 16 {
        %0 = irc_affine.load %sums[%i, %j] : memref<4x16xi32, "acc">
        %1 = arith.shrsi %0, %shift : i32
        %2 = arith.maxsi %1, %zero : i32
        %3 = arith.trunci %2 : i32 to i8
        irc_affine.store %3, %c[%i, %j] : memref<4x16xi8>
      }
    }
  }
  return
}

// -----

// CHECK-LABEL: @no_scratchpad
// CHECK-NOT:   irc_accel
// CHECK:       return
func.func @no_scratchpad(%a: memref<16xi8>, %c: memref<16xi8>) {
  irc_affine.stage "copy" {
    irc_affine.for %i = 0 to 16 {
      %0 = irc_affine.load %a[%i] : memref<16xi8>
      irc_affine.store %0, %c[%i] : memref<16xi8>
    }
  }
  return
}
