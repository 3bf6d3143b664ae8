// RUN: irc-opt %s -o %t.before
// RUN: irc-opt %s --pass-pipeline=irc-export -o %t.after
// RUN: diff %t.before %t.after

// With no op of irc's, nothing changes: no result is copied, and no dead op goes.
func.func @upstream(%a: tensor<4x4xf32>, %m: memref<4xf32>) -> (tensor<4x4xf32>, memref<4xf32>) {
  %dead = arith.constant 1.0 : f32
  %cell = memref.alloc() : memref<f32, "cache">
  %c = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>)
                     outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  affine.for %i = 0 to 4 {
    "other.touch"(%m, %i) : (memref<4xf32>, index) -> ()
  }
  return %c, %m : tensor<4x4xf32>, memref<4xf32>
}
