// RUN: irc-opt %s | filecheck %s
// RUN: irc-opt %s --mlir-print-op-generic | irc-opt | filecheck %s

// CHECK-LABEL: @constants
func.func @constants() {
  // CHECK: -0.0 : f32
  %0 = arith.constant -0.0 : f32
  // CHECK: 0x7FA00001 : f32
  %1 = arith.constant 0x7FA00001 : f32
  // CHECK: 0xFD01 : f16
  %2 = arith.constant 0xFD01 : f16
  // CHECK: 0.1 : bf16
  %3 = arith.constant 1.000980e-01 : bf16
  // CHECK: 0x7C00 : f16
  %4 = arith.constant 1.0e10 : f16
  // CHECK: 5.0e-324 : f64
  %5 = arith.constant 4.9406564584124654E-324 : f64
  // CHECK: -9223372036854775808 : i64
  %6 = arith.constant -9223372036854775808 : i64
  // CHECK: -1 : i8
  %7 = arith.constant 255 : i8
  // CHECK: dense<{{\[\[}}1.0, 0x7F81], [-0.0, 0xFF80]]> : tensor<2x2xbf16>
  %8 = arith.constant dense<[[1.0, 0x7F81], [-0.0, 0xFF80]]> : tensor<2x2xbf16>
  // CHECK: dense<[true, false, true]> : tensor<3xi1>
  %9 = arith.constant dense<"0x05"> : tensor<3xi1>
  // CHECK: dense<[1.0, 2.0]> : tensor<2xf32>
  %10 = arith.constant dense<"0x0000803F00000040"> : tensor<2xf32>
  // CHECK: dense<7> : tensor<1000x1000xindex>
  %11 = arith.constant dense<7> : tensor<1000x1000xindex>
  // CHECK: dense<> : tensor<0x3xi32>
  %12 = arith.constant dense<> : tensor<0x3xi32>
  // CHECK: dense<[200, 1]> : vector<2xui8>
  %13 = arith.constant dense<[200, 1]> : vector<2xui8>
  // CHECK: dense<[-8, 7]> : tensor<2xi4>
  %14 = arith.constant dense<"0x0807"> : tensor<2xi4>
  // CHECK: dense<(1.0, 2.0)> : tensor<complex<f32>>
  %15 = arith.constant dense<(1.0, 2.0)> : tensor<complex<f32>>
  // CHECK: dense_resource<weights.0> : tensor<2xi16>
  %16 = arith.constant dense_resource<weights.0> : tensor<2xi16>
  // CHECK: dense_resource<__elided__> : tensor<2xf32>
  %17 = arith.constant dense_resource<__elided__> : tensor<2xf32>
  return
}

// CHECK-LABEL: @flags
func.func @flags(%f: f32, %i: i32, %n: index) {
  // CHECK: arith.addf %f, %f fastmath<nnan,contract> {tag} : f32
  %0 = arith.addf %f, %f fastmath<contract, nnan> {tag} : f32
  // CHECK: arith.muli %i, %i overflow<nsw,nuw> : i32
  %1 = arith.muli %i, %i overflow<nuw, nsw> : i32
  // CHECK: arith.cmpf ugt, %f, %f fastmath<fast> : f32
  %2 = arith.cmpf ugt, %f, %f fastmath<fast> : f32
  // CHECK: arith.truncf %f toward_zero fastmath<fast> : f32 to f16
  %3 = arith.truncf %f toward_zero fastmath<fast> : f32 to f16
  // CHECK: arith.trunci %i overflow<nsw> : i32 to i8
  %4 = arith.trunci %i overflow<nsw> : i32 to i8
  // CHECK: arith.divsi %i, %i exact : i32
  %5 = arith.divsi %i, %i exact : i32
  %6:2 = arith.addui_extended %i, %i : i32, i1
  %7:2 = arith.mulsi_extended %i, %i : i32
  %8 = arith.index_castui %n : index to i8
  %9 = arith.remf %f, %f : f32
  %10 = math.fpowi %f, %i : f32, i32
  %11 = math.fma %f, %f, %f fastmath<fast> : f32
  %12 = math.isnan %f : f32
  %13 = math.clampf %f to [%f, %f] : f32
  // CHECK: llvm.mlir.undef : f32
  %14 = llvm.mlir.undef : f32
  // CHECK: ub.poison : i32
  %15 = ub.poison : i32
  return
}

// CHECK-LABEL: @shaped
func.func @shaped(%t: tensor<4xf32>, %v: vector<4xi8>, %c: i1) {
  %0 = arith.cmpf olt, %t, %t : tensor<4xf32>
  // CHECK: arith.select %0, %t, %t : tensor<4xi1>, tensor<4xf32>
  %1 = arith.select %0, %t, %t : tensor<4xi1>, tensor<4xf32>
  // CHECK: arith.select %c, %t, %t : tensor<4xf32>
  %2 = arith.select %c, %t, %t : tensor<4xf32>
  // CHECK: arith.extsi %v : vector<4xi8> to vector<4xi32>
  %3 = arith.extsi %v : vector<4xi8> to vector<4xi32>
  %4 = arith.sitofp %v : vector<4xi8> to vector<4xf32>
  %5 = arith.index_cast %v : vector<4xi8> to vector<4xindex>
  %6 = arith.cmpi sle, %v, %v : vector<4xi8>
  %7 = math.exp %t : tensor<4xf32>
  return
}

// CHECK: weights.0: "0x020000000100FFFF"
{-#
  dialect_resources: {
    builtin: {
      weights.0: "0x020000000100ffff"
    }
  }
#-}
