// RUN: irc-opt %s --pass-pipeline='irc-virtual-threads{count=2}' | filecheck %s
// RUN: %if host-compiler %{ irc-run %s --entry turns --target cuda-sim --check %}

// Each gets its own %own. What is the same in both, %common, is loaded once.
// CHECK-LABEL: @turns
// CHECK:       %own = irc_affine.alloc : memref<2xf32>
// CHECK:       irc_affine.store %{{.*}}, %common[]
// CHECK-NEXT:  irc_affine.for %{{v.*}} = 0 to 2 unrolled
// CHECK:         irc_affine.store %{{.*}}, %own[%{{v.*}}]
// CHECK:       irc_affine.for %k = 0 to 4 {
// CHECK:         irc_affine.for %{{v.*}} = 0 to 2 unrolled
func.func @turns(%x: memref<2xf32>, %y: memref<2x4xf32>) {
  irc_affine.for %v = 0 to 2 virtual {
    %common = irc_affine.alloc : memref<f32>
    %own = irc_affine.alloc : memref<f32>
    %0 = irc_affine.load %x[0] : memref<2xf32>
    irc_affine.store %0, %common[] : memref<f32>
    %1 = irc_affine.load %x[%v] : memref<2xf32>
    irc_affine.store %1, %own[] : memref<f32>
    irc_affine.for %k = 0 to 4 {
      %2 = irc_affine.load %common[] : memref<f32>
      %3 = irc_affine.load %own[] : memref<f32>
      %4 = arith.addf %2, %3 : f32
      irc_affine.store %4, %y[%v, %k] : memref<2x4xf32>
    }
  }
  return
}

// Half as many threads remain, and neighbours still take neighbouring elements.
// CHECK-LABEL: @threads
// CHECK:       %i_i = 0 to 32 threadIdx.x
// CHECK-NEXT:  %i_o = 0 to 2 unrolled
// CHECK-NEXT:  %y[%i_o * 32 + %i_i]
func.func @threads(%x: f32, %y: memref<64xf32>) {
  irc_affine.for %i = 0 to 64 threadIdx.x {
    irc_affine.store %x, %y[%i] : memref<64xf32>
  }
  return
}

// CHECK-LABEL: @dependent
// CHECK-NEXT:  irc_affine.stage
// CHECK-NEXT:  irc_affine.for %i = 1 to 64 {
func.func @dependent(%y: memref<64xf32>) {
  irc_affine.stage "shift" {
    irc_affine.for %i = 1 to 64 {
      %0 = irc_affine.load %y[%i - 1] : memref<64xf32>
      irc_affine.store %0, %y[%i] : memref<64xf32>
    }
  }
  return
}

// Where %b is 2 there is no virtual thread, and %x has no such element.
// CHECK-LABEL: @sometimes_none
// CHECK:       unrolled
// CHECK-NEXT:  irc_affine.load %x[%b]
func.func @sometimes_none(%x: memref<2xf32>, %y: memref<3x2xf32>) {
  irc_affine.for %b = 0 to 3 {
    irc_affine.for %v = 0 to 2 - %b virtual {
      %0 = irc_affine.load %x[%b] : memref<2xf32>
      irc_affine.store %0, %y[%b, %v] : memref<3x2xf32>
    }
  }
  return
}
