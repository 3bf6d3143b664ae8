#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>
#map3 = affine_map<(d0, d1, d2, d3) -> ()>
#map4 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, 0)>
module {
  func.func @main(%arg0: tensor<3x4x7x7xf32>) -> tensor<3x4x7x7xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant dense<6.000000e+00> : tensor<f32>
    %cst_2 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_3 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_4_12_1_1_torch.float32> : tensor<4x12x1x1xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_12_torch.float32_10> : tensor<12xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_12_3_1_1_torch.float32> : tensor<12x3x1x1xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_3_torch.float32> : tensor<3xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_3_12_1_1_torch.float32> : tensor<3x12x1x1xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_12_torch.float32_9> : tensor<12xf32>
    %cst_10 = arith.constant dense_resource<torch_tensor_12_torch.float32_8> : tensor<12xf32>
    %cst_11 = arith.constant dense_resource<torch_tensor_12_torch.float32_7> : tensor<12xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_12_torch.float32_6> : tensor<12xf32>
    %cst_13 = arith.constant dense_resource<torch_tensor_12_torch.float32_5> : tensor<12xf32>
    %cst_14 = arith.constant dense_resource<torch_tensor_12_1_5_5_torch.float32> : tensor<12x1x5x5xf32>
    %cst_15 = arith.constant dense_resource<torch_tensor_12_torch.float32_4> : tensor<12xf32>
    %cst_16 = arith.constant dense_resource<torch_tensor_12_torch.float32_3> : tensor<12xf32>
    %cst_17 = arith.constant 1.000000e-05 : f64
    %cst_18 = arith.constant dense_resource<torch_tensor_12_torch.float32_2> : tensor<12xf32>
    %cst_19 = arith.constant dense_resource<torch_tensor_12_torch.float32_1> : tensor<12xf32>
    %cst_20 = arith.constant dense_resource<torch_tensor_12_4_1_1_torch.float32> : tensor<12x4x1x1xf32>
    %cst_21 = arith.constant dense_resource<torch_tensor_12_torch.float32> : tensor<12xf32>
    %cst_22 = arith.constant 3.000000e+00 : f32
    %cst_23 = arith.constant 6.000000e+00 : f32
    %cst_24 = arith.constant 4.900000e+01 : f32
    %0 = tensor.empty() : tensor<3x12x7x7xf32>
    %broadcasted = linalg.broadcast ins(%cst_21 : tensor<12xf32>) outs(%0 : tensor<3x12x7x7xf32>) dimensions = [0, 2, 3] 
    %1 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%arg0, %cst_20 : tensor<3x4x7x7xf32>, tensor<12x4x1x1xf32>) outs(%broadcasted : tensor<3x12x7x7xf32>) -> tensor<3x12x7x7xf32>
    %2 = tensor.empty() : tensor<12xf32>
    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_18 : tensor<12xf32>) outs(%2 : tensor<12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.truncf %cst_17 : f64 to f32
      %42 = arith.addf %in, %41 : f32
      linalg.yield %42 : f32
    } -> tensor<12xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%3 : tensor<12xf32>) outs(%2 : tensor<12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = math.sqrt %in : f32
      linalg.yield %41 : f32
    } -> tensor<12xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%4 : tensor<12xf32>) outs(%2 : tensor<12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.cmpf one, %in, %cst : f32
      cf.assert %41, "unimplemented: tensor with zero element"
      %42 = arith.divf %cst_0, %in : f32
      linalg.yield %42 : f32
    } -> tensor<12xf32>
    %expanded = tensor.expand_shape %cst_19 [[0, 1, 2]] output_shape [12, 1, 1] : tensor<12xf32> into tensor<12x1x1xf32>
    %expanded_25 = tensor.expand_shape %5 [[0, 1, 2]] output_shape [12, 1, 1] : tensor<12xf32> into tensor<12x1x1xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%1, %expanded : tensor<3x12x7x7xf32>, tensor<12x1x1xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %41 = arith.subf %in, %in_36 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x7x7xf32>
    %7 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%6, %expanded_25 : tensor<3x12x7x7xf32>, tensor<12x1x1xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %41 = arith.mulf %in, %in_36 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x7x7xf32>
    %expanded_26 = tensor.expand_shape %cst_16 [[0, 1, 2]] output_shape [12, 1, 1] : tensor<12xf32> into tensor<12x1x1xf32>
    %8 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%7, %expanded_26 : tensor<3x12x7x7xf32>, tensor<12x1x1xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %41 = arith.mulf %in, %in_36 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x7x7xf32>
    %expanded_27 = tensor.expand_shape %cst_15 [[0, 1, 2]] output_shape [12, 1, 1] : tensor<12xf32> into tensor<12x1x1xf32>
    %9 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8, %expanded_27 : tensor<3x12x7x7xf32>, tensor<12x1x1xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %41 = arith.addf %in, %in_36 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x7x7xf32>
    %10 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%9 : tensor<3x12x7x7xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.addf %in, %cst_22 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x7x7xf32>
    %11 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%10 : tensor<3x12x7x7xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.cmpf ult, %in, %cst : f32
      %42 = arith.select %41, %cst, %in : f32
      linalg.yield %42 : f32
    } -> tensor<3x12x7x7xf32>
    %12 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%11 : tensor<3x12x7x7xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.cmpf ugt, %in, %cst_23 : f32
      %42 = arith.select %41, %cst_23, %in : f32
      linalg.yield %42 : f32
    } -> tensor<3x12x7x7xf32>
    %13 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%9, %12 : tensor<3x12x7x7xf32>, tensor<3x12x7x7xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %41 = arith.mulf %in, %in_36 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x7x7xf32>
    %14 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%13 : tensor<3x12x7x7xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.divf %in, %cst_23 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x7x7xf32>
    %padded = tensor.pad %14 low[0, 0, 2, 2] high[0, 0, 2, 2] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<3x12x7x7xf32> to tensor<3x12x11x11xf32>
    %broadcasted_28 = linalg.broadcast ins(%cst_13 : tensor<12xf32>) outs(%0 : tensor<3x12x7x7xf32>) dimensions = [0, 2, 3] 
    %collapsed = tensor.collapse_shape %cst_14 [[0, 1], [2], [3]] : tensor<12x1x5x5xf32> into tensor<12x5x5xf32>
    %15 = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded, %collapsed : tensor<3x12x11x11xf32>, tensor<12x5x5xf32>) outs(%broadcasted_28 : tensor<3x12x7x7xf32>) -> tensor<3x12x7x7xf32>
    %16 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_11 : tensor<12xf32>) outs(%2 : tensor<12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.truncf %cst_17 : f64 to f32
      %42 = arith.addf %in, %41 : f32
      linalg.yield %42 : f32
    } -> tensor<12xf32>
    %17 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%16 : tensor<12xf32>) outs(%2 : tensor<12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = math.sqrt %in : f32
      linalg.yield %41 : f32
    } -> tensor<12xf32>
    %18 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%17 : tensor<12xf32>) outs(%2 : tensor<12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.cmpf one, %in, %cst : f32
      cf.assert %41, "unimplemented: tensor with zero element"
      %42 = arith.divf %cst_0, %in : f32
      linalg.yield %42 : f32
    } -> tensor<12xf32>
    %expanded_29 = tensor.expand_shape %cst_12 [[0, 1, 2]] output_shape [12, 1, 1] : tensor<12xf32> into tensor<12x1x1xf32>
    %expanded_30 = tensor.expand_shape %18 [[0, 1, 2]] output_shape [12, 1, 1] : tensor<12xf32> into tensor<12x1x1xf32>
    %19 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%15, %expanded_29 : tensor<3x12x7x7xf32>, tensor<12x1x1xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %41 = arith.subf %in, %in_36 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x7x7xf32>
    %20 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%19, %expanded_30 : tensor<3x12x7x7xf32>, tensor<12x1x1xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %41 = arith.mulf %in, %in_36 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x7x7xf32>
    %expanded_31 = tensor.expand_shape %cst_10 [[0, 1, 2]] output_shape [12, 1, 1] : tensor<12xf32> into tensor<12x1x1xf32>
    %21 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%20, %expanded_31 : tensor<3x12x7x7xf32>, tensor<12x1x1xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %41 = arith.mulf %in, %in_36 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x7x7xf32>
    %expanded_32 = tensor.expand_shape %cst_9 [[0, 1, 2]] output_shape [12, 1, 1] : tensor<12xf32> into tensor<12x1x1xf32>
    %22 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%21, %expanded_32 : tensor<3x12x7x7xf32>, tensor<12x1x1xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %41 = arith.addf %in, %in_36 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x7x7xf32>
    %23 = linalg.generic {indexing_maps = [#map1, #map3, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%22, %cst_2 : tensor<3x12x7x7xf32>, tensor<f32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %41 = arith.cmpf ogt, %in, %in_36 : f32
      %42 = arith.select %41, %in, %in_36 : f32
      linalg.yield %42 : f32
    } -> tensor<3x12x7x7xf32>
    %24 = linalg.generic {indexing_maps = [#map3, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_1, %23 : tensor<f32>, tensor<3x12x7x7xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %41 = arith.cmpf olt, %in, %in_36 : f32
      %42 = arith.select %41, %in, %in_36 : f32
      linalg.yield %42 : f32
    } -> tensor<3x12x7x7xf32>
    %25 = tensor.empty() : tensor<3x12x1x1xf32>
    %26 = linalg.fill ins(%cst : f32) outs(%25 : tensor<3x12x1x1xf32>) -> tensor<3x12x1x1xf32>
    %27 = linalg.generic {indexing_maps = [#map1, #map4], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%24 : tensor<3x12x7x7xf32>) outs(%26 : tensor<3x12x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.addf %in, %out : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x1x1xf32>
    %28 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%27 : tensor<3x12x1x1xf32>) outs(%25 : tensor<3x12x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.divf %in, %cst_24 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x1x1xf32>
    %29 = tensor.empty() : tensor<3x3x1x1xf32>
    %broadcasted_33 = linalg.broadcast ins(%cst_7 : tensor<3xf32>) outs(%29 : tensor<3x3x1x1xf32>) dimensions = [0, 2, 3] 
    %30 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%28, %cst_8 : tensor<3x12x1x1xf32>, tensor<3x12x1x1xf32>) outs(%broadcasted_33 : tensor<3x3x1x1xf32>) -> tensor<3x3x1x1xf32>
    %31 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%30 : tensor<3x3x1x1xf32>) outs(%29 : tensor<3x3x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.cmpf ugt, %in, %cst : f32
      %42 = arith.select %41, %in, %cst : f32
      linalg.yield %42 : f32
    } -> tensor<3x3x1x1xf32>
    %broadcasted_34 = linalg.broadcast ins(%cst_5 : tensor<12xf32>) outs(%25 : tensor<3x12x1x1xf32>) dimensions = [0, 2, 3] 
    %32 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%31, %cst_6 : tensor<3x3x1x1xf32>, tensor<12x3x1x1xf32>) outs(%broadcasted_34 : tensor<3x12x1x1xf32>) -> tensor<3x12x1x1xf32>
    %33 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%32 : tensor<3x12x1x1xf32>) outs(%25 : tensor<3x12x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.addf %in, %cst_22 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x1x1xf32>
    %34 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%33 : tensor<3x12x1x1xf32>) outs(%25 : tensor<3x12x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.cmpf ult, %in, %cst : f32
      %42 = arith.select %41, %cst, %in : f32
      linalg.yield %42 : f32
    } -> tensor<3x12x1x1xf32>
    %35 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%34 : tensor<3x12x1x1xf32>) outs(%25 : tensor<3x12x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.cmpf ugt, %in, %cst_23 : f32
      %42 = arith.select %41, %cst_23, %in : f32
      linalg.yield %42 : f32
    } -> tensor<3x12x1x1xf32>
    %36 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%35 : tensor<3x12x1x1xf32>) outs(%25 : tensor<3x12x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %41 = arith.divf %in, %cst_23 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x1x1xf32>
    %37 = linalg.generic {indexing_maps = [#map1, #map4, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%24, %36 : tensor<3x12x7x7xf32>, tensor<3x12x1x1xf32>) outs(%0 : tensor<3x12x7x7xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %41 = arith.mulf %in, %in_36 : f32
      linalg.yield %41 : f32
    } -> tensor<3x12x7x7xf32>
    %38 = tensor.empty() : tensor<3x4x7x7xf32>
    %broadcasted_35 = linalg.broadcast ins(%cst_3 : tensor<4xf32>) outs(%38 : tensor<3x4x7x7xf32>) dimensions = [0, 2, 3] 
    %39 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%37, %cst_4 : tensor<3x12x7x7xf32>, tensor<4x12x1x1xf32>) outs(%broadcasted_35 : tensor<3x4x7x7xf32>) -> tensor<3x4x7x7xf32>
    %40 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %39 : tensor<3x4x7x7xf32>, tensor<3x4x7x7xf32>) outs(%38 : tensor<3x4x7x7xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %41 = arith.addf %in, %in_36 : f32
      linalg.yield %41 : f32
    } -> tensor<3x4x7x7xf32>
    return %40 : tensor<3x4x7x7xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_4_torch.float32: "0x04000000027C84BCD1C0E2BDD1E5343E61B483BE",
      torch_tensor_4_12_1_1_torch.float32: "0x040000006F6991BE948E0D3EB41B483EC1DF5D3E7B07C13C07892E3E1794C93D803C463EAFCF263EDA5081BE614DF93C738DC9BD43260DBE3CE94E3E6D3B29BD0AAE373DDC1E3A3E29FA463E58C11D3EB86F4EBDE8BF83BE29E38DBE6DD5B93DA48260BB07C43ABE8319013E7828863E34F82A3E26CD26BD0EC61F3D0C8E3CBECD850B3ED21365BE11154C3E3F0407BEF67AEABDCC9977BE4CF78EBD69BFE4BCB24008BEC46C523EDBA5293EC47182BE328EECBC7DC5C63D41998E3E735D8DBDD17A353E",
      torch_tensor_12_torch.float32_10: "0x040000006E3B4ABD27C3A53EAF46EBBEF1C3053F23F5C63E530C023ADAD271BE8415F13D8EA9C3BE6702C03E3E559CBEE7EDE13D",
      torch_tensor_12_3_1_1_torch.float32: "0x0400000033ACC23EAA7507BF518A053F2EBFDBBEB02FE8BD582E993E29793BBEF8B7033FFD6782BE7D4E9EBD453BC1BE992389BE4E3B103FFF4FDE3EA01F2E3D1E71423DFBD8FABE402ADF3E0447B1BDB49676BE6F3FEBBE1D0AF33EE12B8C3EE90CB23EF3DD743D7196C8BEBB2D723EE15D883DDF64463E273713BEEE7F8BBE90ABF23EAC2E463E5AF26FBE342D533D878300BE",
      torch_tensor_3_torch.float32: "0x04000000CF9E343E1A5D88BEDD2DFD3D",
      torch_tensor_3_12_1_1_torch.float32: "0x0400000078FBF8B8D3F744BD73E3F33DBF8A67BE4852A6BD9F61733DCD9AFA3D18E6B23C4A37A03D61BF933E16CDCCBD8A77493E17A17E3E6DBF82BE6E028F3DC071273EF87038BD9B24233EB1DF203CB009613E37ACCB3B7B403DBE187E603ED0D3AF3D827D7B3E5BC3923DADF71C3EE34F383E491A473D746F89BD8B35743D031C4EBE8C94213CBB05BEBDB983953CE70B6ABE",
      torch_tensor_12_torch.float32_9: "0x040000006FE49B3FCEF0373F0615A03F92A8B73FC9CA653F9D7E8B3FB0F5493F3685A43FEB005A3F8CDBB63F5E25BB3FE6C2903F",
      torch_tensor_12_torch.float32_8: "0x040000009C91AE3F888B303FFE149A3FDE0C843F3B18663F587E843FAC98203FF68A3E3F2D55593F5587933F31864D3F054F243F",
      torch_tensor_12_torch.float32_7: "0x040000006A4CAE3F8B7C273F1B75483F98945B3F3592933F3878613FCF0A473F2013513F3EA68A3F2D8D6E3FB84A803F671B4A3F",
      torch_tensor_12_torch.float32_6: "0x040000002A17A73F917F863FE2A8BF3FE2D3313FE23B343F8A2F413F646CBF3FC5C55E3F93594D3FDC13B93F6137993F5AC7963F",
      torch_tensor_12_torch.float32_5: "0x04000000735E6F3DDD2FBDBDEAE4FC3D4AA341BE4DDC99BDED00F1BD5D27F3BD9D32F8BD2DFB40BEA7960C3D2D0D22BD9D712CBE",
      torch_tensor_12_1_5_5_torch.float32: "0x0400000033E052BCE760703D9068FBBD9A08923C9DA2F33D007DEFBDFA556E3D67D8DFBB7A36E13DE715083EA056593D9A05C63B524C30BE8015A33D1DB8F93DF0C694BDCA5A4BBE75F6253E0D4A40BD33E6233DB34866BD609B023EBABC473E6760003E475A82BD93850F3E5DDBC73D8DD89F3C63F624BE23E1AFBD5BA04ABE25FA083E63714A3E0399EE3D0AE0823D609C413D3726453E9AA8CFBD5D8389BDB0E237BE803DA2BC1AC6603C733F603DE3790EBE3398BDBC62C128BEAB9726BE1A8ED53C7FEA47BE93225A3D57A93CBE50810EBE13FB29BDD36F43BE3267253EDFCD273E2AF2D5BD279B2B3D878AD13DED28823D2779DBBC6F2B41BE05EB143E22A133BE33B717BDCD434B3C03E686BD2AD095BDAA0031BE9A8C343C4008BABC8F8B323E57D986BD024B1E3EB31F1B3CA706B8BD2DD242BD73EDB9BC67C4073B20F706BDD31D733DF7A7283EC7C3003DC35C943DB3EFFC3D8094303D4AD0BC3D20DBD63D0DB23F3E58E93ABE5D298C3D007A14BCD31E13BD03EB9DBD7340F63D35593B3E9D2227BE774CDD3D43380D3EC02C0F3D67661A3B52991D3E004EC23B13544CBD4DF971BCFD69833DED134D3D33CB30BC0A4C813DA7A05C3D6BE625BE27204C3D839CFA3D0DE5BB3C408C95BC1BE21C3E0FEE32BED7F4BABDAA22B9BD38F5303E471646BE277EA23C356346BECD81D7BB5AAC983DDA923FBD7DCE463E67E6263A90D3D0BD603E533DAA04D53D3353D0B978332F3E089F01BE7AC4AE3DE395E83DDA71CB3D9AD999B82DDA693DFDAA20BECDB720BEB3AC4BBC8058CDBCBB11183EF5B5143E3ADD0A3E3D9CBBBD8DC620BE281A40BE1A3D943DAA8A38BE7F714CBEF300CFBDD7E92CBE1A6BA1BD5FEE00BE9723D2BD57B5423E27601ABDB7E3293E6768913B1AB0D2BCE0D86FBD886512BED08B24BED8CE0D3EC0717CBD03AD47BE77F33B3E0022733BC20A09BED8FB20BEEDFC2BBE779433BEF053393E52350D3E4001863CB88B2EBE604356BD576340BE0A288D3D808359BDE74D2FBDFA997FBDA30AC03D50B6DD3D2074333D272BCDBCCDE9A1BC000865BBD88118BE72D6473E40A7B0BDDD4EEE3DF39EE5BD33FBAF3AA0378C3D1A0B3CBE2AE2BB3D5AC31CBEF3A1E43C607222BDD0CAEA3D9B0B473EA09E383DCD21BBBB27EFCABDB3B6983D5326C5BD3731A93D2D88B1BD32EB0A3EC7161D3E1A29FB3D9A4B033B0DF3BD3DD59E3ABE5816263E93D654BD8752953DE0B80ABDD08989BDB359C0BDC719043EB3D7DEBD537610BD6D9FCE3D0D21A53C90512CBEE0A54BBEF022C7BDF2E33C3E3B9E11BEBABEE13D5B99123E33C7A9BDD3E1B4BD2F5713BE738FFF3CF30AE5BCE7331F3C1AABB13D67F7AB3D433A81BDE70D613C1A99423D67808B3B27EE233DBDECA5BD82DE273E1A0DA8BC27A0D1BC83CF37BEF87314BE67DCCB3B5A62FDBC4AF0CDBDC767D63DCDAD92BC2D0D903D037F2C3EF74FBCBD0098C9BDAD9D24BDCDBD8ABCDADDCCBD4DAD44BD9AE6BCBB0ABBB73D2F793D3EFDA7173E6766AD3C4D7E4EBC20D7513DB3C305BCB304D7BC6DD98C3D15A026BE602B2EBE675E543A474C78BDD098CABD37A83EBEF32F093E808F02BC6311DCBD20D9A6BDC75E573D328714BEB374523CCDA221BB13898B3D907CA23DE5CF05BE8DDCB03DEFA51A3E67F5523C2AACD03DC7119BBD93B7223D",
      torch_tensor_12_torch.float32_4: "0x040000006E07273F08C0BA3F8CFC8E3F9A4F263F6589663FD0398D3F9573723F99D68B3F2381893F13B82B3F84FE893F36F8B23F",
      torch_tensor_12_torch.float32_3: "0x04000000059D5B3FF309413FA6478A3F9C1E133F56E06C3FCB6DBD3FF976243F9EED573FE8B8383FA5D1703F76AA753FE61B4A3F",
      torch_tensor_12_torch.float32_2: "0x0400000034EE2C3F5A13033FA8EC053F8B92AE3F86A74E3FD87DA43F6061AA3FC6C9563FF0053E3FF844303F8348A13FB6FDB83F",
      torch_tensor_12_torch.float32_1: "0x04000000BEC6923F27684B3F1AAAAC3FF810BB3FC3C47E3FFBBA8F3FD7D47C3FF2F3673FA144863F9CCFB73F82A1A53F6A47863F",
      torch_tensor_12_4_1_1_torch.float32: "0x0400000034025FBE9A949DBE9052CB3D2EDED83E5A87A9BE32AE883E708C6ABD1473233EB2B2C73EB4040B3E2285D4BEA0261ABE983DCB3D8AF5D7BE603DAA3DCC7689BE408CCBBDD429373EAA08CEBE0E5BA4BE8086693EC431FDBE1C2DB03E7265C5BE00E803BCE835D23D04084A3E14E49EBE78CD893DF0755C3EDA92DB3E14A7C0BE548D7EBE6827153E207E83BC78C1ACBE6C76D7BE564FE3BEB222B3BE58FE59BE2AC4B1BE4493E0BE60DD1F3D0022963EBC6671BEA0CB4C3D00FAC9BB6C536F3E",
      torch_tensor_12_torch.float32: "0x04000000AA89B1BEC076C23CFAF2EE3E5EC3B63ED4B9FDBE08279ABD00BA983B780F29BE3C30A8BEAC21B2BE881AAA3E18C225BE"
    }
  }
#-}
