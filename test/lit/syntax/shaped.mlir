// RUN: irc-opt %s | filecheck %s
// RUN: irc-opt %s --mlir-print-op-generic | irc-opt | filecheck %s

!A = tensor<4x4xf32>
!V = tensor<4xf32>
!M = memref<4x4xf32>

// CHECK: memref.global "private" constant @table : memref<2xf32> = dense<[1.0, 2.0]> {alignment = 64 : i64}
memref.global "private" constant @table : memref<2xf32> = dense<[1.0, 2.0]> {alignment = 64}
// CHECK: memref.global @scratch : memref<2xf32> = uninitialized
memref.global @scratch : memref<2xf32> = uninitialized
memref.global @outside : memref<i32>

// CHECK-LABEL: @tensors
func.func @tensors(%a: !A, %v: !V, %f: f32, %i: index, %shape: tensor<1xindex>) {
  // CHECK: tensor.empty(%i) : tensor<?xf32>
  %0 = tensor.empty(%i) : tensor<?xf32>
  // CHECK: tensor.pad %a nofold low[0, %i] high[1, 0] {
  %1 = tensor.pad %a nofold low[0, %i] high[1, 0] {
  ^bb0(%y: index, %x: index):
    tensor.yield %f : f32
  } : !A to tensor<5x?xf32>
  %2 = tensor.extract %a[%i, %i] : !A
  %3 = tensor.insert %f into %v[%i] : !V
  // CHECK: tensor.extract_slice %a[0, %i] [4, 1] [1, 1] : tensor<4x4xf32> to tensor<4xf32>
  %4 = tensor.extract_slice %a[0, %i] [4, 1] [1, 1] : !A to !V
  %5 = tensor.insert_slice %v into %a[%i, 0] [1, 4] [1, 1] : !V into !A
  // CHECK: tensor.collapse_shape %a {{\[\[}}0, 1]] : tensor<4x4xf32> into tensor<16xf32>
  %6 = tensor.collapse_shape %a [[0, 1]] : !A into tensor<16xf32>
  %7 = tensor.expand_shape %0 [[0, 1]] output_shape [%i, 2] : tensor<?xf32> into tensor<?x2xf32>
  %8 = tensor.reshape %a(%shape) : (!A, tensor<1xindex>) -> tensor<16xf32>
  // CHECK: tensor.concat dim(0) %v, %v : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  %9 = tensor.concat dim(0) %v, %v : (!V, !V) -> tensor<8xf32>
  %10 = tensor.cast %v : !V to tensor<*xf32>
  %11 = tensor.dim %0, %i : tensor<?xf32>
  %12 = tensor.splat %f[%i] : tensor<?xf32>
  %13 = tensor.from_elements %f, %2 : tensor<2x1xf32>
  %14 = tensor.generate %i {
  ^bb0(%x: index):
    tensor.yield %x : index
  } : tensor<?xindex>
  return
}

// CHECK-LABEL: @memrefs
func.func @memrefs(%m: !M, %a: !A, %i: index) {
  // CHECK: memref.alloc(%i) {alignment = 64 : i64} : memref<?xf32>
  %0 = memref.alloc(%i) {alignment = 64} : memref<?xf32>
  %1 = memref.alloca() : memref<f32>
  %2 = memref.load %1[] : memref<f32>
  // CHECK: memref.store %2, %m[%i, %i] {nontemporal = true} : memref<4x4xf32>
  memref.store %2, %m[%i, %i] {nontemporal = true} : !M
  memref.copy %m, %m : !M to !M
  %3 = memref.dim %0, %i : memref<?xf32>
  %4 = memref.cast %m : !M to memref<?x4xf32>
  // CHECK: memref.subview %m[1, 0] [2, 2] [1, 2] : memref<4x4xf32> to memref<2x2xf32, strided<[4, 2], offset: 4>>
  %5 = memref.subview %m[1, 0] [2, 2] [1, 2] : !M to memref<2x2xf32, strided<[4, 2], offset: 4>>
  %6 = memref.collapse_shape %m [[0, 1]] : !M into memref<16xf32>
  %7 = memref.expand_shape %6 [[0, 1]] output_shape [2, 8] : memref<16xf32> into memref<2x8xf32>
  %8 = memref.get_global @table : memref<2xf32>
  // CHECK: bufferization.to_tensor %m restrict writable : memref<4x4xf32> to tensor<4x4xf32>
  %9 = bufferization.to_tensor %m restrict writable : !M to !A
  %10 = bufferization.to_buffer %a read_only : !A to !M
  memref.dealloc %0 : memref<?xf32>
  return
}

func.func @scopes_and_views(%x: memref<5x19xf32>) -> (f32, f32) {
  %aligned = memref.assume_alignment %x, 16 : memref<5x19xf32>
  %turned = memref.transpose %aligned (i, j) -> (j, i) {note} : memref<5x19xf32> to memref<19x5xf32, strided<[1, 19]>>
  memref.alloca_scope {
    %cell = memref.alloca() : memref<f32>
  }
  %0 = memref.alloca_scope -> (f32) {
    %poison = llvm.mlir.poison : f32
    memref.alloca_scope.return %poison : f32
  }
  scf.execute_region no_inline {
    scf.yield
  }
  %1 = scf.execute_region -> f32 {
    scf.yield %0 : f32
  } {note}
  return %0, %1 : f32, f32
}
