// RUN: irc-opt %s --pass-pipeline=irc-lower-to-launches | filecheck %s
// RUN: irc-opt %s --pass-pipeline=irc-lower-to-launches,irc-outline-launches | filecheck %s --check-prefix=KERNELS
// RUN: %if host-compiler %{ irc-run %s --entry reversed --target cuda-sim --check %}

// One barrier shows the row to its readers, and one keeps the next row from them.
// CHECK-LABEL: @reversed
// CHECK:       irc_gpu.launch blocks [%bx: 2] threads [%tx: 64]
// CHECK-NEXT:  %row = irc_affine.alloc : memref<64xf32, "shared">
// CHECK:       irc_affine.store %{{.*}}, %row[%tx]
// CHECK-NEXT:  irc_gpu.barrier
// CHECK-NEXT:  irc_affine.load %row[-%tx + 63]
// CHECK-NEXT:  irc_affine.store
// CHECK-NEXT:  irc_gpu.barrier
func.func @reversed(%x: memref<2x3x64xf32>, %y: memref<2x3x64xf32>) {
  irc_affine.for %b = 0 to 2 blockIdx.x {
    irc_affine.for %k = 0 to 3 {
      %row = irc_affine.alloc : memref<64xf32>
      irc_affine.for %i = 0 to 64 threadIdx.x {
        %0 = irc_affine.load %x[%b, %k, %i] : memref<2x3x64xf32>
        irc_affine.store %0, %row[%i] : memref<64xf32>
      }
      irc_affine.for %j = 0 to 64 threadIdx.x {
        %0 = irc_affine.load %row[63 - %j] : memref<64xf32>
        irc_affine.store %0, %y[%b, %k, %j] : memref<2x3x64xf32>
      }
    }
  }
  return
}

// Each thread reads what it wrote itself, so it needs one register and no barrier.
// CHECK-LABEL: @unshared
// CHECK:       %row = irc_affine.alloc : memref<f32, "local">
// CHECK-NOT:   irc_gpu.barrier
func.func @unshared(%x: f32, %y: memref<64xf32>) {
  irc_affine.stage "copy" {
    %row = irc_affine.alloc : memref<64xf32>
    irc_affine.for %i = 0 to 64 threadIdx.x {
      irc_affine.store %x, %row[%i] : memref<64xf32>
    }
    irc_affine.for %j = 0 to 64 threadIdx.x {
      %0 = irc_affine.load %row[%j] : memref<64xf32>
      irc_affine.store %0, %y[%j] : memref<64xf32>
    }
  }
  return
}

// CHECK-LABEL: @sum
// CHECK:       irc_gpu.shuffle %{{.*}} xor 16 : f32
// CHECK:       irc_gpu.shuffle %{{.*}} xor 1 : f32
// CHECK:       irc_affine.test %tx <= 0
// CHECK-NEXT:  irc_affine.if
// CHECK-NEXT:  irc_affine.accumulate addf %{{.*}}, %y[]
func.func @sum(%x: memref<32xf32>, %y: memref<f32>) {
  irc_affine.for %i = 0 to 32 threadIdx.x {
    %0 = irc_affine.load %x[%i] : memref<32xf32>
    irc_affine.accumulate addf %0, %y[] unordered : memref<f32>
  }
  return
}

// A launch stays as it is written, even where it lacks a barrier.
// CHECK-LABEL: @by_hand
// CHECK-NOT:   irc_gpu.barrier
// KERNELS-LABEL: func.func @by_hand
// KERNELS-NEXT:  call @[[SHARED:.*]](%x)
// KERNELS-NEXT:  call @[[SHARED]](%y)
// KERNELS:       func.func private @[[SHARED]]({{.*}} attributes {irc.kernel}
// KERNELS-NEXT:  irc_gpu.launch
func.func @by_hand(%x: memref<64xf32>, %y: memref<64xf32>) {
  irc_gpu.launch blocks [%bx: 1] threads [%tx: 64] {
    %0 = irc_affine.load %x[63 - %tx] : memref<64xf32>
    irc_affine.store %0, %x[%tx] : memref<64xf32>
  }
  irc_gpu.launch blocks [%bx: 1] threads [%tx: 64] {
    %0 = irc_affine.load %y[63 - %tx] : memref<64xf32>
    irc_affine.store %0, %y[%tx] : memref<64xf32>
  }
  return
}
