// The program that docs/scheduling.md schedules. No size is a multiple of its tile.

func.func @main(%a: tensor<100x70xf32>, %b: tensor<70x90xf32>) -> tensor<100x90xf32> {
  %zeros = arith.constant dense<0.0> : tensor<100x90xf32>
  %c = linalg.matmul ins(%a, %b : tensor<100x70xf32>, tensor<70x90xf32>)
                     outs(%zeros : tensor<100x90xf32>) -> tensor<100x90xf32>
  return %c : tensor<100x90xf32>
}
