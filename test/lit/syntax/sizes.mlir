// RUN: irc-opt %s | irc-opt - | filecheck %s

// CHECK-LABEL: func.func @tensors
func.func @tensors(%x: tensor<?x?xf32>) -> tensor<?x1xf32> {
  // CHECK: %n = irc_affine.dim %x, 0 : tensor<?x?xf32>
  %n = irc_affine.dim %x, 0 : tensor<?x?xf32>
  %m = irc_affine.dim %x, 1 : tensor<?x?xf32>
  %zero = arith.constant 0.0 : f32
  // CHECK: irc_tensor.compute "sum" [%i: %n] -> tensor<?xf32>
  %y = irc_tensor.compute "sum" [%i: %n] -> tensor<?xf32> {
    // CHECK: irc_tensor.reduce [%k: %m] addf(%zero) -> f32
    %sum = irc_tensor.reduce [%k: %m] addf(%zero) -> f32 {
      %0 = irc_tensor.read %x[%i, %k] : tensor<?x?xf32>
      irc_tensor.yield %0 : f32
    }
    irc_tensor.yield %sum : f32
  }
  // CHECK: irc_tensor.reshape %y sizes(%n) : tensor<?xf32> to tensor<?x1xf32>
  %column = irc_tensor.reshape %y sizes(%n) : tensor<?xf32> to tensor<?x1xf32>
  return %column : tensor<?x1xf32>
}

// CHECK-LABEL: func.func @buffers
func.func @buffers(%n: index) -> memref<?xf32> {
  // CHECK: irc_affine.alloc(%n) : memref<?x4xf32>
  %a = irc_affine.alloc(%n) : memref<?x4xf32>
  %count = irc_affine.index %n * 4
  // CHECK: irc_affine.view %a sizes(%count) : memref<?x4xf32> to memref<?xf32>
  %flat = irc_affine.view %a sizes(%count) : memref<?x4xf32> to memref<?xf32>
  return %flat : memref<?xf32>
}
