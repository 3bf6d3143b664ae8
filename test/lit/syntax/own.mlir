// RUN: irc-opt %s | filecheck %s
// RUN: irc-opt %s --mlir-print-op-generic | irc-opt | filecheck %s

// CHECK-LABEL: @tensors
func.func @tensors(%x: tensor<4x8xf32>, %zero: f32, %none: index) {
  // CHECK: %y = irc_tensor.compute "sum" packed [%i: 4] -> tensor<4xf32> {
  %y = irc_tensor.compute "sum" packed [%i: 4] -> tensor<4xf32> {
    // CHECK-NEXT: %sum = irc_tensor.reduce [%k: 16] addf(%zero) -> f32 {
    %sum = irc_tensor.reduce [%k: 16] addf(%zero) -> f32 {
      // CHECK-NEXT: irc_tensor.read %x[%i - 1, %k floordiv 2] else -inf {tag} : tensor<4x8xf32>
      %0 = irc_tensor.read %x[%i - 1, %k floordiv 2] else 0xFF800000 {tag} : tensor<4x8xf32>
      irc_tensor.yield %0 : f32
    }
    irc_tensor.yield %sum : f32
  // CHECK: } {stage = "mine"}
  } {stage = "mine"}
  // CHECK: irc_tensor.compute "last" [] -> tensor<f32>, tensor<index> {
  %best, %at = irc_tensor.compute "last" [] -> tensor<f32>, tensor<index> {
    // CHECK-NEXT: irc_tensor.reduce [%k: 4] fold(%b = %zero, %a = %none) -> f32, index {
    %0, %1 = irc_tensor.reduce [%k: 4] fold(%b = %zero, %a = %none) -> f32, index {
      irc_tensor.yield %b, %k : f32, index
    }
    irc_tensor.yield %0, %1 : f32, index
  }
  %both:2 = irc_tensor.compute "both" [] -> tensor<f32>, tensor<f32> {
    // CHECK: irc_tensor.reduce [%k: 4] addf(%zero), maximumf(%zero) -> f32, f32 {
    %0, %1 = irc_tensor.reduce [%k: 4] addf(%zero), maximumf(%zero) -> f32, f32 {
      irc_tensor.yield %zero, %zero : f32, f32
    }
    irc_tensor.yield %0, %1 : f32, f32
  }
  // CHECK: irc_tensor.reshape %x : tensor<4x8xf32> to tensor<32xf32>
  %flat = irc_tensor.reshape %x : tensor<4x8xf32> to tensor<32xf32>
  // CHECK: irc_layout.pack "x.pack" %x blocks [1: 3] order [1, 0] : tensor<4x8xf32> to tensor<3x4x3xf32>
  %p = irc_layout.pack "x.pack" %x blocks [1: 3] order [1, 0] : tensor<4x8xf32> to tensor<3x4x3xf32>
  // CHECK: irc_layout.unpack "x.unpack" %p blocks [0: 3] : tensor<3x4x3xf32> to tensor<7x4xf32>
  %u = irc_layout.unpack "x.unpack" %p blocks [0: 3] order [0, 1] : tensor<3x4x3xf32> to tensor<7x4xf32>
  return
}

