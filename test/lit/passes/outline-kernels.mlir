// RUN: irc-opt %s --pass-pipeline=irc-lower-to-loops,irc-outline-kernels | filecheck %s
// RUN: irc-opt %s --pass-pipeline=irc-lower-to-loops,irc-outline-kernels | irc-opt - --pass-pipeline=irc-import,irc-outline-kernels | filecheck %s

// Equal stages share a kernel, and each call keeps its own names.
// CHECK-LABEL: func.func @twice
// CHECK:         call @first({{.*}}) {irc.name = "first"}
// CHECK:         call @first({{.*}}) {irc.name = "second", irc.stages = {first = "second"}}
// CHECK:       func.func private @first({{.*}}{irc.weight}{{.*}}) attributes {irc.kernel}
// CHECK-NEXT:    irc_affine.stage "first"
// CHECK-NOT:   irc.kernel
func.func @twice(%x: memref<4xf32>, %y: memref<4xf32>, %z: memref<4xf32>) {
  %values = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %w = irc_affine.from_tensor %values : tensor<4xf32>
  irc_affine.stage "first" {
    irc_affine.for %i = 0 to 4 {
      %0 = irc_affine.load %w[%i] : memref<4xf32>
      irc_affine.accumulate addf %0, %y[%i] : memref<4xf32>
    }
  }
  irc_affine.stage "second" {
    irc_affine.for %i = 0 to 4 {
      %0 = irc_affine.load %w[%i] : memref<4xf32>
      irc_affine.accumulate addf %0, %z[%i] : memref<4xf32>
    }
  }
  return
}

// One kernel stays where it is.
// CHECK-LABEL: func.func @once
// CHECK-NOT:     call
func.func @once(%x: f32, %y: memref<4xf32>) {
  irc_affine.stage "fill" {
    irc_affine.for %i = 0 to 4 {
      irc_affine.store %x, %y[%i] : memref<4xf32>
    }
  }
  return
}

// So do stages that depend on a size.
// CHECK-LABEL: func.func @sized
// CHECK-NOT:     call
func.func @sized(%x: f32, %y: memref<4xf32>, %n: index) {
  irc_affine.stage "fill" {
    irc_affine.for %i = 0 to %n {
      irc_affine.store %x, %y[%i] : memref<4xf32>
    }
  }
  irc_affine.stage "again" {
    irc_affine.for %i = 0 to %n {
      irc_affine.store %x, %y[%i] : memref<4xf32>
    }
  }
  return
}
