#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>
#map2 = affine_map<(d0, d1, d2, d3, d4) -> (d1, 0, 0, 0)>
#map3 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d2 * 2 + d5, d3 * 2 + d6, d4 * 2 + d7)>
#map4 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d5, d6, d7)>
#map5 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d2, d3, d4)>
module {
  func.func @main(%arg0: tensor<3x2x6x6x7xf32>) -> tensor<3x4x3x3x3xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant 0xFF800000 : f32
    %cst_2 = arith.constant dense_resource<torch_tensor_4_torch.float32_4> : tensor<4xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_4_torch.float32_3> : tensor<4xf32>
    %cst_4 = arith.constant 1.000000e-05 : f64
    %cst_5 = arith.constant dense_resource<torch_tensor_4_torch.float32_2> : tensor<4xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_4_torch.float32_1> : tensor<4xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_4_2_3_3_3_torch.float32> : tensor<4x2x3x3x3xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %padded = tensor.pad %arg0 low[0, 0, 1, 1, 1] high[0, 0, 1, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index, %arg5: index):
      tensor.yield %cst : f32
    } : tensor<3x2x6x6x7xf32> to tensor<3x2x8x8x9xf32>
    %0 = tensor.empty() : tensor<3x4x6x6x7xf32>
    %broadcasted = linalg.broadcast ins(%cst_8 : tensor<4xf32>) outs(%0 : tensor<3x4x6x6x7xf32>) dimensions = [0, 2, 3, 4] 
    %1 = linalg.conv_3d_ncdhw_fcdhw {dilations = dense<1> : vector<3xi64>, strides = dense<1> : vector<3xi64>} ins(%padded, %cst_7 : tensor<3x2x8x8x9xf32>, tensor<4x2x3x3x3xf32>) outs(%broadcasted : tensor<3x4x6x6x7xf32>) -> tensor<3x4x6x6x7xf32>
    %2 = tensor.empty() : tensor<4xf32>
    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_5 : tensor<4xf32>) outs(%2 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %14 = arith.truncf %cst_4 : f64 to f32
      %15 = arith.addf %in, %14 : f32
      linalg.yield %15 : f32
    } -> tensor<4xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%3 : tensor<4xf32>) outs(%2 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %14 = math.sqrt %in : f32
      linalg.yield %14 : f32
    } -> tensor<4xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%4 : tensor<4xf32>) outs(%2 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %14 = arith.cmpf one, %in, %cst : f32
      cf.assert %14, "unimplemented: tensor with zero element"
      %15 = arith.divf %cst_0, %in : f32
      linalg.yield %15 : f32
    } -> tensor<4xf32>
    %expanded = tensor.expand_shape %cst_6 [[0, 1, 2, 3]] output_shape [4, 1, 1, 1] : tensor<4xf32> into tensor<4x1x1x1xf32>
    %expanded_9 = tensor.expand_shape %5 [[0, 1, 2, 3]] output_shape [4, 1, 1, 1] : tensor<4xf32> into tensor<4x1x1x1xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%1, %expanded : tensor<3x4x6x6x7xf32>, tensor<4x1x1x1xf32>) outs(%0 : tensor<3x4x6x6x7xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %14 = arith.subf %in, %in_12 : f32
      linalg.yield %14 : f32
    } -> tensor<3x4x6x6x7xf32>
    %7 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%6, %expanded_9 : tensor<3x4x6x6x7xf32>, tensor<4x1x1x1xf32>) outs(%0 : tensor<3x4x6x6x7xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %14 = arith.mulf %in, %in_12 : f32
      linalg.yield %14 : f32
    } -> tensor<3x4x6x6x7xf32>
    %expanded_10 = tensor.expand_shape %cst_3 [[0, 1, 2, 3]] output_shape [4, 1, 1, 1] : tensor<4xf32> into tensor<4x1x1x1xf32>
    %8 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%7, %expanded_10 : tensor<3x4x6x6x7xf32>, tensor<4x1x1x1xf32>) outs(%0 : tensor<3x4x6x6x7xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %14 = arith.mulf %in, %in_12 : f32
      linalg.yield %14 : f32
    } -> tensor<3x4x6x6x7xf32>
    %expanded_11 = tensor.expand_shape %cst_2 [[0, 1, 2, 3]] output_shape [4, 1, 1, 1] : tensor<4xf32> into tensor<4x1x1x1xf32>
    %9 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%8, %expanded_11 : tensor<3x4x6x6x7xf32>, tensor<4x1x1x1xf32>) outs(%0 : tensor<3x4x6x6x7xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %14 = arith.addf %in, %in_12 : f32
      linalg.yield %14 : f32
    } -> tensor<3x4x6x6x7xf32>
    %10 = tensor.empty() : tensor<3x4x3x3x3xf32>
    %11 = linalg.fill ins(%cst_1 : f32) outs(%10 : tensor<3x4x3x3x3xf32>) -> tensor<3x4x3x3x3xf32>
    %12 = tensor.empty() : tensor<2x2x2xf32>
    %13 = linalg.generic {indexing_maps = [#map3, #map4, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%9, %12 : tensor<3x4x6x6x7xf32>, tensor<2x2x2xf32>) outs(%11 : tensor<3x4x3x3x3xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %14 = arith.maximumf %in, %out : f32
      linalg.yield %14 : f32
    } -> tensor<3x4x3x3x3xf32>
    return %13 : tensor<3x4x3x3x3xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_4_torch.float32_4: "0x04000000B9758E3F24099E3F51819B3FBC6E1A3F",
      torch_tensor_4_torch.float32_3: "0x040000004C4AA33FB8E9A73F96B2903F6FCA9F3F",
      torch_tensor_4_torch.float32_2: "0x04000000014A583FFAF7AE3FC7B4173FA52C4D3F",
      torch_tensor_4_torch.float32_1: "0x0400000092BC953F8A22023F02F11B3F6B19193F",
      torch_tensor_4_2_3_3_3_torch.float32: "0x040000002165E0BD1D01DB3D93C87E3D5704393D5B37B23DE6CBD9BC936584BD1AA217BDD10ED1BDE71F733AE3588F3DEE85CF3CED209ABB30E0523DFD23FEBD373CB7BD9947F3BDAD890A3EFD51FDBDFA63843D0054C83D24061EBDB9ADAFBC74F1E43D5ACDE3BD70FD0ABEE86FA3BCB2BD8EBCEC2464BDABED2D3C454A943DBD1C953DF45D223D99D3C43DA5EC81BD72EE143C62DE3A3DCC41333D68FA47BDF451E23D44FAD4BDCD3884BDC9AB05BEC662853C8988D8BD1354C63D859CBABD01F6123D8E77F73D1B94FD3DE713393D52914B3D473DC63C9891A03D96E61ABCD8F2D0BD5C24F63D1ED8D1BD5E86073E0AE2F53B2BB07F3D0D51773BF6506D3DE1E8BD3D018203BEA1909E3DD3693CBD7EE2FABD0975DFBD75EC473CCEE8D83D4DD903BEDDA4213DCBF7603DE56700BEF789F63C56C488BDA22AAE3CC0FB53BDB194E23D05DBFFBD92AE913D75A851BD5DC61C3D12485F3C6AC601BE127784BDA40CBC3B02C5883B38FE8CBD10599F3DBB9685BDB1DF93BDB8C9733DA9496FBCF0242E3D320BAD3D1A495BBD87681E3D2D41DE3D2829B13C05F4F13D5F1F723D04A0CC3DF309D93D6B9EA73DA249173D0DCC8B3DC29CAA3DD5BB163C2AD0BD3CD0C255BDD08097BB4EC58E3DEC7A2EBC1B2633BD99DE093D4D7890BBE0A23C3C3E3DEFBCBCAFB0BACE6006BDF85CEA3DA7F6BCBD257FD4BDE4D8D8BC4FA9253C3C4BB73DC1401A3DB77112BB7DDB03BE569D83BD603A113DF57D32BDCAA6AABD8E8C0C3D67E5C63D0522893C18BBD03DA967F03D60125D3B3C550B3E7518383DF4DC373DBD114A3DF00301BE2018633DBE0CEA3D39EFCF3CFD18063CDD71BEBC02E8DABD37698D3C3996603D459A543D0724FD3D31BFA6BDBA61F53D11A2F9BC929322BD94F38CBDE75CBABDF067EF3CF7ABEDBC99D7CC3CAAA207BE9DA834BD592C8F3DFF7C87BD09BF003EF002B9BDE376A0BD655AB93D4807F03D1ECC763DB533943DF48FC5BD0196D23CF02C50BC821E83BD0FD0EC3C7917623DDECBC0BD0FBC88BC4104123DCAE5063EC477E0BD7001F63DCFD157BC8603F83C1C75F0BDA026F5BDFBB18EBDE73D24BCCFFDD33C293FF93D7D76B8BC351DC03D15C9E9BDC7099C3DD8E5F0BDC74204BEFA41A73D66ECB5BDA8099ABDC995A4BD77E719BD4718883DFA818B3DECC8D1BD49BB333CFC77E6BD73A1ECBDE25F0EBD7D6F3FBC320D8B3D",
      torch_tensor_4_torch.float32: "0x0400000007F8713D0F090B3D59A2D43D245D7FBC"
    }
  }
#-}
