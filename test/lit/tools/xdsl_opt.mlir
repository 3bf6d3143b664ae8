// RUN: xdsl-opt %s -p 'irc-import,irc-lower-to-loops,irc-tile{sizes=4,4}' -o %t.mlir
// RUN: xdsl-opt %t.mlir | filecheck %s
// RUN: irc-run %t.mlir --check | filecheck %s --check-prefix=RESULT
// RUN: xdsl-opt %s -p irc-cpu | xdsl-opt | irc-run - --check | filecheck %s --check-prefix=RESULT

func.func @main(%a: tensor<9x5xf32>, %b: tensor<5x10xf32>, %c: tensor<9x10xf32>) -> tensor<9x10xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<9x5xf32>, tensor<5x10xf32>) outs(%c : tensor<9x10xf32>) -> tensor<9x10xf32>
  return %0 : tensor<9x10xf32>
}

// CHECK: "irc_affine.stage"() <{stage = "matmul"
// CHECK: loop_name = "i_o"
// CHECK: loop_name = "j_o"
// CHECK: loop_name = "i_i"
// CHECK: loop_name = "j_i"
// RESULT: check: out0 matches
