// RUN: irc-opt %s --pass-pipeline=irc-import,irc-drop-dead-results | filecheck %s

#all = affine_map<(i) -> (i)>
#none = affine_map<(i) -> ()>

func.func private @max(%x: tensor<8xf32>, %low: tensor<f32>, %at: tensor<i64>)
    -> (tensor<f32>, tensor<1xi64>) {
  %r:2 = linalg.generic {indexing_maps = [#all, #none, #none], iterator_types = ["reduction"]}
      ins(%x : tensor<8xf32>) outs(%low, %at : tensor<f32>, tensor<i64>) {
  ^bb0(%in: f32, %best: f32, %position: i64):
    %index = linalg.index 0 : index
    %here = arith.index_cast %index : index to i64
    %larger = arith.maximumf %in, %best : f32
    %wins = arith.cmpf ogt, %in, %best : f32
    %chosen = arith.select %wins, %here, %position : i64
    linalg.yield %larger, %chosen : f32, i64
  } -> (tensor<f32>, tensor<i64>)
  %kept = tensor.expand_shape %r#1 [] output_shape [1] : tensor<i64> into tensor<1xi64>
  return %r#0, %kept : tensor<f32>, tensor<1xi64>
}

// Only a dead reshape reads the position.
// CHECK-LABEL: @value
// CHECK:       irc_tensor.reduce [{{.*}}] maximumf({{.*}}) -> f32 {
// CHECK-NEXT:    irc_tensor.read %x
// CHECK-NEXT:    irc_tensor.yield
func.func @value(%x: tensor<8xf32>, %low: tensor<f32>, %at: tensor<i64>) -> tensor<f32> {
  %r:2 = call @max(%x, %low, %at) : (tensor<8xf32>, tensor<f32>, tensor<i64>) -> (tensor<f32>, tensor<1xi64>)
  return %r#0 : tensor<f32>
}

// The position needs the running maximum, so the fold stays whole.
// CHECK-LABEL: @position
// CHECK:       irc_tensor.compute {{.*}} -> tensor<i64> {
// CHECK:       fold({{.*}}) -> f32, i64
func.func @position(%x: tensor<8xf32>, %low: tensor<f32>, %at: tensor<i64>) -> tensor<1xi64> {
  %r:2 = call @max(%x, %low, %at) : (tensor<8xf32>, tensor<f32>, tensor<i64>) -> (tensor<f32>, tensor<1xi64>)
  return %r#1 : tensor<1xi64>
}

// CHECK-LABEL: @checked
// CHECK:       cf.assert
func.func @checked(%x: tensor<8xi1>) {
  %unused = irc_tensor.compute "check" [%i: 8] -> tensor<8xi1> {
    %0 = irc_tensor.read %x[%i] : tensor<8xi1>
    cf.assert %0, "every element must hold"
    irc_tensor.yield %0 : i1
  }
  return
}
