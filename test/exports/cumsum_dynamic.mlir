#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<?x4x5xf32>) -> (tensor<?x4x5xf32>, tensor<?x4x5xi64>) {
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x4x5xf32>
    %0 = tensor.empty(%dim) : tensor<?x4x5xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<?x4x5xf32>) -> tensor<?x4x5xf32>
    %2 = tensor.empty(%dim) : tensor<?x5xf32>
    %3 = linalg.fill ins(%cst : f32) outs(%2 : tensor<?x5xf32>) -> tensor<?x5xf32>
    %4:2 = tm_tensor.scan dimension(1) inclusive(true) ins(%arg0 : tensor<?x4x5xf32>) outs(%1, %3 : tensor<?x4x5xf32>, tensor<?x5xf32>) {
    ^bb0(%arg1: f32, %arg2: f32):
      %14 = arith.addf %arg1, %arg2 : f32
      tm_tensor.yield %14 : f32
    } -> tensor<?x4x5xf32>, tensor<?x5xf32>
    %5 = tensor.empty(%dim) : tensor<?x4x5xi1>
    %6 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<?x4x5xf32>) outs(%5 : tensor<?x4x5xi1>) {
    ^bb0(%in: f32, %out: i1):
      %14 = arith.cmpf ogt, %in, %cst : f32
      linalg.yield %14 : i1
    } -> tensor<?x4x5xi1>
    %7 = tensor.empty(%dim) : tensor<?x4x5xi64>
    %8 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6 : tensor<?x4x5xi1>) outs(%7 : tensor<?x4x5xi64>) {
    ^bb0(%in: i1, %out: i64):
      %14 = arith.extui %in : i1 to i64
      linalg.yield %14 : i64
    } -> tensor<?x4x5xi64>
    %dim_0 = tensor.dim %8, %c0 : tensor<?x4x5xi64>
    %9 = tensor.empty(%dim_0) : tensor<?x4x5xi64>
    %10 = linalg.fill ins(%c0_i64 : i64) outs(%9 : tensor<?x4x5xi64>) -> tensor<?x4x5xi64>
    %11 = tensor.empty(%dim_0) : tensor<?x4xi64>
    %12 = linalg.fill ins(%c0_i64 : i64) outs(%11 : tensor<?x4xi64>) -> tensor<?x4xi64>
    %13:2 = tm_tensor.scan dimension(2) inclusive(true) ins(%8 : tensor<?x4x5xi64>) outs(%10, %12 : tensor<?x4x5xi64>, tensor<?x4xi64>) {
    ^bb0(%arg1: i64, %arg2: i64):
      %14 = arith.addi %arg1, %arg2 : i64
      tm_tensor.yield %14 : i64
    } -> tensor<?x4x5xi64>, tensor<?x4xi64>
    return %4#0, %13#0 : tensor<?x4x5xf32>, tensor<?x4x5xi64>
  }
}
