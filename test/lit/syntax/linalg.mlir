// RUN: irc-opt %s | filecheck %s
// RUN: irc-opt %s --mlir-print-op-generic | irc-opt | filecheck %s

!A = tensor<4x4xf32>
!V = tensor<4xf32>
!Q = tensor<4x4xi8>
!P = tensor<2x2x2x3xf32>
#ki = affine_map<(i, j, k) -> (k, i)>
#kj = affine_map<(i, j, k) -> (k, j)>
#ij = affine_map<(i, j, k) -> (i, j)>
#trait = {
  doc = "row sums",
  indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
  iterator_types = ["parallel", "reduction"]
}

// CHECK-LABEL: @named
func.func @named(%a: !A, %q: !Q, %f: f32, %m: memref<4x4xf32>, %x: tensor<1x9x2xf32>, %w: tensor<3xf32>, %y: tensor<1x3x2xf32>) {
  // CHECK: linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %0 = linalg.matmul ins(%a, %a : !A, !A) outs(%a : !A) -> !A
  // CHECK: linalg.matmul indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d0)>, {{.*}}] {cast = #linalg.type_fn<cast_unsigned>} ins
  %1 = linalg.matmul indexing_maps = [#ki, #kj, #ij] {cast = #linalg.type_fn<cast_unsigned>} ins(%q, %q : !Q, !Q) outs(%a : !A) -> !A
  %2 = linalg.contract indexing_maps = [#ki, #kj, #ij] ins(%a, %a : !A, !A) outs(%a : !A) -> !A
  // CHECK: linalg.elementwise kind=#linalg.elementwise_kind<reciprocal> ins
  %3 = linalg.elementwise kind=#linalg.elementwise_kind<reciprocal> ins(%a : !A) outs(%a : !A) -> !A
  // CHECK: linalg.fill ins(%f : f32) outs(%m : memref<4x4xf32>)
  linalg.fill ins(%f : f32) outs(%m : memref<4x4xf32>)
  // CHECK: linalg.pooling_nwc_max {dilations = dense<2> : vector<1xi64>, strides = dense<2> : tensor<1xi64>} ins
  %4 = linalg.pooling_nwc_max {dilations = dense<2> : vector<1xi64>, strides = dense<2> : tensor<1xi64>}
    ins(%x, %w : tensor<1x9x2xf32>, tensor<3xf32>) outs(%y : tensor<1x3x2xf32>) -> tensor<1x3x2xf32>
  return
}

// CHECK-LABEL: @bodies
func.func @bodies(%a: !A, %v: !V) {
  // CHECK: iterator_types = ["parallel", "reduction"]} ins(%a : tensor<4x4xf32>) outs(%v : tensor<4xf32>) attrs = {tag} {
  %0 = linalg.generic #trait ins(%a : !A) outs(%v : !V) attrs = {tag} {
  ^bb0(%in: f32, %out: f32):
    // CHECK: linalg.index 1 : index
    %j = linalg.index 1 : index
    %sum = arith.addf %in, %out : f32
    linalg.yield %sum : f32
  } -> !V
  // CHECK: linalg.map ins
  // CHECK-NEXT: arith.subf {{.*}} fastmath<fast> : f32
  %1 = linalg.map { arith.subf {fastmath = #arith.fastmath<fast>} } ins(%a, %a : !A, !A) outs(%a : !A)
  // CHECK: dimensions = [1] ([[IN:%.*]]: f32, [[SUM:%.*]]: f32) {
  // CHECK-NEXT: arith.subf [[SUM]], [[IN]]
  %2 = linalg.reduce { arith.subf } ins(%a : !A) outs(%v : !V) dimensions = [1]
  %3:2 = linalg.reduce ins(%a, %a : !A, !A) outs(%v, %v : !V, !V) dimensions = [0]
    (%x: f32, %y: f32, %p: f32, %q: f32) {
      linalg.yield %y, %x : f32, f32
    }
  return
}

// CHECK-LABEL: @moves
func.func @moves(%a: !A, %v: !V, %p: !P, %f: f32) {
  // CHECK: permutation = [1, 0] {tag}
  %0 = linalg.transpose ins(%a : !A) outs(%a : !A) permutation = [1, 0] {tag}
  %1 = linalg.broadcast ins(%v : !V) outs(%a : !A) dimensions = [0]
  // CHECK: linalg.softmax dimension(1) ins
  %2 = linalg.softmax dimension(1) ins(%a : !A) outs(%a : !A) -> !A
  // CHECK: linalg.pack %a padding_value(%f : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %p
  %3 = linalg.pack %a padding_value(%f : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %p : !A -> !P
  // CHECK: linalg.unpack %p inner_dims_pos
  %4 = linalg.unpack %p inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %a : !P -> !A
  // A named op's custom syntax has no room for a body of its own.
  // CHECK: "linalg.copy"(%v, %v)
  %5 = "linalg.copy"(%v, %v) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%in: f32, %out: f32):
    %negated = arith.negf %in : f32
    linalg.yield %negated : f32
  }) : (!V, !V) -> !V
  return
}
