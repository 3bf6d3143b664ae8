// A 3x3 convolution from the middle of a ResNet: 256 channels at 14x14, with padding, bias and ReLU.
// A formula stands in for trained weights. It depends on no argument, so irc folds it to a constant.

#all = affine_map<(n, c, h, w) -> (n, c, h, w)>
#channel = affine_map<(n, c, h, w) -> (c)>

func.func @main(%image: tensor<1x256x14x14xf32>) -> tensor<1x256x14x14xf32> {
  %zero = arith.constant 0.0 : f32
  %three = arith.constant 3 : index
  %seven = arith.constant 7 : index
  %period = arith.constant 251 : index
  %middle = arith.constant 125.0 : f32
  %scale = arith.constant 0.000244140625 : f32

  // weights[f, c, y, x] = (((f + 7) * (c + 3) + 7 * (3 * y + x)) mod 251 - 125) / 4096
  %no_weights = tensor.empty() : tensor<256x256x3x3xf32>
  %weights = linalg.generic {
      indexing_maps = [#all], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      outs(%no_weights : tensor<256x256x3x3xf32>) {
  ^bb0(%unused: f32):
    %f = linalg.index 0 : index
    %c = linalg.index 1 : index
    %y = linalg.index 2 : index
    %x = linalg.index 3 : index
    %0 = arith.addi %f, %seven : index
    %1 = arith.addi %c, %three : index
    %2 = arith.muli %0, %1 : index
    %3 = arith.muli %y, %three : index
    %4 = arith.addi %3, %x : index
    %5 = arith.muli %4, %seven : index
    %6 = arith.addi %2, %5 : index
    %7 = arith.remsi %6, %period : index
    %8 = arith.index_cast %7 : index to i32
    %9 = arith.sitofp %8 : i32 to f32
    %10 = arith.subf %9, %middle : f32
    %11 = arith.mulf %10, %scale : f32
    linalg.yield %11 : f32
  } -> tensor<256x256x3x3xf32>

  // bias[f] = (f - 125) / 4096
  %no_bias = tensor.empty() : tensor<256xf32>
  %bias = linalg.generic {indexing_maps = [affine_map<(f) -> (f)>], iterator_types = ["parallel"]}
      outs(%no_bias : tensor<256xf32>) {
  ^bb0(%unused: f32):
    %f = linalg.index 0 : index
    %0 = arith.index_cast %f : index to i32
    %1 = arith.sitofp %0 : i32 to f32
    %2 = arith.subf %1, %middle : f32
    %3 = arith.mulf %2, %scale : f32
    linalg.yield %3 : f32
  } -> tensor<256xf32>

  %padded = tensor.pad %image low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<1x256x14x14xf32> to tensor<1x256x16x16xf32>

  %empty = tensor.empty() : tensor<1x256x14x14xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<1x256x14x14xf32>)
      -> tensor<1x256x14x14xf32>
  %conv = linalg.conv_2d_nchw_fchw
      {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>}
      ins(%padded, %weights : tensor<1x256x16x16xf32>, tensor<256x256x3x3xf32>)
      outs(%zeros : tensor<1x256x14x14xf32>) -> tensor<1x256x14x14xf32>

  %relu = linalg.generic {
      indexing_maps = [#all, #channel, #all],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%conv, %bias : tensor<1x256x14x14xf32>, tensor<256xf32>)
      outs(%empty : tensor<1x256x14x14xf32>) {
  ^bb0(%sum: f32, %b: f32, %unused: f32):
    %0 = arith.addf %sum, %b : f32
    %1 = arith.maximumf %0, %zero : f32
    linalg.yield %1 : f32
  } -> tensor<1x256x14x14xf32>
  return %relu : tensor<1x256x14x14xf32>
}
