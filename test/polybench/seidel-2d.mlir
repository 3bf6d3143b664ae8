// A nine-point average in place, so every loop carries a dependence
module attributes {dlti.dl_spec = #dlti.dl_spec<f64 = dense<64> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, "dlti.endianness" = "little">, llvm.data_layout = "e-m:e-i64:64-n8:16:32:64-S128", llvm.target_triple = "x86_64-unknown-linux-gnu"} {
  func.func @main(%steps: i32, %n: i32, %A: memref<24x24xf64>) attributes {llvm.linkage = #llvm.linkage<external>} {
    %cst = arith.constant 9.000000e+00 : f64
    %0 = arith.index_cast %steps : i32 to index
    %1 = arith.index_cast %n : i32 to index
    affine.for %t = 0 to %0 {
      affine.for %i = 1 to affine_map<()[s0] -> (s0 - 1)>()[%1] {
        affine.for %j = 1 to affine_map<()[s0] -> (s0 - 1)>()[%1] {
          %2 = affine.load %A[%i - 1, %j - 1] : memref<24x24xf64>
          %3 = affine.load %A[%i - 1, %j] : memref<24x24xf64>
          %4 = arith.addf %2, %3 : f64
          %5 = affine.load %A[%i - 1, %j + 1] : memref<24x24xf64>
          %6 = arith.addf %4, %5 : f64
          %7 = affine.load %A[%i, %j - 1] : memref<24x24xf64>
          %8 = arith.addf %6, %7 : f64
          %9 = affine.load %A[%i, %j] : memref<24x24xf64>
          %10 = arith.addf %8, %9 : f64
          %11 = affine.load %A[%i, %j + 1] : memref<24x24xf64>
          %12 = arith.addf %10, %11 : f64
          %13 = affine.load %A[%i + 1, %j - 1] : memref<24x24xf64>
          %14 = arith.addf %12, %13 : f64
          %15 = affine.load %A[%i + 1, %j] : memref<24x24xf64>
          %16 = arith.addf %14, %15 : f64
          %17 = affine.load %A[%i + 1, %j + 1] : memref<24x24xf64>
          %18 = arith.addf %16, %17 : f64
          %19 = arith.divf %18, %cst : f64
          affine.store %19, %A[%i, %j] : memref<24x24xf64>
        }
      }
    }
    return
  }
}
