#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, 0, 0)>
module {
  func.func @main(%arg0: tensor<3x7x9xf32>) -> tensor<3x3x3xf32> {
    %extracted_slice = tensor.extract_slice %arg0[0, 1, 0] [3, 3, 9] [1, 2, 1] : tensor<3x7x9xf32> to tensor<3x3x9xf32>
    %extracted_slice_0 = tensor.extract_slice %extracted_slice[0, 0, 0] [3, 3, 3] [1, 1, 3] : tensor<3x3x9xf32> to tensor<3x3x3xf32>
    %extracted_slice_1 = tensor.extract_slice %arg0[0, 6, 0] [3, 1, 9] [1, 1, 1] : tensor<3x7x9xf32> to tensor<3x1x9xf32>
    %extracted_slice_2 = tensor.extract_slice %extracted_slice_1[0, 0, 2] [3, 1, 1] [1, 1, 1] : tensor<3x1x9xf32> to tensor<3x1x1xf32>
    %0 = tensor.empty() : tensor<3x3x3xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_0, %extracted_slice_2 : tensor<3x3x3xf32>, tensor<3x1x1xf32>) outs(%0 : tensor<3x3x3xf32>) {
    ^bb0(%in: f32, %in_3: f32, %out: f32):
      %2 = arith.addf %in, %in_3 : f32
      linalg.yield %2 : f32
    } -> tensor<3x3x3xf32>
    return %1 : tensor<3x3x3xf32>
  }
}
