// RUN: irc-opt %s --split-input-file --pass-pipeline=irc-vta-layers --check-each | filecheck %s
// RUN: irc-run %s --entry wide_sums --target vta-sim --check

// 20 channels and 24 filters each fill two blocks. Zeros in the weights cancel the spare channels.
// CHECK-LABEL: @ragged
// CHECK:       irc_layout.pack "{{.*}}" %a blocks [1: 16] : tensor<4x20xi8> to tensor<4x2x16xi8>
// CHECK:       irc_tensor.read %w[%d0 * 16 + %d2, %d1 * 16 + %d3] else 0
// CHECK:       "dense" packed [%i: 4, %j_o: 2, %j_i: 16]
// CHECK-NEXT:    irc_tensor.reduce [%k_o: 2, %k_i: 16]
// CHECK:       irc_layout.unpack {{.*}} to tensor<4x24xi8>
func.func @ragged(%a: tensor<4x20xi8>, %w: tensor<24x20xi8>) -> tensor<4x24xi8> {
  %zero = arith.constant 0 : i32
  %c = irc_tensor.compute "dense" [%i: 4, %j: 24] -> tensor<4x24xi8> {
    %sum = irc_tensor.reduce [%k: 20] addi(%zero) -> i32 {
      %x = irc_tensor.read %a[%i, %k] : tensor<4x20xi8>
      %y = irc_tensor.read %w[%j, %k] : tensor<24x20xi8>
      %0 = arith.extsi %x : i8 to i32
      %1 = arith.extsi %y : i8 to i32
      %2 = arith.muli %0, %1 : i32
      irc_tensor.yield %2 : i32
    }
    %byte = arith.trunci %sum : i32 to i8
    irc_tensor.yield %byte : i8
  }
  return %c : tensor<4x24xi8>
}

// -----

// VTA starts from zero and stores bytes. The CPU joins them, and adds the initial value.
// CHECK-LABEL: @wide_sums
// CHECK:       "dense" packed
// CHECK-NEXT:    %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK-NEXT:    irc_tensor.reduce {{.*}} addi(%[[ZERO]])
// CHECK:         irc_tensor.yield {{.*}} : i8, i8, i8, i8
// CHECK:       "dense.join"
// CHECK:         arith.addi %{{.*}}, %seven
func.func @wide_sums(%a: tensor<4x16xi8>, %w: tensor<16x16xi8>) -> tensor<4x16xi32> {
  %seven = arith.constant 7 : i32
  %c = irc_tensor.compute "dense" [%i: 4, %j: 16] -> tensor<4x16xi32> {
    %sum = irc_tensor.reduce [%k: 16] addi(%seven) -> i32 {
      %x = irc_tensor.read %a[%i, %k] : tensor<4x16xi8>
      %y = irc_tensor.read %w[%j, %k] : tensor<16x16xi8>
      %0 = arith.extsi %x : i8 to i32
      %1 = arith.extsi %y : i8 to i32
      %2 = arith.muli %0, %1 : i32
      irc_tensor.yield %2 : i32
    }
    irc_tensor.yield %sum : i32
  }
  return %c : tensor<4x16xi32>
}

// -----

// DMA loads whole blocks of i32 into the accumulators, so the CPU widens and spreads the bias.
// CHECK-LABEL: @byte_bias
// CHECK:       "dense.operand" [%i: 4, %j: 16] -> tensor<4x16xi32>
// CHECK:       "dense" packed
// CHECK-NEXT:    %[[BIAS:.*]] = irc_tensor.read {{.*}} : tensor<4x1x16xi32>
// CHECK:         arith.addi %sum, %[[BIAS]]
func.func @byte_bias(%a: tensor<4x16xi8>, %w: tensor<16x16xi8>, %bias: tensor<4xi8>) -> tensor<4x16xi8> {
  %zero = arith.constant 0 : i32
  %c = irc_tensor.compute "dense" [%i: 4, %j: 16] -> tensor<4x16xi8> {
    %sum = irc_tensor.reduce [%k: 16] addi(%zero) -> i32 {
      %x = irc_tensor.read %a[%i, %k] : tensor<4x16xi8>
      %y = irc_tensor.read %w[%j, %k] : tensor<16x16xi8>
      %0 = arith.extsi %x : i8 to i32
      %1 = arith.extsi %y : i8 to i32
      %2 = arith.muli %0, %1 : i32
      irc_tensor.yield %2 : i32
    }
    %narrow = irc_tensor.read %bias[%i] : tensor<4xi8>
    %wide = arith.extsi %narrow : i8 to i32
    %biased = arith.addi %sum, %wide : i32
    %byte = arith.trunci %biased : i32 to i8
    irc_tensor.yield %byte : i8
  }
  return %c : tensor<4x16xi8>
}

// -----

// CHECK-LABEL: @floats
// CHECK-NOT:   pack
// CHECK:       irc.on_host = "it is no sum of products of i8 in i32"
func.func @floats(%a: tensor<4x16xf32>, %w: tensor<16x16xf32>) -> tensor<4x16xf32> {
  %zero = arith.constant 0.0 : f32
  %c = irc_tensor.compute "dense" [%i: 4, %j: 16] -> tensor<4x16xf32> {
    %sum = irc_tensor.reduce [%k: 16] addf(%zero) -> f32 {
      %x = irc_tensor.read %a[%i, %k] : tensor<4x16xf32>
      %y = irc_tensor.read %w[%j, %k] : tensor<16x16xf32>
      %0 = arith.mulf %x, %y : f32
      irc_tensor.yield %0 : f32
    }
    irc_tensor.yield %sum : f32
  }
  return %c : tensor<4x16xf32>
}

// -----

// CHECK-LABEL: @no_filters
// CHECK-NOT:   pack
// CHECK:       irc.on_host = "no axis of its results belongs to the weights alone"
func.func @no_filters(%a: tensor<4x16xi8>, %b: tensor<4x16xi8>) -> tensor<4xi32> {
  %zero = arith.constant 0 : i32
  %c = irc_tensor.compute "dots" [%i: 4] -> tensor<4xi32> {
    %sum = irc_tensor.reduce [%k: 16] addi(%zero) -> i32 {
      %x = irc_tensor.read %a[%i, %k] : tensor<4x16xi8>
      %y = irc_tensor.read %b[%i, %k] : tensor<4x16xi8>
      %0 = arith.extsi %x : i8 to i32
      %1 = arith.extsi %y : i8 to i32
      %2 = arith.muli %0, %1 : i32
      irc_tensor.yield %2 : i32
    }
    irc_tensor.yield %sum : i32
  }
  return %c : tensor<4xi32>
}
