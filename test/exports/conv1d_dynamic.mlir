#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d1, 0)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
module {
  func.func @main(%arg0: tensor<?x4x17xf32>) -> tensor<?x6x5xf32> {
    %c0 = arith.constant 0 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant 0xFF800000 : f32
    %cst_2 = arith.constant dense_resource<torch_tensor_6_torch.float32_4> : tensor<6xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_6_torch.float32_3> : tensor<6xf32>
    %cst_4 = arith.constant 1.000000e-05 : f64
    %cst_5 = arith.constant dense_resource<torch_tensor_6_torch.float32_2> : tensor<6xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_6_torch.float32_1> : tensor<6xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_6_4_3_torch.float32> : tensor<6x4x3xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_6_torch.float32> : tensor<6xf32>
    %cst_9 = arith.constant 2.000000e+00 : f32
    %dim = tensor.dim %arg0, %c0 : tensor<?x4x17xf32>
    %padded = tensor.pad %arg0 low[0, 0, 1] high[0, 0, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index):
      tensor.yield %cst : f32
    } : tensor<?x4x17xf32> to tensor<?x4x19xf32>
    %0 = tensor.empty(%dim) : tensor<?x6x9xf32>
    %broadcasted = linalg.broadcast ins(%cst_8 : tensor<6xf32>) outs(%0 : tensor<?x6x9xf32>) dimensions = [0, 2] 
    %1 = linalg.conv_1d_ncw_fcw {dilations = dense<1> : vector<1xi64>, strides = dense<2> : vector<1xi64>} ins(%padded, %cst_7 : tensor<?x4x19xf32>, tensor<6x4x3xf32>) outs(%broadcasted : tensor<?x6x9xf32>) -> tensor<?x6x9xf32>
    %2 = tensor.empty() : tensor<6xf32>
    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_5 : tensor<6xf32>) outs(%2 : tensor<6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %18 = arith.truncf %cst_4 : f64 to f32
      %19 = arith.addf %in, %18 : f32
      linalg.yield %19 : f32
    } -> tensor<6xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%3 : tensor<6xf32>) outs(%2 : tensor<6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %18 = math.sqrt %in : f32
      linalg.yield %18 : f32
    } -> tensor<6xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%4 : tensor<6xf32>) outs(%2 : tensor<6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %18 = arith.cmpf one, %in, %cst : f32
      cf.assert %18, "unimplemented: tensor with zero element"
      %19 = arith.divf %cst_0, %in : f32
      linalg.yield %19 : f32
    } -> tensor<6xf32>
    %expanded = tensor.expand_shape %cst_6 [[0, 1]] output_shape [6, 1] : tensor<6xf32> into tensor<6x1xf32>
    %expanded_10 = tensor.expand_shape %5 [[0, 1]] output_shape [6, 1] : tensor<6xf32> into tensor<6x1xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1, %expanded : tensor<?x6x9xf32>, tensor<6x1xf32>) outs(%0 : tensor<?x6x9xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %18 = arith.subf %in, %in_15 : f32
      linalg.yield %18 : f32
    } -> tensor<?x6x9xf32>
    %7 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6, %expanded_10 : tensor<?x6x9xf32>, tensor<6x1xf32>) outs(%0 : tensor<?x6x9xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %18 = arith.mulf %in, %in_15 : f32
      linalg.yield %18 : f32
    } -> tensor<?x6x9xf32>
    %expanded_11 = tensor.expand_shape %cst_3 [[0, 1]] output_shape [6, 1] : tensor<6xf32> into tensor<6x1xf32>
    %8 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%7, %expanded_11 : tensor<?x6x9xf32>, tensor<6x1xf32>) outs(%0 : tensor<?x6x9xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %18 = arith.mulf %in, %in_15 : f32
      linalg.yield %18 : f32
    } -> tensor<?x6x9xf32>
    %expanded_12 = tensor.expand_shape %cst_2 [[0, 1]] output_shape [6, 1] : tensor<6xf32> into tensor<6x1xf32>
    %9 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%8, %expanded_12 : tensor<?x6x9xf32>, tensor<6x1xf32>) outs(%0 : tensor<?x6x9xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %18 = arith.addf %in, %in_15 : f32
      linalg.yield %18 : f32
    } -> tensor<?x6x9xf32>
    %expanded_13 = tensor.expand_shape %9 [[0], [1], [2, 3]] output_shape [%dim, 6, 1, 9] : tensor<?x6x9xf32> into tensor<?x6x1x9xf32>
    %10 = tensor.empty(%dim) : tensor<?x6x1x4xf32>
    %11 = linalg.fill ins(%cst_1 : f32) outs(%10 : tensor<?x6x1x4xf32>) -> tensor<?x6x1x4xf32>
    %12 = tensor.empty() : tensor<1x2xf32>
    %13 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<[1, 2]> : vector<2xi64>} ins(%expanded_13, %12 : tensor<?x6x1x9xf32>, tensor<1x2xf32>) outs(%11 : tensor<?x6x1x4xf32>) -> tensor<?x6x1x4xf32>
    %padded_14 = tensor.pad %13 low[0, 0, 0, 1] high[0, 0, 0, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<?x6x1x4xf32> to tensor<?x6x1x6xf32>
    %14 = tensor.empty(%dim) : tensor<?x6x1x5xf32>
    %15 = linalg.fill ins(%cst : f32) outs(%14 : tensor<?x6x1x5xf32>) -> tensor<?x6x1x5xf32>
    %16 = linalg.pooling_nchw_sum {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded_14, %12 : tensor<?x6x1x6xf32>, tensor<1x2xf32>) outs(%15 : tensor<?x6x1x5xf32>) -> tensor<?x6x1x5xf32>
    %17 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%16 : tensor<?x6x1x5xf32>) outs(%14 : tensor<?x6x1x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %18 = arith.divf %in, %cst_9 : f32
      linalg.yield %18 : f32
    } -> tensor<?x6x1x5xf32>
    %collapsed = tensor.collapse_shape %17 [[0], [1, 2], [3]] : tensor<?x6x1x5xf32> into tensor<?x6x5xf32>
    return %collapsed : tensor<?x6x5xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_6_torch.float32_4: "0x0400000056BB613FD908023F42588B3F24978A3FDAE2323FF656A13F",
      torch_tensor_6_torch.float32_3: "0x0400000020E9B13F09EE143FAE002B3FA3CDAD3F87BC8C3FC726373F",
      torch_tensor_6_torch.float32_2: "0x04000000E690923F51CA593F24BDA43F14180D3F68A08A3F3214B23F",
      torch_tensor_6_torch.float32_1: "0x04000000EC3BB73F3107413F75894A3FAAB7463F8502BC3F2302273F",
      torch_tensor_6_4_3_torch.float32: "0x04000000153671BE96892BBE8E101A3E2A0317BE2376763CFC344EBE0B64953CE5070FBEFD08843D401DE93D61C3623D8E7968BE1FA25D3ED6D1783E8F8684BE8D1B723E98C77EBE81F30A3E48A98BBC5500BDBCAAEE0FBE12CC683ED3173F3D8C6FA4BC694B27BC0841563E9874923E496628BEE31783BE56FB47BE977F20BE6F8071BE145CD5BD18B7E4BD014207BB849BA83DA7E13D3E610A43BEB2CC53BE2CC200BE2DDA59BEC1BF7E3C2E2A60BEFF1D5ABC83CF21BDEAE864BE3C7505BE0A36013E077DA9BD357382BECF7D703EE452B8BD39820E3D51B76D3EB630133E89EE6EBE378D823E06CDA4BD9CCF963D5A99033E1C5CCE3DD10B4A3E756605BE74AF5B3E72E83B3E9EA081BE1F6CDCBD5B757F3E8A675BBEC9BC85BEF98F363EE253D03D",
      torch_tensor_6_torch.float32: "0x0400000067A4013D76B86B3EA4E3683C101E903E9A2A44BED00C7EBE"
    }
  }
#-}
