// RUN: irc-opt %s --split-input-file --verify-diagnostics --pass-pipeline=irc-allocate-scratchpads | filecheck %s

// %second is live beside each of the others, and those two share their space.
// CHECK-LABEL: @shared
// CHECK:       %first = irc_affine.alloc {irc.address = 65536 : i64}
// CHECK-NEXT:  %second = irc_affine.alloc {irc.address = 0 : i64}
// CHECK-NEXT:  %third = irc_affine.alloc {irc.address = 65536 : i64}
func.func @shared(%x: memref<16xi32>) {
  irc_accel.launch {
    %first = irc_affine.alloc : memref<1024x16xi32, "acc">
    %second = irc_affine.alloc : memref<1024x16xi32, "acc">
    %third = irc_affine.alloc : memref<1024x16xi32, "acc">
    irc_accel.dma on "compute" {
      irc_affine.for %i = 0 to 16 {
        %0 = irc_affine.load %x[%i] : memref<16xi32>
        irc_affine.store %0, %second[0, %i] : memref<1024x16xi32, "acc">
      }
    }
    irc_accel.dma on "compute" {
      irc_affine.for %i = 0 to 16 {
        %0 = irc_affine.load %x[%i] : memref<16xi32>
        irc_affine.store %0, %first[0, %i] : memref<1024x16xi32, "acc">
      }
    }
    irc_accel.dma on "compute" {
      irc_affine.for %i = 0 to 16 {
        %0 = irc_affine.load %x[%i] : memref<16xi32>
        irc_affine.store %0, %third[0, %i] : memref<1024x16xi32, "acc">
      }
    }
    irc_accel.dma on "compute" {
      irc_affine.for %i = 0 to 16 {
        %0 = irc_affine.load %x[%i] : memref<16xi32>
        irc_affine.store %0, %second[1, %i] : memref<1024x16xi32, "acc">
      }
    }
  }
  return
}

// -----

// CHECK-LABEL: @laid_out
// CHECK:       %tile = irc_affine.alloc {irc.address = 640 : i64}
// CHECK:       %outside = irc_affine.alloc : memref<16xi32>
func.func @laid_out() {
  irc_accel.launch {
    %tile = irc_affine.alloc {irc.address = 640} : memref<16xi32, "acc">
  }
  %outside = irc_affine.alloc : memref<16xi32>
  return
}

// -----

func.func @too_large() {
  irc_accel.launch {
    // expected-error @+1 {{%tile (memref<2049x16xi8, "inp">) needs 32784 bytes, over the 32768 bytes of 'inp'}}
    %tile = irc_affine.alloc : memref<2049x16xi8, "inp">
  }
  return
}

// -----

func.func @misaligned() {
  irc_accel.launch {
    // expected-error @+1 {{must start at a multiple of 64, and lie in the 131072 bytes of 'acc'}}
    %tile = irc_affine.alloc {irc.address = 32} : memref<16xi32, "acc">
  }
  return
}
