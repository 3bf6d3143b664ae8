// RUN: irc-opt %s --pass-pipeline='irc-tensorize{machine=trn2},irc-hoist-transfers' | filecheck %s
// RUN: irc-opt %s --pass-pipeline='irc-tensorize{machine=trn2},irc-hoist-transfers' --check-each -o %t

// The bias is fetched once, and each image in its turn.
// CHECK-LABEL: @biased
// CHECK:     irc_affine.load %bias[
// CHECK:     irc_affine.for %n = 0 to 3
// CHECK-NOT: irc_affine.load %bias[
// CHECK:     irc_affine.load %a[
// CHECK-NOT: irc_affine.load %bias[
func.func @biased(%a: memref<3x4x8xf32>, %bias: memref<4xf32>, %out: memref<3x4x8xf32>) {
  irc_affine.stage "add" {
    irc_affine.for %n = 0 to 3 {
      irc_affine.for %i = 0 to 4 {
        irc_affine.for %j = 0 to 8 {
          %x = irc_affine.load %a[%n, %i, %j] : memref<3x4x8xf32>
          %b = irc_affine.load %bias[%i] : memref<4xf32>
          %y = arith.addf %x, %b : f32
          irc_affine.store %y, %out[%n, %i, %j] : memref<3x4x8xf32>
        }
      }
    }
  }
  return
}

// The loop changes what it fetches.
// CHECK-LABEL: @changing
// CHECK-NOT: irc_accel.dma
// CHECK:     irc_affine.for %n = 0 to 3
// CHECK:     irc_affine.load %a[
func.func @changing(%a: memref<4xf32>) {
  irc_affine.stage "square" {
    irc_affine.for %n = 0 to 3 {
      %old = irc_affine.alloc : memref<4xf32, "sbuf">
      %new = irc_affine.alloc : memref<4xf32, "sbuf">
      irc_affine.for %i = 0 to 4 {
        %x = irc_affine.load %a[%i] : memref<4xf32>
        irc_affine.store %x, %old[%i] : memref<4xf32, "sbuf">
      }
      irc_affine.for %j = 0 to 4 {
        %x = irc_affine.load %old[%j] : memref<4xf32, "sbuf">
        %y = arith.mulf %x, %x : f32
        irc_affine.store %y, %new[%j] : memref<4xf32, "sbuf">
      }
      irc_affine.for %k = 0 to 4 {
        %y = irc_affine.load %new[%k] : memref<4xf32, "sbuf">
        irc_affine.store %y, %a[%k] : memref<4xf32>
      }
    }
  }
  return
}
