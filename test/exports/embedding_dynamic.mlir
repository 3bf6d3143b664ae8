#map = affine_map<(d0, d1, d2) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<?x5xi64>) -> tensor<?x5x6xf32> {
    %c0 = arith.constant 0 : index
    %c11 = arith.constant 11 : index
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant dense_resource<torch_tensor_11_6_torch.float32> : tensor<11x6xf32>
    %dim = tensor.dim %arg0, %c0 : tensor<?x5xi64>
    %0 = tensor.empty(%dim) : tensor<?x5x6xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<?x5xi64>) outs(%0 : tensor<?x5x6xf32>) {
    ^bb0(%in: i64, %out: f32):
      %2 = arith.index_cast %in : i64 to index
      %3 = linalg.index 2 : index
      %4 = arith.cmpi slt, %2, %c11 : index
      cf.assert %4, "index must be smaller than dim size"
      %5 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %5, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst[%2, %3] : tensor<11x6xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x5x6xf32>
    return %1 : tensor<?x5x6xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_11_6_torch.float32: "0x04000000A42DA6BE83366C3E8BDEC1BF8B54B9BF82F8E33F26D3F13EDB711ABFAFD1ACBFEA38F4BE541ECF3B06B4F03CD323B9BF3E729BBFC456B6BF7D543D3F8993463ED65CD13EB9EA1DC0C407343EB18352C0839D1A3F5E8F50BC86293EBE16D0ADBF7699E63FC7378BBED90F3A3F99BA843EA60657BFA8154E3FF334943F4CA2CEBF393952BF01BA27BF139A79BF7724143F007AFDBDC09A8BBFF29539BF732F133D3253B4BF215066BFB711153E16B2763F1C4CB93F018309C09FABB7BF19CDA83F7C91FFBE856E2D3F7BA0913FFF29433FD3FFC43F0A411D3E02F8D93EE902673F866EE6BDE73A97BF800AC4BF7D6F45BF29440FC076A73DBFA82A9C3F06868BBFDA518C3EC972B2BF"
    }
  }
#-}
