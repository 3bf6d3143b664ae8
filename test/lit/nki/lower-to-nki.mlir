// RUN: irc-opt %s --pass-pipeline='irc-tensorize{machine=trn2},irc-lower-to-nki' --split-input-file --verify-diagnostics | filecheck %s

// An operand that is the same along a partition becomes that of a tensor_scalar.
// CHECK-LABEL: @scaled
// CHECK:     irc_nki.view %a[0, 0] axes [4 by 1 along 0, 8 by 2 along 1]
// CHECK:     irc_nki.dma_copy
// CHECK:     irc_nki.dma_copy
// CHECK:     irc_nki.tensor_scalar multiply
// CHECK:     irc_nki.activation exp
// CHECK:     irc_nki.dma_copy
// CHECK-NOT: irc_accel
func.func @scaled(%a: memref<4x16xf32>, %scales: memref<4xf32>, %out: memref<4x8xf32>) {
  irc_affine.stage "scale" {
    irc_affine.for %i = 0 to 4 {
      irc_affine.for %j = 0 to 8 {
        %x = irc_affine.load %a[%i, %j * 2] : memref<4x16xf32>
        %s = irc_affine.load %scales[%i] : memref<4xf32>
        %y = arith.mulf %x, %s : f32
        %z = math.exp %y : f32
        irc_affine.store %z, %out[%i, %j] : memref<4x8xf32>
      }
    }
  }
  return
}

// -----

func.func @prefilled() {
  %one = arith.constant 1.0 : f32
  irc_affine.stage "fill" {
    %sums = irc_affine.alloc : memref<4x8xf32, "psum">
    // expected-error @below {{PSUM can only start a sum of products from zero}}
    irc_affine.for %i = 0 to 4 {
      irc_affine.for %j = 0 to 8 {
        irc_affine.store %one, %sums[%i, %j] : memref<4x8xf32, "psum">
      }
    }
  }
  return
}
