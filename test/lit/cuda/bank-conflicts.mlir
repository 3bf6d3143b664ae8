// RUN: irc-opt %s --pass-pipeline=irc-avoid-bank-conflicts --remarks 2> %t | filecheck %s
// RUN: filecheck %s --check-prefix=REMARK < %t
// RUN: %if host-compiler %{ irc-run %s --entry full --target cuda-sim | filecheck %s --check-prefix=SIM %}

// CHECK-LABEL: @transposed
// CHECK:       %tile = irc_affine.alloc : memref<32x33xf32, "shared">
// REMARK:      %tile is padded by 1 after every 32 elements: 992 conflicts become 0
// REMARK:      this load from %tile has degree 32 (992 conflicts), now degree 1
func.func @transposed(%x: memref<32x32xf32>) {
  irc_gpu.launch blocks [%bx: 1] threads [%tx: 32] {
    %tile = irc_affine.alloc : memref<32x32xf32, "shared">
    irc_affine.for %i = 0 to 32 {
      %0 = irc_affine.load %x[%i, %tx] : memref<32x32xf32>
      irc_affine.store %0, %tile[%i, %tx] : memref<32x32xf32, "shared">
    }
    irc_gpu.barrier
    irc_affine.for %i = 0 to 32 {
      %0 = irc_affine.load %tile[%tx, %i] : memref<32x32xf32, "shared">
      irc_affine.store %0, %x[%i, %tx] : memref<32x32xf32>
    }
  }
  return
}

// The budget leaves no room for padding.
// CHECK-LABEL: @full
// CHECK:       %tile = irc_affine.alloc : memref<32x32xf32, "shared">
// CHECK:       irc_affine.load %tile[%tx, (%tx + %i) mod 32]
// REMARK:      %tile is swizzled: rows of 32 turn by 1 every 32 elements
// SIM:         shared bytes 49152, bank conflicts 0
func.func @full(%x: memref<32x32xf32>) {
  irc_gpu.launch blocks [%bx: 1] threads [%tx: 32] {
    %tile = irc_affine.alloc : memref<32x32xf32, "shared">
    %rest = irc_affine.alloc : memref<11264xf32, "shared">
    irc_affine.for %i = 0 to 32 {
      %0 = irc_affine.load %x[%i, %tx] : memref<32x32xf32>
      irc_affine.store %0, %tile[%i, %tx] : memref<32x32xf32, "shared">
    }
    irc_gpu.barrier
    irc_affine.for %i = 0 to 32 {
      %0 = irc_affine.load %tile[%tx, %i] : memref<32x32xf32, "shared">
      irc_affine.store %0, %x[%i, %tx] : memref<32x32xf32>
    }
    %1 = irc_affine.load %x[0, %tx] : memref<32x32xf32>
    irc_affine.store %1, %rest[%tx] : memref<11264xf32, "shared">
  }
  return
}

// Threads that read one word share it.
// CHECK-LABEL: @broadcast
// CHECK:       %tile = irc_affine.alloc : memref<32x32xf32, "shared">
// CHECK:       irc_affine.load %tile[%i, 0]
func.func @broadcast(%x: memref<32x32xf32>) {
  irc_gpu.launch blocks [%bx: 1] threads [%tx: 32] {
    %tile = irc_affine.alloc : memref<32x32xf32, "shared">
    irc_affine.for %i = 0 to 32 {
      %0 = irc_affine.load %x[%i, %tx] : memref<32x32xf32>
      irc_affine.store %0, %tile[%i, %tx] : memref<32x32xf32, "shared">
    }
    irc_gpu.barrier
    irc_affine.for %i = 0 to 32 {
      %0 = irc_affine.load %tile[%i, 0] : memref<32x32xf32, "shared">
      irc_affine.store %0, %x[%i, %tx] : memref<32x32xf32>
    }
  }
  return
}

// Rows that start at multiples of 16 bytes put a column in 8 banks, so the store goes in words.
// CHECK-LABEL: @wide_store
// CHECK:       %tile = irc_affine.alloc : memref<32x33xf32, "shared">
// REMARK:      %tile is padded by 1 after every 32 elements, and its stores cut to runs of 1: 248 conflicts become 0
func.func @wide_store(%x: memref<32x32xf32>) {
  irc_gpu.launch blocks [%bx: 1] threads [%tx: 32, %ty: 8] {
    %tile = irc_affine.alloc : memref<32x32xf32, "shared">
    %0 = irc_vector.load %x[%ty * 4 + %tx floordiv 8, (%tx mod 8) * 4 + lane] : memref<32x32xf32>, vector<4xf32>
    irc_vector.store %0, %tile[%ty * 4 + %tx floordiv 8, (%tx mod 8) * 4 + lane] : memref<32x32xf32, "shared">, vector<4xf32>
    irc_gpu.barrier
    %1 = irc_affine.load %tile[%tx, %ty] : memref<32x32xf32, "shared">
    irc_affine.store %1, %x[%ty, %tx] : memref<32x32xf32>
  }
  return
}

// A wide load stays whole, whatever that leaves.
// CHECK-LABEL: @wide_load
// CHECK:       %tile = irc_affine.alloc : memref<32x36xf32, "shared">
// REMARK:      %tile is padded by 4 after every 32 elements: 248 conflicts become 24
func.func @wide_load(%x: memref<32x32xf32>) {
  irc_gpu.launch blocks [%bx: 1] threads [%tx: 32, %ty: 8] {
    %tile = irc_affine.alloc : memref<32x32xf32, "shared">
    %0 = irc_affine.load %x[%ty, %tx] : memref<32x32xf32>
    irc_affine.store %0, %tile[%tx, %ty] : memref<32x32xf32, "shared">
    irc_gpu.barrier
    %1 = irc_vector.load %tile[%ty * 4 + %tx floordiv 8, (%tx mod 8) * 4 + lane] : memref<32x32xf32, "shared">, vector<4xf32>
    irc_vector.store %1, %x[%tx, %ty * 4 + lane] : memref<32x32xf32>, vector<4xf32>
  }
  return
}
