// RUN: irc-opt %s --split-input-file --pass-pipeline=irc-vta-layers --check-each | filecheck %s
// RUN: irc-run %s --entry unsigned --target vta-sim --check
// RUN: irc-run %s --entry unsigned_border --target vta-sim --check

// An unsigned byte is a signed one and 128, so the sum starts from 128 times that of the weights.
// CHECK-LABEL: @unsigned(
// CHECK:       "dense.bytes" [%d0: 4, %d1: 20] -> tensor<4x20xi8>
// CHECK:       "dense.sums" [%j: 24] -> tensor<24xi32>
// CHECK:       "dense" packed
// CHECK-NOT:     arith.extui
// CHECK:         arith.muli
func.func @unsigned(%a: tensor<4x20xi8>, %w: tensor<24x20xi8>) -> tensor<4x24xi8> {
  %zero = arith.constant 0 : i32
  %nine = arith.constant 9 : i32
  %c = irc_tensor.compute "dense" [%i: 4, %j: 24] -> tensor<4x24xi8> {
    %sum = irc_tensor.reduce [%k: 20] addi(%zero) -> i32 {
      %x = irc_tensor.read %a[%i, %k] : tensor<4x20xi8>
      %y = irc_tensor.read %w[%j, %k] : tensor<24x20xi8>
      %0 = arith.extui %x : i8 to i32
      %1 = arith.extsi %y : i8 to i32
      %2 = arith.muli %0, %1 : i32
      irc_tensor.yield %2 : i32
    }
    %scaled = arith.shrsi %sum, %nine : i32
    %byte = arith.trunci %scaled : i32 to i8
    irc_tensor.yield %byte : i8
  }
  return %c : tensor<4x24xi8>
}

// -----

// A border moves with its factor. Here 128 becomes 0, which DMA can write.
// CHECK-LABEL: @unsigned_border
// CHECK:       "conv" packed
// CHECK:         irc_tensor.read {{.*}} else 0
func.func @unsigned_border(%a: tensor<6x16xi8>, %w: tensor<16x16x3xi8>) -> tensor<6x16xi32> {
  %zero = arith.constant 0 : i32
  %c = irc_tensor.compute "conv" [%i: 6, %j: 16] -> tensor<6x16xi32> {
    %sum = irc_tensor.reduce [%k: 16, %r: 3] addi(%zero) -> i32 {
      %x = irc_tensor.read %a[%i + %r - 1, %k] else -128 : tensor<6x16xi8>
      %y = irc_tensor.read %w[%j, %k, %r] : tensor<16x16x3xi8>
      %0 = arith.extui %x : i8 to i32
      %1 = arith.extui %y : i8 to i32
      %2 = arith.muli %0, %1 : i32
      irc_tensor.yield %2 : i32
    }
    irc_tensor.yield %sum : i32
  }
  return %c : tensor<6x16xi32>
}

// -----

// Nothing bounds these inputs.
// CHECK-LABEL: @wide
// CHECK-NOT:   dense.bytes
// CHECK:       irc.on_host = "it is no sum of products of i8 in i32"
func.func @wide(%a: tensor<4x16xi16>, %w: tensor<16x16xi8>) -> tensor<4x16xi32> {
  %zero = arith.constant 0 : i32
  %c = irc_tensor.compute "dense" [%i: 4, %j: 16] -> tensor<4x16xi32> {
    %sum = irc_tensor.reduce [%k: 16] addi(%zero) -> i32 {
      %x = irc_tensor.read %a[%i, %k] : tensor<4x16xi16>
      %y = irc_tensor.read %w[%j, %k] : tensor<16x16xi8>
      %0 = arith.extsi %x : i16 to i32
      %1 = arith.extsi %y : i8 to i32
      %2 = arith.muli %0, %1 : i32
      irc_tensor.yield %2 : i32
    }
    irc_tensor.yield %sum : i32
  }
  return %c : tensor<4x16xi32>
}
