#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<(d0, d1) -> (d1)>
#map3 = affine_map<(d0, d1) -> (0, d1)>
#map4 = affine_map<(d0, d1) -> (d0, 0)>
#map5 = affine_map<(d0, d1) -> ()>
#map6 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map7 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map8 = affine_map<(d0, d1, d2) -> (d2)>
#map9 = affine_map<(d0, d1, d2, d3) -> (d0, d2, d3)>
#map10 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map11 = affine_map<(d0, d1, d2) -> (0, d1, d2)>
#map12 = affine_map<(d0, d1, d2) -> (d0, 0, d2)>
#map13 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map14 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
module {
  func.func @main(%arg0: tensor<3x5x8xf32>, %arg1: tensor<3x5xi64>) -> (tensor<3x5x8xf32>, tensor<3x5x5xf32>) {
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c2_i64 = arith.constant 2 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense<0.000000e+00> : tensor<5x5xf32>
    %cst_2 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_3 = arith.constant dense<0.000000e+00> : tensor<3x5xf32>
    %cst_4 = arith.constant dense<true> : tensor<5x5xi1>
    %cst_5 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_8_8_torch.float32> : tensor<8x8xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_24_torch.float32> : tensor<24xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_24_8_torch.float32> : tensor<24x8xf32>
    %cst_9 = arith.constant 5.000000e-01 : f32
    %cst_10 = arith.constant 2.000000e+00 : f32
    %0 = tensor.empty() : tensor<3x5xi1>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<3x5xi64>) outs(%0 : tensor<3x5xi1>) {
    ^bb0(%in: i64, %out: i1):
      %59 = arith.cmpi sgt, %in, %c2_i64 : i64
      linalg.yield %59 : i1
    } -> tensor<3x5xi1>
    %2 = tensor.empty() : tensor<5xi64>
    %3 = linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel"]} outs(%2 : tensor<5xi64>) {
    ^bb0(%out: i64):
      %59 = linalg.index 0 : index
      %60 = arith.index_cast %59 : index to i64
      linalg.yield %60 : i64
    } -> tensor<5xi64>
    %4 = tensor.empty() : tensor<5xi1>
    %5 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel"]} ins(%3 : tensor<5xi64>) outs(%4 : tensor<5xi1>) {
    ^bb0(%in: i64, %out: i1):
      %59 = arith.cmpi sgt, %in, %c0_i64 : i64
      linalg.yield %59 : i1
    } -> tensor<5xi1>
    %6 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%1, %5 : tensor<3x5xi1>, tensor<5xi1>) outs(%0 : tensor<3x5xi1>) {
    ^bb0(%in: i1, %in_38: i1, %out: i1):
      %59 = arith.andi %in, %in_38 : i1
      linalg.yield %59 : i1
    } -> tensor<3x5xi1>
    %expanded = tensor.expand_shape %3 [[0, 1]] output_shape [1, 5] : tensor<5xi64> into tensor<1x5xi64>
    %expanded_11 = tensor.expand_shape %3 [[0, 1]] output_shape [5, 1] : tensor<5xi64> into tensor<5x1xi64>
    %7 = tensor.empty() : tensor<5x5xi64>
    %8 = linalg.generic {indexing_maps = [#map3, #map4, #map], iterator_types = ["parallel", "parallel"]} ins(%expanded, %expanded_11 : tensor<1x5xi64>, tensor<5x1xi64>) outs(%7 : tensor<5x5xi64>) {
    ^bb0(%in: i64, %in_38: i64, %out: i64):
      %59 = arith.subi %in, %in_38 : i64
      linalg.yield %59 : i64
    } -> tensor<5x5xi64>
    %9 = tensor.empty() : tensor<5x5xi1>
    %10 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%8 : tensor<5x5xi64>) outs(%9 : tensor<5x5xi1>) {
    ^bb0(%in: i64, %out: i1):
      %59 = arith.cmpi sge, %in, %c1_i64 : i64
      linalg.yield %59 : i1
    } -> tensor<5x5xi1>
    %11 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%10, %cst_4 : tensor<5x5xi1>, tensor<5x5xi1>) outs(%9 : tensor<5x5xi1>) {
    ^bb0(%in: i1, %in_38: i1, %out: i1):
      %59 = arith.andi %in, %in_38 : i1
      linalg.yield %59 : i1
    } -> tensor<5x5xi1>
    %12 = tensor.empty() : tensor<3x5xf32>
    %13 = linalg.generic {indexing_maps = [#map, #map5, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%6, %cst_2, %cst_3 : tensor<3x5xi1>, tensor<f32>, tensor<3x5xf32>) outs(%12 : tensor<3x5xf32>) {
    ^bb0(%in: i1, %in_38: f32, %in_39: f32, %out: f32):
      %59 = arith.select %in, %in_38, %in_39 : f32
      linalg.yield %59 : f32
    } -> tensor<3x5xf32>
    %14 = tensor.empty() : tensor<5x5xf32>
    %15 = linalg.generic {indexing_maps = [#map, #map5, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%11, %cst_2, %cst_1 : tensor<5x5xi1>, tensor<f32>, tensor<5x5xf32>) outs(%14 : tensor<5x5xf32>) {
    ^bb0(%in: i1, %in_38: f32, %in_39: f32, %out: f32):
      %59 = arith.select %in, %in_38, %in_39 : f32
      linalg.yield %59 : f32
    } -> tensor<5x5xf32>
    %16 = tensor.empty() : tensor<5x3x8xf32>
    %transposed = linalg.transpose ins(%arg0 : tensor<3x5x8xf32>) outs(%16 : tensor<5x3x8xf32>) permutation = [1, 0, 2] 
    %17 = tensor.empty() : tensor<8x24xf32>
    %transposed_12 = linalg.transpose ins(%cst_8 : tensor<24x8xf32>) outs(%17 : tensor<8x24xf32>) permutation = [1, 0] 
    %18 = tensor.empty() : tensor<5x8x24xf32>
    %19 = linalg.generic {indexing_maps = [#map6, #map7], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_12 : tensor<8x24xf32>) outs(%18 : tensor<5x8x24xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x8x24xf32>
    %20 = tensor.empty() : tensor<5x3x24xf32>
    %21 = linalg.fill ins(%cst : f32) outs(%20 : tensor<5x3x24xf32>) -> tensor<5x3x24xf32>
    %22 = linalg.batch_matmul ins(%transposed, %19 : tensor<5x3x8xf32>, tensor<5x8x24xf32>) outs(%21 : tensor<5x3x24xf32>) -> tensor<5x3x24xf32>
    %23 = linalg.generic {indexing_maps = [#map7, #map8, #map7], iterator_types = ["parallel", "parallel", "parallel"]} ins(%22, %cst_7 : tensor<5x3x24xf32>, tensor<24xf32>) outs(%20 : tensor<5x3x24xf32>) {
    ^bb0(%in: f32, %in_38: f32, %out: f32):
      %59 = arith.addf %in, %in_38 : f32
      linalg.yield %59 : f32
    } -> tensor<5x3x24xf32>
    %expanded_13 = tensor.expand_shape %23 [[0, 1], [2], [3, 4]] output_shape [1, 5, 3, 3, 8] : tensor<5x3x24xf32> into tensor<1x5x3x3x8xf32>
    %24 = tensor.empty() : tensor<3x5x3x1x8xf32>
    %transposed_14 = linalg.transpose ins(%expanded_13 : tensor<1x5x3x3x8xf32>) outs(%24 : tensor<3x5x3x1x8xf32>) permutation = [3, 1, 2, 0, 4] 
    %collapsed = tensor.collapse_shape %transposed_14 [[0], [1], [2, 3], [4]] : tensor<3x5x3x1x8xf32> into tensor<3x5x3x8xf32>
    %extracted_slice = tensor.extract_slice %collapsed[0, 0, 0, 0] [1, 5, 3, 8] [1, 1, 1, 1] : tensor<3x5x3x8xf32> to tensor<1x5x3x8xf32>
    %extracted_slice_15 = tensor.extract_slice %collapsed[1, 0, 0, 0] [1, 5, 3, 8] [1, 1, 1, 1] : tensor<3x5x3x8xf32> to tensor<1x5x3x8xf32>
    %extracted_slice_16 = tensor.extract_slice %collapsed[2, 0, 0, 0] [1, 5, 3, 8] [1, 1, 1, 1] : tensor<3x5x3x8xf32> to tensor<1x5x3x8xf32>
    %collapsed_17 = tensor.collapse_shape %extracted_slice [[0, 1], [2, 3]] : tensor<1x5x3x8xf32> into tensor<5x24xf32>
    %expanded_18 = tensor.expand_shape %collapsed_17 [[0], [1, 2]] output_shape [5, 6, 4] : tensor<5x24xf32> into tensor<5x6x4xf32>
    %25 = tensor.empty() : tensor<6x5x4xf32>
    %transposed_19 = linalg.transpose ins(%expanded_18 : tensor<5x6x4xf32>) outs(%25 : tensor<6x5x4xf32>) permutation = [1, 0, 2] 
    %collapsed_20 = tensor.collapse_shape %extracted_slice_15 [[0, 1], [2, 3]] : tensor<1x5x3x8xf32> into tensor<5x24xf32>
    %expanded_21 = tensor.expand_shape %collapsed_20 [[0], [1, 2]] output_shape [5, 6, 4] : tensor<5x24xf32> into tensor<5x6x4xf32>
    %collapsed_22 = tensor.collapse_shape %extracted_slice_16 [[0, 1], [2, 3]] : tensor<1x5x3x8xf32> into tensor<5x24xf32>
    %expanded_23 = tensor.expand_shape %collapsed_22 [[0], [1, 2]] output_shape [5, 6, 4] : tensor<5x24xf32> into tensor<5x6x4xf32>
    %transposed_24 = linalg.transpose ins(%expanded_23 : tensor<5x6x4xf32>) outs(%25 : tensor<6x5x4xf32>) permutation = [1, 0, 2] 
    %expanded_25 = tensor.expand_shape %13 [[0], [1, 2, 3]] output_shape [3, 1, 1, 5] : tensor<3x5xf32> into tensor<3x1x1x5xf32>
    %26 = tensor.empty() : tensor<3x2x1x5xf32>
    %collapsed_26 = tensor.collapse_shape %expanded_25 [[0, 1], [2], [3]] : tensor<3x1x1x5xf32> into tensor<3x1x5xf32>
    %27 = linalg.generic {indexing_maps = [#map9, #map10], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%collapsed_26 : tensor<3x1x5xf32>) outs(%26 : tensor<3x2x1x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<3x2x1x5xf32>
    %collapsed_27 = tensor.collapse_shape %27 [[0, 1], [2], [3]] : tensor<3x2x1x5xf32> into tensor<6x1x5xf32>
    %expanded_28 = tensor.expand_shape %15 [[0, 1], [2]] output_shape [1, 5, 5] : tensor<5x5xf32> into tensor<1x5x5xf32>
    %28 = tensor.empty() : tensor<6x5x5xf32>
    %29 = linalg.generic {indexing_maps = [#map11, #map12, #map7], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_28, %collapsed_27 : tensor<1x5x5xf32>, tensor<6x1x5xf32>) outs(%28 : tensor<6x5x5xf32>) {
    ^bb0(%in: f32, %in_38: f32, %out: f32):
      %59 = arith.addf %in, %in_38 : f32
      linalg.yield %59 : f32
    } -> tensor<6x5x5xf32>
    %30 = linalg.generic {indexing_maps = [#map7, #map7], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_19 : tensor<6x5x4xf32>) outs(%25 : tensor<6x5x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = arith.mulf %in, %cst_9 : f32
      linalg.yield %59 : f32
    } -> tensor<6x5x4xf32>
    %31 = tensor.empty() : tensor<6x4x5xf32>
    %transposed_29 = linalg.transpose ins(%expanded_21 : tensor<5x6x4xf32>) outs(%31 : tensor<6x4x5xf32>) permutation = [1, 2, 0] 
    %32 = linalg.fill ins(%cst : f32) outs(%28 : tensor<6x5x5xf32>) -> tensor<6x5x5xf32>
    %33 = linalg.batch_matmul ins(%30, %transposed_29 : tensor<6x5x4xf32>, tensor<6x4x5xf32>) outs(%32 : tensor<6x5x5xf32>) -> tensor<6x5x5xf32>
    %34 = linalg.generic {indexing_maps = [#map7, #map7, #map7], iterator_types = ["parallel", "parallel", "parallel"]} ins(%29, %33 : tensor<6x5x5xf32>, tensor<6x5x5xf32>) outs(%28 : tensor<6x5x5xf32>) {
    ^bb0(%in: f32, %in_38: f32, %out: f32):
      %59 = arith.addf %in, %in_38 : f32
      linalg.yield %59 : f32
    } -> tensor<6x5x5xf32>
    %35 = tensor.empty() : tensor<6x5xi64>
    %36 = linalg.fill ins(%c0_i64 : i64) outs(%35 : tensor<6x5xi64>) -> tensor<6x5xi64>
    %37 = tensor.empty() : tensor<6x5xf32>
    %38 = linalg.fill ins(%cst_0 : f32) outs(%37 : tensor<6x5xf32>) -> tensor<6x5xf32>
    %39:2 = linalg.generic {indexing_maps = [#map7, #map13, #map13], iterator_types = ["parallel", "parallel", "reduction"]} ins(%34 : tensor<6x5x5xf32>) outs(%38, %36 : tensor<6x5xf32>, tensor<6x5xi64>) {
    ^bb0(%in: f32, %out: f32, %out_38: i64):
      %59 = linalg.index 2 : index
      %60 = arith.index_cast %59 : index to i64
      %61 = arith.maximumf %in, %out : f32
      %62 = arith.cmpf ogt, %in, %out : f32
      %63 = arith.select %62, %60, %out_38 : i64
      linalg.yield %61, %63 : f32, i64
    } -> (tensor<6x5xf32>, tensor<6x5xi64>)
    %expanded_30 = tensor.expand_shape %39#0 [[0], [1, 2]] output_shape [6, 5, 1] : tensor<6x5xf32> into tensor<6x5x1xf32>
    %40 = linalg.generic {indexing_maps = [#map7, #map14, #map7], iterator_types = ["parallel", "parallel", "parallel"]} ins(%34, %expanded_30 : tensor<6x5x5xf32>, tensor<6x5x1xf32>) outs(%28 : tensor<6x5x5xf32>) {
    ^bb0(%in: f32, %in_38: f32, %out: f32):
      %59 = arith.subf %in, %in_38 : f32
      linalg.yield %59 : f32
    } -> tensor<6x5x5xf32>
    %41 = linalg.generic {indexing_maps = [#map7, #map7], iterator_types = ["parallel", "parallel", "parallel"]} ins(%40 : tensor<6x5x5xf32>) outs(%28 : tensor<6x5x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = math.exp %in : f32
      linalg.yield %59 : f32
    } -> tensor<6x5x5xf32>
    %42 = tensor.empty() : tensor<6x5x1xf32>
    %43 = linalg.fill ins(%cst : f32) outs(%42 : tensor<6x5x1xf32>) -> tensor<6x5x1xf32>
    %44 = linalg.generic {indexing_maps = [#map7, #map14], iterator_types = ["parallel", "parallel", "reduction"]} ins(%41 : tensor<6x5x5xf32>) outs(%43 : tensor<6x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = arith.addf %in, %out : f32
      linalg.yield %59 : f32
    } -> tensor<6x5x1xf32>
    %45 = linalg.generic {indexing_maps = [#map7, #map14, #map7], iterator_types = ["parallel", "parallel", "parallel"]} ins(%41, %44 : tensor<6x5x5xf32>, tensor<6x5x1xf32>) outs(%28 : tensor<6x5x5xf32>) {
    ^bb0(%in: f32, %in_38: f32, %out: f32):
      %59 = arith.divf %in, %in_38 : f32
      linalg.yield %59 : f32
    } -> tensor<6x5x5xf32>
    %46 = linalg.fill ins(%cst : f32) outs(%25 : tensor<6x5x4xf32>) -> tensor<6x5x4xf32>
    %47 = linalg.batch_matmul ins(%45, %transposed_24 : tensor<6x5x5xf32>, tensor<6x5x4xf32>) outs(%46 : tensor<6x5x4xf32>) -> tensor<6x5x4xf32>
    %48 = tensor.empty() : tensor<5x6x4xf32>
    %transposed_31 = linalg.transpose ins(%47 : tensor<6x5x4xf32>) outs(%48 : tensor<5x6x4xf32>) permutation = [1, 0, 2] 
    %collapsed_32 = tensor.collapse_shape %transposed_31 [[0, 1, 2]] : tensor<5x6x4xf32> into tensor<120xf32>
    %expanded_33 = tensor.expand_shape %collapsed_32 [[0, 1]] output_shape [15, 8] : tensor<120xf32> into tensor<15x8xf32>
    %49 = tensor.empty() : tensor<8x8xf32>
    %transposed_34 = linalg.transpose ins(%cst_6 : tensor<8x8xf32>) outs(%49 : tensor<8x8xf32>) permutation = [1, 0] 
    %50 = tensor.empty() : tensor<15x8xf32>
    %51 = linalg.fill ins(%cst : f32) outs(%50 : tensor<15x8xf32>) -> tensor<15x8xf32>
    %52 = linalg.matmul ins(%expanded_33, %transposed_34 : tensor<15x8xf32>, tensor<8x8xf32>) outs(%51 : tensor<15x8xf32>) -> tensor<15x8xf32>
    %53 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%52, %cst_5 : tensor<15x8xf32>, tensor<8xf32>) outs(%50 : tensor<15x8xf32>) {
    ^bb0(%in: f32, %in_38: f32, %out: f32):
      %59 = arith.addf %in, %in_38 : f32
      linalg.yield %59 : f32
    } -> tensor<15x8xf32>
    %expanded_35 = tensor.expand_shape %53 [[0, 1], [2]] output_shape [5, 3, 8] : tensor<15x8xf32> into tensor<5x3x8xf32>
    %expanded_36 = tensor.expand_shape %45 [[0, 1], [2], [3]] output_shape [3, 2, 5, 5] : tensor<6x5x5xf32> into tensor<3x2x5x5xf32>
    %54 = tensor.empty() : tensor<3x5x5xf32>
    %55 = linalg.fill ins(%cst : f32) outs(%54 : tensor<3x5x5xf32>) -> tensor<3x5x5xf32>
    %56 = linalg.generic {indexing_maps = [#map10, #map9], iterator_types = ["parallel", "reduction", "parallel", "parallel"]} ins(%expanded_36 : tensor<3x2x5x5xf32>) outs(%55 : tensor<3x5x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = arith.addf %in, %out : f32
      linalg.yield %59 : f32
    } -> tensor<3x5x5xf32>
    %57 = linalg.generic {indexing_maps = [#map7, #map7], iterator_types = ["parallel", "parallel", "parallel"]} ins(%56 : tensor<3x5x5xf32>) outs(%54 : tensor<3x5x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = arith.divf %in, %cst_10 : f32
      linalg.yield %59 : f32
    } -> tensor<3x5x5xf32>
    %58 = tensor.empty() : tensor<3x5x8xf32>
    %transposed_37 = linalg.transpose ins(%expanded_35 : tensor<5x3x8xf32>) outs(%58 : tensor<3x5x8xf32>) permutation = [1, 0, 2] 
    return %transposed_37, %57 : tensor<3x5x8xf32>, tensor<3x5x5xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_8_torch.float32: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_8_torch.float32: "0x04000000946935BE7DC89A3ED82FC1BC6E7D8E3DE96A0CBEE687A8BD5A1549BE5A7859BE082784BEC6182A3E6083513E4F0B143E73EDB2BE2856C63C7B49AABE9EA610BE3F662C3C52B6483E588A0EBEF0F6523E7145023E01C0CE3B4D56B33E1FECB2BD62D59D3D793C19BE11842E3CDF10E53D54E2B3BEA31C7F3E14D3293E6EEC0FBE4ED365BE499426BE8708143E1D37B2BEC61028BE257A7ABE954FA03E13AD463E034FB3BE643998BE501531BE18FF8D3E516D853EEDF2433E27E6C83DD3868CBE6E1076BD07EA9D3E448C58BED2BECCBD3429713E057EB9BD684B4EBE29276BBE2D1953BEEE2CA7BE207023BD85B618BC736B653E4B2336BE0E33CCBD2E107EBE",
      torch_tensor_24_torch.float32: "0x04000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_24_8_torch.float32: "0x040000000881C13D1129A83E77DBA23D419951BD0BC8803D014D13BE3A75A63E2DD62A3E4608893E1700183E5C6E133E741F503D5A0A4FBE19F44FBC0AF42D3E0DF386BEA5E5DB3E7130AC3E375287BE495C9EBE4188D83DC91CA4BEA85F383E43C98E3E249F3F3E9EE3F63C8F1C65BE8657C6BE3A5B013EA252A23EFC472DBCDE8AACBC520032BE0451073DB2AC29BE6A22B3BEC7C1053DEF111FBE96276ABEDA21BCBE21DC06BE1D0B313DEAB8B0BE5626913DBF7F08BE0542383E59203C3E2EDCB1BDFF8ED3BEC7BEC9BDA80EB7BE7F701A3DF55BD1BE072FB1BEBDA3803E90B45EBEE184E13D3125B93E4F43AEBEA2D3C8BEC101ABBE85AF4F3EDD81C93EBE3FBF3D565FA4BE4B6D73BE33F938BE5527D5BE8B20303E0D99A53E64D1B73E6524CABEA564253E163FA9BDEC29D2BE45EE893EFC9C6F3EBAA9CFBC3627D13C7B6B8EBE562D853E60B10ABE75CABABA3338B83EAB9E83BED00BD33E86435F3E763988BE578794BEB464BCBE4205883ED48F763CD10F81BD95A9A83EF6F1AEBD31F0293EE2B99E3DD9E813BD897870BE61EF93BEC540CABE772FAD3E7348C93EA967DA3E3CA9563E751FC9BDA14285BED56EDBBED01F2BBEB18698BE534EF4BD67389CBEB8EE9EBE5F682EBCFC189BBE2DCA423D2B4668BC79F4B73E2C7E743EDAB23E3E1A2D94BE1556B73D8FC77ABEAAB7833E903CCC3EB16EAEBE7F1EBF3E54BE88BE496438BE584D7BBE1A670F3EFD38C2BED12D88BEDE578D3D152159BECD91B13E84E81EBDDAC02B3E0E2C3C3E57878EBE06DBB83E1D72903E0C26203EF1B6CABE8BC9D63E600193BECC41B83EE5C8CC3E1741DDBB6D98413EB655A5BED683963E821F053D3243BA3D6F097CBD25EF9A3EAA7FB0BE7A07953DA608383E7694853E171E70BE3641213DBEE0033E2A8C5DBE4B6656BE070E563D590854BE7169DD3E4AC9D83DE62114BED94CD23D70823EBE9AE606BDF6EFEF3D2D5B303E79CE923DE07ED0B8A11B3ABE69EAC4BEC0AEA63E4A68D2BDFF00D6BE7349A33E267CB23E6F25D3BDF836DA3B8ECC96BEEB188D3E70A8B7BEBADFA53E17C6163E3291BC3E"
    }
  }
#-}
