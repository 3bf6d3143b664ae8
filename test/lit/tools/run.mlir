// RUN: irc-run %s --check --benchmark --threads=1 | filecheck %s

func.func @main(%a: tensor<16x16xf32>, %c: tensor<16x16xf32>) -> tensor<16x16xf32> {
  %0 = linalg.matmul ins(%a, %a : tensor<16x16xf32>, tensor<16x16xf32>) outs(%c : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %0 : tensor<16x16xf32>
}

// CHECK: compiled 'main' for cpu ({{.+}}, 1 thread) in
// CHECK-NEXT: out0: float32[16, 16], min -{{.+}}, mean {{.+}}, max
// CHECK-NEXT: check: out0 matches the reference
// CHECK-NEXT: speed: {{.+}} a call, {{.+}} GFLOP/s, {{[0-9]+}}% of the measured peak
