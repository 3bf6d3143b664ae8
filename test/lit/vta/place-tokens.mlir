// RUN: irc-opt %s --split-input-file --pass-pipeline=irc-place-tokens | filecheck %s
// RUN: irc-opt %s --split-input-file --pass-pipeline=irc-place-tokens,irc-place-tokens | filecheck %s
// RUN: irc-run %s --entry two_slots --target vta-sim --check

// A store waits for its results, and a slot is filled again only after the store from it.
// CHECK-LABEL: @two_slots
// CHECK:       irc_affine.test %t >= 2
// CHECK-NEXT:  irc_affine.if
// CHECK-NEXT:    irc_accel.pop "store" to "compute"
// CHECK-NEXT:  }
// CHECK-NEXT:  irc_accel.dma on "compute"
// CHECK-NOT:   irc_accel.p
// CHECK:       irc_accel.intrinsic
// CHECK:       irc_accel.push "compute" to "store"
// CHECK-NEXT:  irc_accel.pop "compute" to "store"
// CHECK-NEXT:  irc_accel.dma on "store"
// CHECK:       irc_affine.test %t <= 1
// CHECK-NEXT:  irc_affine.if
// CHECK-NEXT:    irc_accel.push "store" to "compute"
// CHECK-NOT:   irc_accel.p
func.func @two_slots(%x: memref<4x16xi32>, %y: memref<4x16xi8>) {
  %three = arith.constant 3 : i32
  irc_accel.launch {
    %tile = irc_affine.alloc {irc.address = 0} : memref<2x16xi32, "acc">
    irc_affine.for %t = 0 to 4 {
      irc_accel.dma on "compute" {
        irc_affine.for %i = 0 to 16 {
          %0 = irc_affine.load %x[%t, %i] : memref<4x16xi32>
          irc_affine.store %0, %tile[%t mod 2, %i] : memref<2x16xi32, "acc">
        }
      }
      irc_accel.intrinsic "shrsi.immediate" on "compute" {
        irc_affine.for %i = 0 to 16 {
          %0 = irc_affine.load %tile[%t mod 2, %i] : memref<2x16xi32, "acc">
          %1 = arith.shrsi %0, %three : i32
          irc_affine.store %1, %tile[%t mod 2, %i] : memref<2x16xi32, "acc">
        }
      }
      irc_accel.dma on "store" {
        irc_affine.for %i = 0 to 16 {
          %0 = irc_affine.load %tile[%t mod 2, %i] : memref<2x16xi32, "acc">
          %1 = arith.trunci %0 : i32 to i8
          irc_affine.store %1, %y[%t, %i] : memref<4x16xi8>
        }
      }
    }
  }
  return
}

// -----

// Two engines that share no address need no token.
// CHECK-LABEL: @apart
// CHECK-NOT:   irc_accel.p
// CHECK:       return
func.func @apart(%x: memref<16xi32>, %a: memref<16xi8>) {
  irc_accel.launch {
    %sums = irc_affine.alloc {irc.address = 0} : memref<16xi32, "acc">
    %inputs = irc_affine.alloc {irc.address = 0} : memref<16xi8, "inp">
    irc_accel.dma on "load" {
      irc_affine.for %i = 0 to 16 {
        %0 = irc_affine.load %a[%i] : memref<16xi8>
        irc_affine.store %0, %inputs[%i] : memref<16xi8, "inp">
      }
    }
    irc_accel.dma on "compute" {
      irc_affine.for %i = 0 to 16 {
        %0 = irc_affine.load %x[%i] : memref<16xi32>
        irc_affine.store %0, %sums[%i] : memref<16xi32, "acc">
      }
    }
  }
  return
}
