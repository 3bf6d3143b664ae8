#map = affine_map<(d0, d1) -> (d0, d1)>
module {
  func.func @main(%arg0: tensor<?x6xf32>) -> (tensor<?x2xf32>, tensor<?x2xi64>) {
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x6xf32>
    %0 = tensor.empty(%dim) : tensor<?x6xi64>
    %1 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel"]} outs(%0 : tensor<?x6xi64>) {
    ^bb0(%out: i64):
      %3 = linalg.index 1 : index
      %4 = arith.index_cast %3 : index to i64
      linalg.yield %4 : i64
    } -> tensor<?x6xi64>
    %2:2 = tm_tensor.sort dimension(1) outs(%arg0, %1 : tensor<?x6xf32>, tensor<?x6xi64>) {
    ^bb0(%arg1: f32, %arg2: f32, %arg3: i64, %arg4: i64):
      %3 = arith.cmpf oge, %arg1, %arg2 : f32
      tm_tensor.yield %3 : i1
    } -> tensor<?x6xf32>, tensor<?x6xi64>
    %dim_0 = tensor.dim %2#0, %c0 : tensor<?x6xf32>
    %extracted_slice = tensor.extract_slice %2#0[0, 0] [%dim_0, 2] [1, 1] : tensor<?x6xf32> to tensor<?x2xf32>
    %dim_1 = tensor.dim %2#1, %c0 : tensor<?x6xi64>
    %extracted_slice_2 = tensor.extract_slice %2#1[0, 0] [%dim_1, 2] [1, 1] : tensor<?x6xi64> to tensor<?x2xi64>
    return %extracted_slice, %extracted_slice_2 : tensor<?x2xf32>, tensor<?x2xi64>
  }
}
