// RUN: irc-opt %s --split-input-file --pass-pipeline=irc-hoist-transfers --check-each | filecheck %s

// CHECK-LABEL: @same
// CHECK:       %tile = irc_affine.alloc
// CHECK-NEXT:  irc_accel.dma on "compute"
// CHECK:       irc_affine.for %t
// CHECK-NEXT:    irc_accel.dma on "store"
func.func @same(%x: memref<4x16xi32>, %y: memref<4x16xi8>) {
  irc_accel.launch {
    irc_affine.for %t = 0 to 4 {
      %tile = irc_affine.alloc : memref<16xi32, "acc">
      irc_accel.dma on "compute" {
        irc_affine.for %i = 0 to 16 {
          %0 = irc_affine.load %x[0, %i] : memref<4x16xi32>
          irc_affine.store %0, %tile[%i] : memref<16xi32, "acc">
        }
      }
      irc_accel.dma on "store" {
        irc_affine.for %i = 0 to 16 {
          %0 = irc_affine.load %tile[%i] : memref<16xi32, "acc">
          %1 = arith.trunci %0 : i32 to i8
          irc_affine.store %1, %y[%t, %i] : memref<4x16xi8>
        }
      }
    }
  }
  return
}

// -----

// CHECK-LABEL: @moving
// CHECK:       irc_affine.for %t
// CHECK-NEXT:    %tile = irc_affine.alloc
// CHECK-NEXT:    irc_accel.dma on "compute"
func.func @moving(%x: memref<4x16xi32>, %y: memref<4x16xi8>) {
  irc_accel.launch {
    irc_affine.for %t = 0 to 4 {
      %tile = irc_affine.alloc : memref<16xi32, "acc">
      irc_accel.dma on "compute" {
        irc_affine.for %i = 0 to 16 {
          %0 = irc_affine.load %x[%t, %i] : memref<4x16xi32>
          irc_affine.store %0, %tile[%i] : memref<16xi32, "acc">
        }
      }
      irc_accel.dma on "store" {
        irc_affine.for %i = 0 to 16 {
          %0 = irc_affine.load %tile[%i] : memref<16xi32, "acc">
          %1 = arith.trunci %0 : i32 to i8
          irc_affine.store %1, %y[%t, %i] : memref<4x16xi8>
        }
      }
    }
  }
  return
}

// -----

// Each iteration changes the tile, so the next needs it afresh.
// CHECK-LABEL: @changed
// CHECK:       irc_affine.for %t
// CHECK-NEXT:    %tile = irc_affine.alloc
// CHECK-NEXT:    irc_accel.dma on "compute"
func.func @changed(%x: memref<4x16xi32>, %y: memref<4x16xi8>) {
  %three = arith.constant 3 : i32
  irc_accel.launch {
    irc_affine.for %t = 0 to 4 {
      %tile = irc_affine.alloc : memref<16xi32, "acc">
      irc_accel.dma on "compute" {
        irc_affine.for %i = 0 to 16 {
          %0 = irc_affine.load %x[0, %i] : memref<4x16xi32>
          irc_affine.store %0, %tile[%i] : memref<16xi32, "acc">
        }
      }
      irc_accel.intrinsic "shrsi.immediate" on "compute" {
        irc_affine.for %i = 0 to 16 {
          %0 = irc_affine.load %tile[%i] : memref<16xi32, "acc">
          %1 = arith.shrsi %0, %three : i32
          irc_affine.store %1, %tile[%i] : memref<16xi32, "acc">
        }
      }
      irc_accel.dma on "store" {
        irc_affine.for %i = 0 to 16 {
          %0 = irc_affine.load %tile[%i] : memref<16xi32, "acc">
          %1 = arith.trunci %0 : i32 to i8
          irc_affine.store %1, %y[%t, %i] : memref<4x16xi8>
        }
      }
    }
  }
  return
}
