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

// The same holds in a loop of another dialect.
// CHECK-LABEL: @sweeps_again_in_scf
// CHECK:       irc_affine.alloc : memref<16xf32>
func.func @sweeps_again_in_scf(%b: memref<16xf32>, %sweeps: index) {
  %t = irc_affine.alloc : memref<16xf32>
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  scf.for %s = %zero to %sweeps step %one {
    irc_affine.for %i = 0 to 16 {
      %old = irc_affine.load %t[%i] : memref<16xf32>
      %v = irc_affine.load %b[%i] : memref<16xf32>
      irc_affine.store %v, %t[%i] : memref<16xf32>
      irc_affine.store %old, %b[%i] : memref<16xf32>
    }
  }
  return
}

// One barrier is enough only while each iteration has a row of its own.
// CHECK-LABEL: @threads_run_ahead
// CHECK:       irc_affine.alloc : memref<4x64xf32, "shared">
func.func @threads_run_ahead(%b: memref<4x64xf32>) {
  irc_gpu.launch blocks [%bx: 1] threads [%tx: 64] {
    %t = irc_affine.alloc : memref<4x64xf32, "shared">
    irc_affine.for %i = 0 to 4 {
      %v = irc_affine.load %b[%i, %tx] : memref<4x64xf32>
      irc_affine.store %v, %t[%i, %tx] : memref<4x64xf32, "shared">
      irc_gpu.barrier
      %first = irc_affine.load %t[%i, 0] : memref<4x64xf32, "shared">
      irc_affine.store %first, %b[%i, %tx] : memref<4x64xf32>
    }
  }
  return
}
