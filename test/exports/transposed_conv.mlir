#map = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>
module {
  func.func @main(%arg0: tensor<3x4x5x6xf32>) -> tensor<3x6x11x13xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant dense_resource<torch_tensor_4_3_3_3_torch.float32> : tensor<4x3x3x3xf32>
    %cst_1 = arith.constant dense_resource<torch_tensor_6_torch.float32> : tensor<6xf32>
    %c2 = arith.constant 2 : index
    %expanded = tensor.expand_shape %cst_0 [[0, 1], [2], [3], [4]] output_shape [2, 2, 3, 3, 3] : tensor<4x3x3x3xf32> into tensor<2x2x3x3x3xf32>
    %0 = tensor.empty() : tensor<2x3x2x3x3xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<2x3x2x3x3xf32>) -> tensor<2x3x2x3x3xf32>
    %2 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} outs(%1 : tensor<2x3x2x3x3xf32>) {
    ^bb0(%out: f32):
      %7 = linalg.index 0 : index
      %8 = linalg.index 1 : index
      %9 = linalg.index 2 : index
      %10 = linalg.index 3 : index
      %11 = linalg.index 4 : index
      %12 = arith.subi %c2, %10 : index
      %13 = arith.subi %c2, %11 : index
      %extracted = tensor.extract %expanded[%7, %9, %8, %12, %13] : tensor<2x2x3x3x3xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x3x2x3x3xf32>
    %3 = tensor.empty() : tensor<3x4x15x17xf32>
    %4 = linalg.fill ins(%cst : f32) outs(%3 : tensor<3x4x15x17xf32>) -> tensor<3x4x15x17xf32>
    %inserted_slice = tensor.insert_slice %arg0 into %4[0, 0, 3, 3] [3, 4, 5, 6] [1, 1, 2, 2] : tensor<3x4x5x6xf32> into tensor<3x4x15x17xf32>
    %5 = tensor.empty() : tensor<3x6x11x13xf32>
    %broadcasted = linalg.broadcast ins(%cst_1 : tensor<6xf32>) outs(%5 : tensor<3x6x11x13xf32>) dimensions = [0, 2, 3] 
    %expanded_2 = tensor.expand_shape %inserted_slice [[0], [1, 2], [3], [4]] output_shape [3, 2, 2, 15, 17] : tensor<3x4x15x17xf32> into tensor<3x2x2x15x17xf32>
    %expanded_3 = tensor.expand_shape %broadcasted [[0], [1, 2], [3], [4]] output_shape [3, 2, 3, 11, 13] : tensor<3x6x11x13xf32> into tensor<3x2x3x11x13xf32>
    %6 = linalg.conv_2d_ngchw_gfchw {dilations = dense<2> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%expanded_2, %2 : tensor<3x2x2x15x17xf32>, tensor<2x3x2x3x3xf32>) outs(%expanded_3 : tensor<3x2x3x11x13xf32>) -> tensor<3x2x3x11x13xf32>
    %collapsed = tensor.collapse_shape %6 [[0], [1, 2], [3], [4]] : tensor<3x2x3x11x13xf32> into tensor<3x6x11x13xf32>
    return %collapsed : tensor<3x6x11x13xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_4_3_3_3_torch.float32: "0x04000000648B11BEA0411D3E80672C3EB0368E3D7376193EA63AEF3D2F8796BDA8EC2ABE6575CF3C4078F73D9448A1BC2AA7843CED10123E8DBCA23DA353133E217FE73C1FB9B03CB58D3CBD3A0505BD7F78D1BD74C1033E8BBC333E3B45923DDD2EB33B5D1B82BD899242BE22F611BD83E60BBE0F7D11BE6C171CBD01121BBDF5031F3DE2D60EBE12A00D3EF36B33BE37A9BABD97A295BD0E66423CD1EDA23D5CBC4FBDF70CF63CCD9C3ABDB3049BBDE385DCBC7FB61E3D4E6C3FBE212B09BED7F5193E2139B23DD39CA8BBEA26C73B8C9ED93C7836373DE68B06BEC5DF56BD76DD34BEC9EE1ABE775114BDB829D0BCFD221A3EDEC6073D8CA1FFBCC9B5AEBB781FDC3DC6C96EBDFB5C13BD30221EBD38E91EBECC57DCBCBF2D36BE3ADBD3BDC8DFFABD3DCD123E688935BED5E13D3EECC7933D872D05BEFF44233E3DB42DBD17EA26BE65F0DABC71C9C23D9E9B3FBEA9496CBC365EA03D019B99BDBD968F3CBB789ABD8D3604BE29551A3EA6ED0BBE65DD13BB7E45833D5C43DCBD5E4EBE3D59A823BEF9353C3E6388AF3DD132DFBCFEED23BEE079C23BE8CD8B3D580FD6BD838BC6BCEB6444BEA60245BE7B38ABBC83E5243E",
      torch_tensor_6_torch.float32: "0x04000000FF6614BC4222773D088B9DBD4DB280BDC74AADBCCA3FC7BD"
    }
  }
#-}
