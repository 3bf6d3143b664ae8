#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
module {
  func.func @main(%arg0: tensor<3x2x8x8xf32>) -> tensor<3x2x8x8xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense_resource<torch_tensor_2_torch.float32> : tensor<2xf32>
    %cst_2 = arith.constant dense_resource<torch_tensor_2_7_3_3_torch.float32> : tensor<2x7x3x3xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_3_torch.float32> : tensor<3xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_4_3_2_2_torch.float32> : tensor<4x3x2x2xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_4_2_3_3_torch.float32> : tensor<4x2x3x3xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %c1 = arith.constant 1 : index
    %padded = tensor.pad %arg0 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<3x2x8x8xf32> to tensor<3x2x10x10xf32>
    %0 = tensor.empty() : tensor<3x4x8x8xf32>
    %broadcasted = linalg.broadcast ins(%cst_6 : tensor<4xf32>) outs(%0 : tensor<3x4x8x8xf32>) dimensions = [0, 2, 3] 
    %1 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded, %cst_5 : tensor<3x2x10x10xf32>, tensor<4x2x3x3xf32>) outs(%broadcasted : tensor<3x4x8x8xf32>) -> tensor<3x4x8x8xf32>
    %2 = tensor.empty() : tensor<3x4x4x4xf32>
    %3 = linalg.fill ins(%cst_0 : f32) outs(%2 : tensor<3x4x4x4xf32>) -> tensor<3x4x4x4xf32>
    %4 = tensor.empty() : tensor<2x2xf32>
    %5 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%1, %4 : tensor<3x4x8x8xf32>, tensor<2x2xf32>) outs(%3 : tensor<3x4x4x4xf32>) -> tensor<3x4x4x4xf32>
    %6 = tensor.empty() : tensor<3x4x2x2xf32>
    %7 = linalg.fill ins(%cst : f32) outs(%6 : tensor<3x4x2x2xf32>) -> tensor<3x4x2x2xf32>
    %8 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%7 : tensor<3x4x2x2xf32>) {
    ^bb0(%out: f32):
      %15 = linalg.index 0 : index
      %16 = linalg.index 1 : index
      %17 = linalg.index 2 : index
      %18 = linalg.index 3 : index
      %19 = arith.subi %c1, %17 : index
      %20 = arith.subi %c1, %18 : index
      %extracted = tensor.extract %cst_4[%16, %15, %19, %20] : tensor<4x3x2x2xf32>
      linalg.yield %extracted : f32
    } -> tensor<3x4x2x2xf32>
    %9 = tensor.empty() : tensor<3x4x9x9xf32>
    %10 = linalg.fill ins(%cst : f32) outs(%9 : tensor<3x4x9x9xf32>) -> tensor<3x4x9x9xf32>
    %inserted_slice = tensor.insert_slice %5 into %10[0, 0, 1, 1] [3, 4, 4, 4] [1, 1, 2, 2] : tensor<3x4x4x4xf32> into tensor<3x4x9x9xf32>
    %11 = tensor.empty() : tensor<3x3x8x8xf32>
    %broadcasted_7 = linalg.broadcast ins(%cst_3 : tensor<3xf32>) outs(%11 : tensor<3x3x8x8xf32>) dimensions = [0, 2, 3] 
    %12 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%inserted_slice, %8 : tensor<3x4x9x9xf32>, tensor<3x4x2x2xf32>) outs(%broadcasted_7 : tensor<3x3x8x8xf32>) -> tensor<3x3x8x8xf32>
    %concat = tensor.concat dim(1) %12, %1 : (tensor<3x3x8x8xf32>, tensor<3x4x8x8xf32>) -> tensor<3x7x8x8xf32>
    %padded_8 = tensor.pad %concat low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<3x7x8x8xf32> to tensor<3x7x10x10xf32>
    %13 = tensor.empty() : tensor<3x2x8x8xf32>
    %broadcasted_9 = linalg.broadcast ins(%cst_1 : tensor<2xf32>) outs(%13 : tensor<3x2x8x8xf32>) dimensions = [0, 2, 3] 
    %14 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded_8, %cst_2 : tensor<3x7x10x10xf32>, tensor<2x7x3x3xf32>) outs(%broadcasted_9 : tensor<3x2x8x8xf32>) -> tensor<3x2x8x8xf32>
    return %14 : tensor<3x2x8x8xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_2_torch.float32: "0x04000000C532ED3D57ABAEBB",
      torch_tensor_2_7_3_3_torch.float32: "0x04000000D87E6BBB7FA1CF3D07CA6F3CBF68A3BDEF303DBD6DAAD6BD1F4A0EBDE3B77D3DAF769F3A750DF6BD7344DFBD4C173B3DD677E2BD0BCECDBD6DD699BD5AEDF53D64BC12BD5DC454BD9038AEBD430FA53DADA6A6BC1D06C73C9E8EF63C058A113D7628A53D683CD63BC683553C770C06BC7780C8BD7731ECBC3F93F53D00DEB6BD55D7A2BD300500BEE455FA3BDC55F1BD832884BDF1C0ED3D90BA553DBC77893D10BAB03C6B43DBBD892070BDA4E2D0BD208D9FBDABBC2F3DBE200FBD3828FC3D9616BCBD3633DCBDF5C5FE3D35E5DEBD7B8FDB3DCCF50A3D142DEBBDBCBBE03DAE7D0CBD23C954BDBB48C9BD933FDABD35CBE53C4D72FDBDAD0E543D460AFFBCD31A353DFBB2FCBC7275323DDC8A61BBD3AC173D4AF351BD087BB1BD4B71833CEAB0A4BD93F39FBD7D1BF8BD2E7D24BD9068ACBDD0EFC83DC6F1B93D40E1F43C47A5D13DF17B783D6F10F3BD61884EBC3288A7BC9DA99CBDD8F9123DB61021BD54C376BD0681C0BA628DABBDC08DD53DBC45A33D5F3EF43DFCCDB6BCDF89283D490DA6BB6782D5BDFE77693D403AB4BD90483ABD3C1967BD52B8FBBD1214943BEF14A93CF17519BCB4C3BD3D13F2C53B90FEBBBCBBBC8CBDDC3D99BDCFBB92BC6C6F97BD1736AABDE78188BC963BB6BCE9809DBDB7C2963DF1D2DA3D8AEDAFBD9908623D8E736FBD4A5556BCC7DDF03D1C11843CD304F6BD",
      torch_tensor_3_torch.float32: "0x0400000018B5E8BD0A458EBDE8DAB03D",
      torch_tensor_4_3_2_2_torch.float32: "0x040000006492FABD3C0C183C9B6155BE443B603D94B3873EB2F0743E558904BE023AB63DE7B38BBE9BE1783E3F4B93BE561484BECCAB84BEB14189BE5222203D98559CBDFA808D3D575292BC6432CBBB8B97D5BD41612FBEDC7E77BE1928153EB36918BE517A70BDB0920F3E596B92BD4F1095BD091045BE1BEB7CBE3BE10D3E0E6385BD78E0393E09A59B3C563DC0B97D6F85BECAD7D03B5C9C85BD72AE28BEDCD388BDA942773C5DBB5EBEAF9D443D6BAF4D3E1B95693DA1158D3EE4F0093E942069BE",
      torch_tensor_4_2_3_3_torch.float32: "0x0400000076A43B3E4EAF0C3D2F3E6DBE9E4F47BE58216FBECB2A1F3C9278023EB0BDFEBC5502593E51AF2DBD4362453DB1A4593EBD4CF43DE066F6BB8F7B683E183410BE00CDB33D5D6D183E937215BE19B862BE3D679A3D4D23B7BD8899F3BDCD07403DB6162FBE4E14593E9953ADBC78979ABD8EC5493EA868863DECEF373D72CDE6BD8408663E560593BDE3BE483E82EF8DBC4C26F23D80B4293E44B133BEDBDD20BE41AB6EBE53152E3EBD904F3E386BB0BDE56CECBDC99A213D58F1013ED14D6E3DDF3449BDBF8519BE3C6D4E3EB54E1CBE9F3969BE74BCC0BD0C84403D066CB33DBEA6BA3DACD10BBE2B43B9BDAFA7D6BDC9C2E9BD554A4BBEDF9F453D03628CBD434F68BE0AEF0CBE7FF210BE073AD0BD062315BEDD6C27BDFEFCAC3DD55543BE",
      torch_tensor_4_torch.float32: "0x040000005368A5BCDDEB8ABD2ECBF6BD9E5F56BD"
    }
  }
#-}
