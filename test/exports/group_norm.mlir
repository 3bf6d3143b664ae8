#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, 0)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>
#map3 = affine_map<(d0, d1, d2, d3) -> (0, d1, d2, d3)>
#map4 = affine_map<(d0, d1) -> (d0, d1)>
#map5 = affine_map<(d0, d1, d2, d3) -> (0, d1, 0, 0)>
module {
  func.func @main(%arg0: tensor<3x4x3x5xf32>) -> tensor<3x4x3x5xf32> {
    %c1_i64 = arith.constant 1 : i64
    %c3_i64 = arith.constant 3 : i64
    %c2_i64 = arith.constant 2 : i64
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f32
    %c0_i64 = arith.constant 0 : i64
    %cst_1 = arith.constant 1.000000e+00 : f32
    %cst_2 = arith.constant dense_resource<torch_tensor_4_torch.float32_1> : tensor<4xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %cst_4 = arith.constant 1.000000e-05 : f64
    %cst_5 = arith.constant 3.000000e+01 : f64
    %cst_6 = arith.constant 3.000000e+01 : f32
    %cst_7 = arith.constant 1.500000e+01 : f64
    %cst_8 = arith.constant 1.500000e+01 : f32
    %cst_9 = arith.constant dense_resource<torch_tensor_3_4_torch.int64> : tensor<3x4xi64>
    %cst_10 = arith.constant dense_resource<torch_tensor_3_4_torch.int64_1> : tensor<3x4xi64>
    %cst_11 = arith.constant dense_resource<torch_tensor_3_4_torch.int64_2> : tensor<3x4xi64>
    %cst_12 = arith.constant dense_resource<torch_tensor_3_4_torch.int64_3> : tensor<3x4xi64>
    %cst_13 = arith.constant dense_resource<torch_tensor_3_4_torch.int64_4> : tensor<3x4xi64>
    %cst_14 = arith.constant dense_resource<torch_tensor_3_4_torch.int64_5> : tensor<3x4xi64>
    %cst_15 = arith.constant dense_resource<torch_tensor_3_4_torch.int64_6> : tensor<3x4xi64>
    %cst_16 = arith.constant dense_resource<torch_tensor_3_4_torch.int64_7> : tensor<3x4xi64>
    %collapsed = tensor.collapse_shape %arg0 [[0], [1], [2, 3]] : tensor<3x4x3x5xf32> into tensor<3x4x15xf32>
    %expanded = tensor.expand_shape %collapsed [[0], [1, 2], [3]] output_shape [3, 2, 2, 15] : tensor<3x4x15xf32> into tensor<3x2x2x15xf32>
    %0 = tensor.empty() : tensor<3x2x2x15xf64>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded : tensor<3x2x2x15xf32>) outs(%0 : tensor<3x2x2x15xf64>) {
    ^bb0(%in: f32, %out: f64):
      %50 = arith.extf %in : f32 to f64
      linalg.yield %50 : f64
    } -> tensor<3x2x2x15xf64>
    %2 = tensor.empty() : tensor<3x2x1x1xf64>
    %3 = linalg.fill ins(%cst : f64) outs(%2 : tensor<3x2x1x1xf64>) -> tensor<3x2x1x1xf64>
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%1 : tensor<3x2x2x15xf64>) outs(%3 : tensor<3x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %50 = arith.addf %in, %out : f64
      linalg.yield %50 : f64
    } -> tensor<3x2x1x1xf64>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%4 : tensor<3x2x1x1xf64>) outs(%2 : tensor<3x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %50 = arith.divf %in, %cst_5 : f64
      linalg.yield %50 : f64
    } -> tensor<3x2x1x1xf64>
    %6 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%1, %5 : tensor<3x2x2x15xf64>, tensor<3x2x1x1xf64>) outs(%0 : tensor<3x2x2x15xf64>) {
    ^bb0(%in: f64, %in_25: f64, %out: f64):
      %50 = arith.subf %in, %in_25 : f64
      linalg.yield %50 : f64
    } -> tensor<3x2x2x15xf64>
    %7 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%6, %6 : tensor<3x2x2x15xf64>, tensor<3x2x2x15xf64>) outs(%0 : tensor<3x2x2x15xf64>) {
    ^bb0(%in: f64, %in_25: f64, %out: f64):
      %50 = arith.mulf %in, %in_25 : f64
      linalg.yield %50 : f64
    } -> tensor<3x2x2x15xf64>
    %8 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%7 : tensor<3x2x2x15xf64>) outs(%3 : tensor<3x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %50 = arith.addf %in, %out : f64
      linalg.yield %50 : f64
    } -> tensor<3x2x1x1xf64>
    %9 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8 : tensor<3x2x1x1xf64>) outs(%2 : tensor<3x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %50 = arith.divf %in, %cst_5 : f64
      linalg.yield %50 : f64
    } -> tensor<3x2x1x1xf64>
    %10 = tensor.empty() : tensor<3x2x1x1xf32>
    %11 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%9 : tensor<3x2x1x1xf64>) outs(%10 : tensor<3x2x1x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %50 = arith.truncf %in : f64 to f32
      linalg.yield %50 : f32
    } -> tensor<3x2x1x1xf32>
    %12 = linalg.fill ins(%cst_0 : f32) outs(%10 : tensor<3x2x1x1xf32>) -> tensor<3x2x1x1xf32>
    %13 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%expanded : tensor<3x2x2x15xf32>) outs(%12 : tensor<3x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %50 = arith.addf %in, %out : f32
      linalg.yield %50 : f32
    } -> tensor<3x2x1x1xf32>
    %14 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%13 : tensor<3x2x1x1xf32>) outs(%10 : tensor<3x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %50 = arith.divf %in, %cst_6 : f32
      linalg.yield %50 : f32
    } -> tensor<3x2x1x1xf32>
    %15 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%11 : tensor<3x2x1x1xf32>) outs(%10 : tensor<3x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %50 = arith.truncf %cst_4 : f64 to f32
      %51 = arith.addf %in, %50 : f32
      linalg.yield %51 : f32
    } -> tensor<3x2x1x1xf32>
    %16 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%15 : tensor<3x2x1x1xf32>) outs(%10 : tensor<3x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %50 = math.rsqrt %in : f32
      linalg.yield %50 : f32
    } -> tensor<3x2x1x1xf32>
    %expanded_17 = tensor.expand_shape %cst_3 [[0, 1, 2, 3]] output_shape [1, 2, 2, 1] : tensor<4xf32> into tensor<1x2x2x1xf32>
    %17 = tensor.empty() : tensor<3x2x2x1xf32>
    %18 = linalg.generic {indexing_maps = [#map2, #map3, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%16, %expanded_17 : tensor<3x2x1x1xf32>, tensor<1x2x2x1xf32>) outs(%17 : tensor<3x2x2x1xf32>) {
    ^bb0(%in: f32, %in_25: f32, %out: f32):
      %50 = arith.mulf %in, %in_25 : f32
      linalg.yield %50 : f32
    } -> tensor<3x2x2x1xf32>
    %19 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%14 : tensor<3x2x1x1xf32>) outs(%10 : tensor<3x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %50 = arith.negf %in : f32
      linalg.yield %50 : f32
    } -> tensor<3x2x1x1xf32>
    %20 = linalg.generic {indexing_maps = [#map2, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%19, %18 : tensor<3x2x1x1xf32>, tensor<3x2x2x1xf32>) outs(%17 : tensor<3x2x2x1xf32>) {
    ^bb0(%in: f32, %in_25: f32, %out: f32):
      %50 = arith.mulf %in, %in_25 : f32
      linalg.yield %50 : f32
    } -> tensor<3x2x2x1xf32>
    %expanded_18 = tensor.expand_shape %cst_2 [[0, 1, 2, 3]] output_shape [1, 2, 2, 1] : tensor<4xf32> into tensor<1x2x2x1xf32>
    %21 = linalg.generic {indexing_maps = [#map, #map3, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%20, %expanded_18 : tensor<3x2x2x1xf32>, tensor<1x2x2x1xf32>) outs(%17 : tensor<3x2x2x1xf32>) {
    ^bb0(%in: f32, %in_25: f32, %out: f32):
      %50 = arith.addf %in, %in_25 : f32
      linalg.yield %50 : f32
    } -> tensor<3x2x2x1xf32>
    %22 = tensor.empty() : tensor<3x4xf32>
    %23 = linalg.generic {indexing_maps = [#map4, #map4, #map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%cst_9, %cst_10, %cst_11, %cst_12 : tensor<3x4xi64>, tensor<3x4xi64>, tensor<3x4xi64>, tensor<3x4xi64>) outs(%22 : tensor<3x4xf32>) {
    ^bb0(%in: i64, %in_25: i64, %in_26: i64, %in_27: i64, %out: f32):
      %50 = arith.cmpi slt, %in, %c0_i64 : i64
      %51 = arith.addi %in, %c3_i64 : i64
      %52 = arith.select %50, %51, %in : i64
      %53 = arith.index_cast %52 : i64 to index
      %54 = arith.cmpi slt, %in_25, %c0_i64 : i64
      %55 = arith.addi %in_25, %c2_i64 : i64
      %56 = arith.select %54, %55, %in_25 : i64
      %57 = arith.index_cast %56 : i64 to index
      %58 = arith.cmpi slt, %in_26, %c0_i64 : i64
      %59 = arith.addi %in_26, %c2_i64 : i64
      %60 = arith.select %58, %59, %in_26 : i64
      %61 = arith.index_cast %60 : i64 to index
      %62 = arith.cmpi slt, %in_27, %c0_i64 : i64
      %63 = arith.addi %in_27, %c1_i64 : i64
      %64 = arith.select %62, %63, %in_27 : i64
      %65 = arith.index_cast %64 : i64 to index
      %extracted = tensor.extract %18[%53, %57, %61, %65] : tensor<3x2x2x1xf32>
      linalg.yield %extracted : f32
    } -> tensor<3x4xf32>
    %24 = linalg.generic {indexing_maps = [#map4, #map4, #map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%cst_13, %cst_14, %cst_15, %cst_16 : tensor<3x4xi64>, tensor<3x4xi64>, tensor<3x4xi64>, tensor<3x4xi64>) outs(%22 : tensor<3x4xf32>) {
    ^bb0(%in: i64, %in_25: i64, %in_26: i64, %in_27: i64, %out: f32):
      %50 = arith.cmpi slt, %in, %c0_i64 : i64
      %51 = arith.addi %in, %c3_i64 : i64
      %52 = arith.select %50, %51, %in : i64
      %53 = arith.index_cast %52 : i64 to index
      %54 = arith.cmpi slt, %in_25, %c0_i64 : i64
      %55 = arith.addi %in_25, %c2_i64 : i64
      %56 = arith.select %54, %55, %in_25 : i64
      %57 = arith.index_cast %56 : i64 to index
      %58 = arith.cmpi slt, %in_26, %c0_i64 : i64
      %59 = arith.addi %in_26, %c2_i64 : i64
      %60 = arith.select %58, %59, %in_26 : i64
      %61 = arith.index_cast %60 : i64 to index
      %62 = arith.cmpi slt, %in_27, %c0_i64 : i64
      %63 = arith.addi %in_27, %c1_i64 : i64
      %64 = arith.select %62, %63, %in_27 : i64
      %65 = arith.index_cast %64 : i64 to index
      %extracted = tensor.extract %21[%53, %57, %61, %65] : tensor<3x2x2x1xf32>
      linalg.yield %extracted : f32
    } -> tensor<3x4xf32>
    %expanded_19 = tensor.expand_shape %23 [[0], [1, 2, 3]] output_shape [3, 4, 1, 1] : tensor<3x4xf32> into tensor<3x4x1x1xf32>
    %expanded_20 = tensor.expand_shape %24 [[0], [1, 2, 3]] output_shape [3, 4, 1, 1] : tensor<3x4xf32> into tensor<3x4x1x1xf32>
    %25 = tensor.empty() : tensor<3x4x3x5xf32>
    %26 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %expanded_19 : tensor<3x4x3x5xf32>, tensor<3x4x1x1xf32>) outs(%25 : tensor<3x4x3x5xf32>) {
    ^bb0(%in: f32, %in_25: f32, %out: f32):
      %50 = arith.mulf %in, %in_25 : f32
      linalg.yield %50 : f32
    } -> tensor<3x4x3x5xf32>
    %27 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%26, %expanded_20 : tensor<3x4x3x5xf32>, tensor<3x4x1x1xf32>) outs(%25 : tensor<3x4x3x5xf32>) {
    ^bb0(%in: f32, %in_25: f32, %out: f32):
      %50 = arith.addf %in, %in_25 : f32
      linalg.yield %50 : f32
    } -> tensor<3x4x3x5xf32>
    %28 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%27 : tensor<3x4x3x5xf32>) outs(%25 : tensor<3x4x3x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %50 = arith.negf %in : f32
      %51 = math.exp %50 : f32
      %52 = arith.addf %51, %cst_1 : f32
      %53 = arith.divf %cst_1, %52 : f32
      linalg.yield %53 : f32
    } -> tensor<3x4x3x5xf32>
    %29 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%27, %28 : tensor<3x4x3x5xf32>, tensor<3x4x3x5xf32>) outs(%25 : tensor<3x4x3x5xf32>) {
    ^bb0(%in: f32, %in_25: f32, %out: f32):
      %50 = arith.mulf %in, %in_25 : f32
      linalg.yield %50 : f32
    } -> tensor<3x4x3x5xf32>
    %collapsed_21 = tensor.collapse_shape %29 [[0, 1], [2], [3]] : tensor<3x4x3x5xf32> into tensor<12x3x5xf32>
    %expanded_22 = tensor.expand_shape %collapsed_21 [[0, 1], [2], [3]] output_shape [1, 12, 3, 5] : tensor<12x3x5xf32> into tensor<1x12x3x5xf32>
    %30 = tensor.empty() : tensor<1x12x3x5xf64>
    %31 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_22 : tensor<1x12x3x5xf32>) outs(%30 : tensor<1x12x3x5xf64>) {
    ^bb0(%in: f32, %out: f64):
      %50 = arith.extf %in : f32 to f64
      linalg.yield %50 : f64
    } -> tensor<1x12x3x5xf64>
    %32 = tensor.empty() : tensor<1x12x1x1xf64>
    %33 = linalg.fill ins(%cst : f64) outs(%32 : tensor<1x12x1x1xf64>) -> tensor<1x12x1x1xf64>
    %34 = linalg.generic {indexing_maps = [#map, #map5], iterator_types = ["reduction", "parallel", "reduction", "reduction"]} ins(%31 : tensor<1x12x3x5xf64>) outs(%33 : tensor<1x12x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %50 = arith.addf %in, %out : f64
      linalg.yield %50 : f64
    } -> tensor<1x12x1x1xf64>
    %35 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%34 : tensor<1x12x1x1xf64>) outs(%32 : tensor<1x12x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %50 = arith.divf %in, %cst_7 : f64
      linalg.yield %50 : f64
    } -> tensor<1x12x1x1xf64>
    %36 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%31, %35 : tensor<1x12x3x5xf64>, tensor<1x12x1x1xf64>) outs(%30 : tensor<1x12x3x5xf64>) {
    ^bb0(%in: f64, %in_25: f64, %out: f64):
      %50 = arith.subf %in, %in_25 : f64
      linalg.yield %50 : f64
    } -> tensor<1x12x3x5xf64>
    %37 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%36, %36 : tensor<1x12x3x5xf64>, tensor<1x12x3x5xf64>) outs(%30 : tensor<1x12x3x5xf64>) {
    ^bb0(%in: f64, %in_25: f64, %out: f64):
      %50 = arith.mulf %in, %in_25 : f64
      linalg.yield %50 : f64
    } -> tensor<1x12x3x5xf64>
    %38 = linalg.generic {indexing_maps = [#map, #map5], iterator_types = ["reduction", "parallel", "reduction", "reduction"]} ins(%37 : tensor<1x12x3x5xf64>) outs(%33 : tensor<1x12x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %50 = arith.addf %in, %out : f64
      linalg.yield %50 : f64
    } -> tensor<1x12x1x1xf64>
    %39 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%38 : tensor<1x12x1x1xf64>) outs(%32 : tensor<1x12x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %50 = arith.divf %in, %cst_7 : f64
      linalg.yield %50 : f64
    } -> tensor<1x12x1x1xf64>
    %40 = tensor.empty() : tensor<1x12x1x1xf32>
    %41 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%39 : tensor<1x12x1x1xf64>) outs(%40 : tensor<1x12x1x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %50 = arith.truncf %in : f64 to f32
      linalg.yield %50 : f32
    } -> tensor<1x12x1x1xf32>
    %42 = linalg.fill ins(%cst_0 : f32) outs(%40 : tensor<1x12x1x1xf32>) -> tensor<1x12x1x1xf32>
    %43 = linalg.generic {indexing_maps = [#map, #map5], iterator_types = ["reduction", "parallel", "reduction", "reduction"]} ins(%expanded_22 : tensor<1x12x3x5xf32>) outs(%42 : tensor<1x12x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %50 = arith.addf %in, %out : f32
      linalg.yield %50 : f32
    } -> tensor<1x12x1x1xf32>
    %44 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%43 : tensor<1x12x1x1xf32>) outs(%40 : tensor<1x12x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %50 = arith.divf %in, %cst_8 : f32
      linalg.yield %50 : f32
    } -> tensor<1x12x1x1xf32>
    %45 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%41 : tensor<1x12x1x1xf32>) outs(%40 : tensor<1x12x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %50 = arith.truncf %cst_4 : f64 to f32
      %51 = arith.addf %in, %50 : f32
      linalg.yield %51 : f32
    } -> tensor<1x12x1x1xf32>
    %46 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%45 : tensor<1x12x1x1xf32>) outs(%40 : tensor<1x12x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %50 = math.rsqrt %in : f32
      linalg.yield %50 : f32
    } -> tensor<1x12x1x1xf32>
    %47 = tensor.empty() : tensor<1x12x3x5xf32>
    %48 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_22, %44 : tensor<1x12x3x5xf32>, tensor<1x12x1x1xf32>) outs(%47 : tensor<1x12x3x5xf32>) {
    ^bb0(%in: f32, %in_25: f32, %out: f32):
      %50 = arith.subf %in, %in_25 : f32
      linalg.yield %50 : f32
    } -> tensor<1x12x3x5xf32>
    %49 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%48, %46 : tensor<1x12x3x5xf32>, tensor<1x12x1x1xf32>) outs(%47 : tensor<1x12x3x5xf32>) {
    ^bb0(%in: f32, %in_25: f32, %out: f32):
      %50 = arith.mulf %in, %in_25 : f32
      linalg.yield %50 : f32
    } -> tensor<1x12x3x5xf32>
    %collapsed_23 = tensor.collapse_shape %49 [[0, 1], [2], [3]] : tensor<1x12x3x5xf32> into tensor<12x3x5xf32>
    %expanded_24 = tensor.expand_shape %collapsed_23 [[0, 1], [2], [3]] output_shape [3, 4, 3, 5] : tensor<12x3x5xf32> into tensor<3x4x3x5xf32>
    return %expanded_24 : tensor<3x4x3x5xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_4_torch.float32_1: "0x0400000000000000000000000000000000000000",
      torch_tensor_4_torch.float32: "0x040000000000803F0000803F0000803F0000803F",
      torch_tensor_3_4_torch.int64: "0x08000000000000000000000000000000000000000000000000000000000000000000000001000000000000000100000000000000010000000000000001000000000000000200000000000000020000000000000002000000000000000200000000000000",
      torch_tensor_3_4_torch.int64_1: "0x08000000000000000000000000000000000000000100000000000000010000000000000000000000000000000000000000000000010000000000000001000000000000000000000000000000000000000000000001000000000000000100000000000000",
      torch_tensor_3_4_torch.int64_2: "0x08000000000000000000000001000000000000000000000000000000010000000000000000000000000000000100000000000000000000000000000001000000000000000000000000000000010000000000000000000000000000000100000000000000",
      torch_tensor_3_4_torch.int64_3: "0x08000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_3_4_torch.int64_4: "0x08000000000000000000000000000000000000000000000000000000000000000000000001000000000000000100000000000000010000000000000001000000000000000200000000000000020000000000000002000000000000000200000000000000",
      torch_tensor_3_4_torch.int64_5: "0x08000000000000000000000000000000000000000100000000000000010000000000000000000000000000000000000000000000010000000000000001000000000000000000000000000000000000000000000001000000000000000100000000000000",
      torch_tensor_3_4_torch.int64_6: "0x08000000000000000000000001000000000000000000000000000000010000000000000000000000000000000100000000000000000000000000000001000000000000000000000000000000010000000000000000000000000000000100000000000000",
      torch_tensor_3_4_torch.int64_7: "0x08000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"
    }
  }
#-}
