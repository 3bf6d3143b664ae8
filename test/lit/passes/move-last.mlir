// RUN: irc-opt %s --schedule %S/Inputs/channels-last.sched | filecheck %s
// RUN: irc-run %s --schedule %S/Inputs/channels-last.sched --check

// The two stages agree, so nothing is copied between them. %row has no channels to move.
// CHECK:       %[[X:.*]] = irc_layout.pack "scale.pack" %x blocks [] order [1, 2, 0]
// CHECK-NEXT:  %[[Y:.*]] = irc_tensor.compute "scale" packed [%h: 5, %w: 6, %c: 4]
// CHECK-NEXT:    irc_tensor.read %[[X]][%h, %w, %c]
// CHECK-NEXT:    irc_tensor.read %row[%w]
// CHECK-NOT:   irc_layout
// CHECK:       irc_tensor.compute "sum" packed [%h: 5, %c: 4]
// CHECK:         irc_tensor.read %[[Y]][%h, %w, %c]
// CHECK:       irc_layout.unpack "sum.unpack" {{.*}} order [1, 0] : tensor<5x4xf32> to tensor<4x5xf32>
func.func @main(%x: tensor<4x5x6xf32>, %row: tensor<6xf32>) -> tensor<4x5xf32> {
  %zero = arith.constant 0.0 : f32
  %y = irc_tensor.compute "scale" [%c: 4, %h: 5, %w: 6] -> tensor<4x5x6xf32> {
    %0 = irc_tensor.read %x[%c, %h, %w] : tensor<4x5x6xf32>
    %1 = irc_tensor.read %row[%w] : tensor<6xf32>
    %2 = arith.mulf %0, %1 : f32
    irc_tensor.yield %2 : f32
  }
  %z = irc_tensor.compute "sum" [%c: 4, %h: 5] -> tensor<4x5xf32> {
    %total = irc_tensor.reduce [%w: 6] addf(%zero) -> f32 {
      %0 = irc_tensor.read %y[%c, %h, %w] : tensor<4x5x6xf32>
      irc_tensor.yield %0 : f32
    }
    irc_tensor.yield %total : f32
  }
  return %z : tensor<4x5xf32>
}
