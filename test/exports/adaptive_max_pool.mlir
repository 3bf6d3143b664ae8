module {
  func.func @main(%arg0: tensor<3x2x7x9xf32>) -> tensor<3x2x3x4xf32> {
    %cst = arith.constant 0xFF800000 : f32
    %0 = tensor.empty() : tensor<3x2x3x4xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<3x2x3x4xf32>) -> tensor<3x2x3x4xf32>
    %2 = tensor.empty() : tensor<3x3xf32>
    %3 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%arg0, %2 : tensor<3x2x7x9xf32>, tensor<3x3xf32>) outs(%1 : tensor<3x2x3x4xf32>) -> tensor<3x2x3x4xf32>
    return %3 : tensor<3x2x3x4xf32>
  }
}