// CHECK-LABEL: @loops
func.func @loops(%t: tensor<4x8xf32>) -> tensor<32xf32> {
  // CHECK: %a = irc_affine.from_tensor %t : tensor<4x8xf32>
  %a = irc_affine.from_tensor %t : tensor<4x8xf32>
  %c = irc_affine.alloc : memref<4x8xf32>
  // CHECK: irc_affine.stage "copy" scheduled {
  irc_affine.stage "copy" scheduled {
    // CHECK-NEXT: irc_affine.for %i = 0 to 4 parallel {
    irc_affine.for %i.7 = 0 to 4 parallel {
      // CHECK-NEXT: irc_affine.for %i.1 = max(0, %i - 1) to min(8, %i * 4 + 1) {
      irc_affine.for %i = max(0, %i.7 - 1) to min(8, 1 + 4 * %i.7) {
        // CHECK-NEXT: irc_affine.test %i >= 1, %i + %i.1 <= 8, %i >= %i.1 + 1, %i.1 <= 6, %i == 2
        %inside = irc_affine.test %i.7 >= 1, %i.7 + %i <= 8, %i.7 > %i, %i<7, %i.7 == 2
        // CHECK-NEXT: irc_affine.load %a[%i - 1, %i.1] else 0.0 : memref<4x8xf32>
        %x = irc_affine.load %a[%i.7 - 1, %i] else 0.0 : memref<4x8xf32>
        // CHECK-NEXT: irc_affine.if %inside {
        irc_affine.if %inside {
          irc_affine.store %x, %c[%i.7, %i] : memref<4x8xf32>
        // CHECK: } else {
        } else {
          // CHECK-NEXT: irc_affine.accumulate addf %x, %c[%i, 0] unordered : memref<4x8xf32>
          irc_affine.accumulate addf %x, %c[%i.7, 0] unordered : memref<4x8xf32>
        }
      }
    }
    // CHECK: irc_affine.for %i0 = 0 to 2 unrolled {
    irc_affine.for %0 = 0 to 2 unrolled {
      // CHECK-NEXT: %0 = irc_affine.index -(%i0 mod 2) + 3
      %1 = irc_affine.index 3 - %0 mod 2
    // CHECK-NEXT: } {tag}
    } {tag}
  }
  %flat = irc_affine.view %c : memref<4x8xf32> to memref<32xf32>
  // CHECK: irc_affine.to_tensor %flat : memref<32xf32>
  %result = irc_affine.to_tensor %flat : memref<32xf32>
  return %result : tensor<32xf32>
}

// CHECK-LABEL: @vectors
func.func @vectors(%a: memref<4x8xf32>, %f: f32, %j: index) {
  // CHECK-NEXT: %0 = irc_vector.load %a[row, %j + lane] else 1.5 : memref<4x8xf32>, vector<2x8xf32>
  %0 = irc_vector.load %a[row, %j + lane] else 1.5 : memref<4x8xf32>, vector<2x8xf32>
  // CHECK-NEXT: irc_vector.index %j * 8 + lane : vector<8xindex>
  %1 = irc_vector.index %j * 8 + lane : vector<8xindex>
  // CHECK-NEXT: irc_vector.test %j + lane <= 11 : vector<8xi1>
  %2 = irc_vector.test %j + lane < 12 : vector<8xi1>
  %3 = irc_vector.splat %f : vector<2x8xf32>
  // CHECK: irc_vector.map arith.addf(%0, %3) : vector<2x8xf32>
  %4 = irc_vector.map arith.addf(%0, %3) : vector<2x8xf32>
  // CHECK-NEXT: irc_vector.map arith.cmpf ugt(%4, %0) : vector<2x8xi1>
  %5 = irc_vector.map arith.cmpf ugt(%4, %0) : vector<2x8xi1>
  %6 = irc_vector.fma %0, %3, %4 : vector<2x8xf32>
  %7 = irc_vector.transpose %6 : vector<8x2xf32>
  // CHECK: irc_vector.reduce addf %7 : vector<8x2xf32>
  %8 = irc_vector.reduce addf %7 : vector<8x2xf32>
  // CHECK-NEXT: irc_vector.store %6, %a[row + 2, lane] : memref<4x8xf32>, vector<2x8xf32>
  irc_vector.store %6, %a[2 + row, lane] : memref<4x8xf32>, vector<2x8xf32>
  return
}

// CHECK-LABEL: @patches_and_hints
func.func @patches_and_hints(%a: tensor<?x5xf32>, %m: memref<8x64xf32>, %i: index) {
  // CHECK: %y = irc_layout.interleave %a, %a by [1, 2] : tensor<?x5xf32> to tensor<?x10xf32>
  %y = irc_layout.interleave %a, %a by [1, 2] : tensor<?x5xf32> to tensor<?x10xf32>
  // CHECK-NEXT: irc_affine.prefetch %m at %i * 64 + 4096 count 16 : memref<8x64xf32>
  irc_affine.prefetch %m at %i * 64 + 4096 count 16 : memref<8x64xf32>
  return
}
