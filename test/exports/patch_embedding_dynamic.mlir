#map = affine_map<(d0, d1, d2) -> (d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
module {
  func.func @main(%arg0: tensor<?x3x8x8xf32>) -> tensor<?x6xf32> {
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant dense_resource<torch_tensor_6_torch.float32> : tensor<6xf32>
    %cst_1 = arith.constant dense_resource<torch_tensor_6_3_4_4_torch.float32> : tensor<6x3x4x4xf32>
    %cst_2 = arith.constant dense_resource<torch_tensor_1_1_6_torch.float32> : tensor<1x1x6xf32>
    %cst_3 = arith.constant 3.000000e+00 : f32
    %dim = tensor.dim %arg0, %c0 : tensor<?x3x8x8xf32>
    %0 = arith.index_cast %dim : index to i64
    %1 = arith.cmpi slt, %0, %c0_i64 : i64
    %2 = arith.select %1, %c1, %dim : index
    %3 = tensor.empty(%2) : tensor<?x1x6xf32>
    %collapsed = tensor.collapse_shape %cst_2 [[0, 1], [2]] : tensor<1x1x6xf32> into tensor<1x6xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%collapsed : tensor<1x6xf32>) outs(%3 : tensor<?x1x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x1x6xf32>
    %5 = tensor.empty(%dim) : tensor<?x6x2x2xf32>
    %broadcasted = linalg.broadcast ins(%cst_0 : tensor<6xf32>) outs(%5 : tensor<?x6x2x2xf32>) dimensions = [0, 2, 3] 
    %6 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<4> : vector<2xi64>} ins(%arg0, %cst_1 : tensor<?x3x8x8xf32>, tensor<6x3x4x4xf32>) outs(%broadcasted : tensor<?x6x2x2xf32>) -> tensor<?x6x2x2xf32>
    %collapsed_4 = tensor.collapse_shape %6 [[0], [1], [2, 3]] : tensor<?x6x2x2xf32> into tensor<?x6x4xf32>
    %7 = tensor.empty(%dim) : tensor<?x4x6xf32>
    %transposed = linalg.transpose ins(%collapsed_4 : tensor<?x6x4xf32>) outs(%7 : tensor<?x4x6xf32>) permutation = [0, 2, 1] 
    %concat = tensor.concat dim(1) %4, %transposed : (tensor<?x1x6xf32>, tensor<?x4x6xf32>) -> tensor<?x5x6xf32>
    %dim_5 = tensor.dim %4, %c0 : tensor<?x1x6xf32>
    %extracted_slice = tensor.extract_slice %concat[0, 0, 0] [%dim_5, 3, 6] [1, 1, 1] : tensor<?x5x6xf32> to tensor<?x3x6xf32>
    %8 = tensor.empty(%dim_5) : tensor<?x6xf32>
    %9 = linalg.fill ins(%cst : f32) outs(%8 : tensor<?x6xf32>) -> tensor<?x6xf32>
    %10 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "reduction", "parallel"]} ins(%extracted_slice : tensor<?x3x6xf32>) outs(%9 : tensor<?x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %12 = arith.addf %in, %out : f32
      linalg.yield %12 : f32
    } -> tensor<?x6xf32>
    %11 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%10 : tensor<?x6xf32>) outs(%8 : tensor<?x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %12 = arith.divf %in, %cst_3 : f32
      linalg.yield %12 : f32
    } -> tensor<?x6xf32>
    return %11 : tensor<?x6xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_6_torch.float32: "0x0400000043FE5C3D3EC5D3BDA100DEBDBD2D0B3EB11645BD30A0C9BD",
      torch_tensor_6_3_4_4_torch.float32: "0x04000000427A373C9CD7B7BD44486EBD4EDDBC3D32819C3D672895BD8851E4BCFF15D9BD919CC4BD7A7505BD2F76203D21A6463D524295BD714E033E526ADF3DCE664A3CD440F5BD5209DA3DBE32A2BCB2BEBCBDFD14BA3DA7CFF7BDCF51E9BC95024B3DB1FB33BD633D6EBDAC81903DA50102BEA1EA22BDF15B163A2DDAFE3DFB9DE7BCB79DCABD2CFFFEBDC1F63D3D7498DFBCDA0AE53DFE2899BDD05BF73CC9E3653D8ACED9BCB4C98B3D08B758BD1A97B03BF3043ABD4DE5E73D6721AEBDF3EEB13DF5AD8E3CC580033D9CB5E1BC6D789CBD14620E3E7D4C3E3DE23E023E155E823D1FFF9F3D4EE737BC719AEFBD8A8BFE3CD8BF003DEB7196BDB4DCF33D74F4FD3C88CEA8BDCBB7953D8EF0FB3DBC9624BB9CFB59BD150699BB6CDB8B3D742741BCC37425BDE0753A3B3199CFBDE63FF1BDF6D5AEBDFFCE0B3E78A1BDBD0B6A003E48EEE2BBC1DDFB3DC1E74DBD5D24CABD7623713DEB9FCA3D5864F23D46EC0E3E44ED3EBD5971D23CF71DAC3D16DF0DBD98EDAE3BDD408D3D33BEA23D41FAFDBDB497F4BD4685DF3D1A8840BC39381A3C43DC9D3D4505013DD77038BDE41BBB3D58359D3DD39B3F3D6F0D0E3EBCE60C3D5F7D093E09720B3E8F5CE6BD8EF9B6BD21C38EBD670720BC208AC0BAB85BCEBD963D033E8E95E93DB3BAF0BD0809E83D8FA8803DD2C038BD60CF7BBD12D24F3D61060BBEB5D910BE25C6A13DA17A953BE6C3AE3D12AACFBD8B344FBDA84BC6BDEF78113DF76C6DBDA4068D3DD66FCFBD69B2D63D434774BDD5C743BD0D57953D5D31333DEB18E4BB5CFDF33DD4190A3C565FE3BC43292F3D4D5101BE35D9DEBD82C0DEBD80BFA6BDBDE01CBD214EE03DB657C83DFB2A05BE426B09BE39FEF93D75B691BB3E8C01BEAE2EDDBD20761B3C779F113EB59938BC412B563DFAFD473D96C409BEF711DDBC5C0A07BEBFBE093E877CC83C0D6F343C68B886BD2AD9A53D1F276CBD873D033EEE64013E696E08BEEFB52CBDD4D9D33DCE96E13D8CADC9BD3902C2BDDCBDD93DAD72F0BDC64AD63C469B9D3DDB5CC23DE79F283D1604ED3CAD28CB3D8A4DC0BDAB34CEBD9BE37FBBCD66F83CD1B2B1BD7C0851BD149E3EBD9EBC523D60E0F3BD114DFD3D1B720FBE4168073C523B13BE89608B3D85BDEB3CF4E9313D6E64EF3BA0AD0D3ED1C3903DEC52BC3D6F02AC3CB8190DBE2B3BC6BD6172CCBDF04CB9BC735D08BD95F3DC3C2CD948BD392B443D8C05073E7823CA3CCE1AF2BDB168583D8712953C6ACD52BDBA5CF1BD9B4F853C33CF9DBDE9DDD8BDCADC00BEF620623D83DE2E3C5A6AFD3DA6C4BCBB595CA23CCC3223BBCFF7A4BD0BF5A7BD91854BBD5338453D801EB33D9A65EB3D915540BDE681E8BD8C8BB3BD39F101BE09BE123E762ACB3D9585BC3DA7FCEE391EF6EA3D5C1CC43C595B173C2EA08D3D234710BDE7912CBD9655DABDC7ADF63D99F21B3DB6BCAFBDDDE1FFBD6F6D233DF83A0ABDB334013E94A97C3D3ED304BD551AD53D0C7F3FBDA45528BD2327DDBD91B5213D972E20BD886E87BC8F7C85BD19F0E43DA61A053E74EC263D5826ECBAEB9B2E3DB5E2BCBD2FFA40BD1A9904BECA2FF53A2CF1D9BD95B18DBC3468593D83B3F03D951FA4BC713D53BC",
      torch_tensor_1_1_6_torch.float32: "0x04000000AD4CEB3F2939EA3F4D8B56BFEF5F45BEA031ED3F73DD82BF"
    }
  }
#-}
