// RUN: irc-opt %s --split-input-file --verify-diagnostics --pass-pipeline=irc-lower-to-vta | filecheck %s

// The border goes into the load's pads, and loops that are dense together become one.
// No build shifts by 20 at once.
// CHECK-LABEL: @bordered
// CHECK:       irc_vta.launch {
// CHECK-NEXT:    irc_vta.load %x[0] to acc[2] size(3, 2) stride(3) pads(1, 1, 1, 1)
// CHECK-NEXT:    irc_vta.alu shr imm 15 loops [[LOOP:.*: 20.]] dst[{{.*}} + 2]
// CHECK-NEXT:    irc_vta.alu shr imm 5 loops [[LOOP]]
// CHECK-NEXT:    irc_vta.push compute to store
// CHECK-NEXT:    irc_vta.pop compute to store
// CHECK-NEXT:    irc_vta.store acc[2] to %y[0] size(20, 1)
// CHECK-NEXT:  }
func.func @bordered(%x: memref<2x3x16xi32>, %y: memref<4x5x16xi8>) {
  %twenty = arith.constant 20 : i32
  irc_accel.launch {
    %tile = irc_affine.alloc {irc.address = 128} : memref<4x5x16xi32, "acc">
    irc_accel.dma on "compute" {
      irc_affine.for %r = 0 to 4 {
        irc_affine.for %s = 0 to 5 {
          irc_affine.for %i = 0 to 16 {
            %0 = irc_affine.load %x[%r - 1, %s - 1, %i] else 0 : memref<2x3x16xi32>
            irc_affine.store %0, %tile[%r, %s, %i] : memref<4x5x16xi32, "acc">
          }
        }
      }
    }
    irc_accel.intrinsic "shrsi.immediate" on "compute" {
      irc_affine.for %r = 0 to 4 {
        irc_affine.for %s = 0 to 5 {
          irc_affine.for %i = 0 to 16 {
            %0 = irc_affine.load %tile[%r, %s, %i] : memref<4x5x16xi32, "acc">
            %1 = arith.shrsi %0, %twenty : i32
            irc_affine.store %1, %tile[%r, %s, %i] : memref<4x5x16xi32, "acc">
          }
        }
      }
    }
    irc_accel.push "compute" to "store"
    irc_accel.pop "compute" to "store"
    irc_accel.dma on "store" {
      irc_affine.for %r = 0 to 4 {
        irc_affine.for %s = 0 to 5 {
          irc_affine.for %i = 0 to 16 {
            %0 = irc_affine.load %tile[%r, %s, %i] : memref<4x5x16xi32, "acc">
            %1 = arith.trunci %0 : i32 to i8
            irc_affine.store %1, %y[%r, %s, %i] : memref<4x5x16xi8>
          }
        }
      }
    }
  }
  return
}

// -----

// CHECK-LABEL: @on_the_host
// CHECK-NEXT:  irc_affine.for %i = 0 to 16
// CHECK-NOT:   irc_vta
// CHECK:       return
func.func @on_the_host(%x: i8, %y: memref<16xi8>) {
  irc_affine.for %i = 0 to 16 {
    irc_affine.store %x, %y[%i] : memref<16xi8>
  }
  return
}

// -----

func.func @wide_immediate() {
  %large = arith.constant 40000 : i32
  irc_accel.launch {
    %tile = irc_affine.alloc {irc.address = 0} : memref<16xi32, "acc">
    // expected-error @+1 {{40000 is too wide for the immediate of VTA's maxsi}}
    irc_accel.intrinsic "maxsi.immediate" on "compute" {
      irc_affine.for %i = 0 to 16 {
        %0 = irc_affine.load %tile[%i] : memref<16xi32, "acc">
        %1 = arith.maxsi %0, %large : i32
        irc_affine.store %1, %tile[%i] : memref<16xi32, "acc">
      }
    }
  }
  return
}

// -----

func.func @part_of_a_block(%a: memref<16xi8>) {
  irc_accel.launch {
    %tile = irc_affine.alloc {irc.address = 0} : memref<16xi8, "inp">
    // expected-error @+1 {{VTA copies only whole, aligned runs of 16 elements}}
    irc_accel.dma on "load" {
      irc_affine.for %i = 0 to 10 {
        %0 = irc_affine.load %a[%i] : memref<16xi8>
        irc_affine.store %0, %tile[%i] : memref<16xi8, "inp">
      }
    }
  }
  return
}
