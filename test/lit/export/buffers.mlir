// RUN: irc-opt %s --pass-pipeline=irc-export | filecheck %s

// Only a small buffer that no two threads share goes on the stack, and then outside every loop.
// CHECK-LABEL: @lifetimes
// CHECK-NEXT:  %small = memref.alloca() : memref<4xf32>
// CHECK-NEXT:  %result = memref.alloc() : memref<4xf32>
// CHECK-NEXT:  affine.for
// CHECK-NEXT:    %large = memref.alloc() : memref<4096xf32>
// CHECK-NEXT:    %open = memref.alloc(%n) : memref<?xf32>
// CHECK-NEXT:    affine.parallel
// CHECK-NEXT:      %private = memref.alloc() : memref<4xf32>
// CHECK-NEXT:      memref.dealloc %private
// CHECK-NEXT:    }
// CHECK-NEXT:    memref.dealloc %large
// CHECK-NEXT:    memref.dealloc %open
// CHECK-NEXT:  }
// CHECK-NEXT:  %square = memref.expand_shape %result
// CHECK-NEXT:  return %square
func.func @lifetimes(%n: index) -> memref<2x2xf32> {
  %result = irc_affine.alloc : memref<4xf32>
  irc_affine.for %i = 0 to 8 {
    %small = irc_affine.alloc : memref<4xf32, "cache">
    %large = irc_affine.alloc : memref<4096xf32>
    %open = irc_affine.alloc(%n) : memref<?xf32>
    irc_affine.for %j = 0 to 8 parallel {
      %private = irc_affine.alloc : memref<4xf32>
    }
  }
  %square = irc_affine.view %result : memref<4xf32> to memref<2x2xf32>
  return %square : memref<2x2xf32>
}

// CHECK:       memref.global "private" constant @constant_1 : memref<3xi32> = dense<[1, 2, 3]>
// CHECK-LABEL: func.func @constant(%x: tensor<3xi32>) -> tensor<3xi32>
// CHECK-DAG:   bufferization.to_buffer %x read_only
// CHECK-DAG:   memref.get_global @constant_1
// CHECK-NOT:   dense
// CHECK:       %[[Y:.*]] = bufferization.to_tensor %{{.*}} restrict
// CHECK-NEXT:  return %[[Y]]
func.func @constant(%x: tensor<3xi32>) -> tensor<3xi32> {
  %w = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %y = irc_tensor.compute "add" [%i: 3] -> tensor<3xi32> {
    %0 = irc_tensor.read %x[%i] : tensor<3xi32>
    %1 = irc_tensor.read %w[%i] : tensor<3xi32>
    %2 = arith.addi %0, %1 : i32
    irc_tensor.yield %2 : i32
  }
  return %y : tensor<3xi32>
}

// A foreign op keeps the type that it was given, and may hand the buffer on.
// CHECK-LABEL: @foreign_user
// CHECK-NEXT:  %a = memref.alloc() : memref<4xf32>
// CHECK-NEXT:  %[[CAST:.*]] = "memref.memory_space_cast"(%a)
// CHECK-NEXT:  "other.wrap"(%[[CAST]])
// CHECK-NEXT:  return
func.func @foreign_user() -> !other.handle {
  %a = irc_affine.alloc : memref<4xf32, "cache">
  %handle = "other.wrap"(%a) : (memref<4xf32, "cache">) -> !other.handle
  return %handle : !other.handle
}
