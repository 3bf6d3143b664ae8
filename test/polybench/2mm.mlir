// D = alpha * A B C + beta * D, by way of T
module attributes {dlti.dl_spec = #dlti.dl_spec<f64 = dense<64> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, "dlti.endianness" = "little">, llvm.data_layout = "e-m:e-i64:64-n8:16:32:64-S128", llvm.target_triple = "x86_64-unknown-linux-gnu"} {
  func.func @main(%ni: i32, %nj: i32, %nk: i32, %nl: i32, %alpha: f64, %beta: f64, %T: memref<24x24xf64>, %A: memref<24x24xf64>, %B: memref<24x24xf64>, %C: memref<24x24xf64>, %D: memref<24x24xf64>) attributes {llvm.linkage = #llvm.linkage<external>} {
    %cst = arith.constant 0.000000e+00 : f64
    %0 = arith.index_cast %ni : i32 to index
    %1 = arith.index_cast %nj : i32 to index
    %2 = arith.index_cast %nk : i32 to index
    %3 = arith.index_cast %nl : i32 to index
    affine.for %i = 0 to %0 {
      affine.for %j = 0 to %1 {
        affine.store %cst, %T[%i, %j] : memref<24x24xf64>
        affine.for %k = 0 to %2 {
          %4 = affine.load %T[%i, %j] : memref<24x24xf64>
          %5 = affine.load %A[%i, %k] : memref<24x24xf64>
          %6 = arith.mulf %alpha, %5 : f64
          %7 = affine.load %B[%k, %j] : memref<24x24xf64>
          %8 = arith.mulf %6, %7 : f64
          %9 = arith.addf %4, %8 : f64
          affine.store %9, %T[%i, %j] : memref<24x24xf64>
        }
      }
    }
    affine.for %i = 0 to %0 {
      affine.for %j = 0 to %3 {
        %10 = affine.load %D[%i, %j] : memref<24x24xf64>
        %11 = arith.mulf %10, %beta : f64
        affine.store %11, %D[%i, %j] : memref<24x24xf64>
        affine.for %k = 0 to %1 {
          %12 = affine.load %D[%i, %j] : memref<24x24xf64>
          %13 = affine.load %T[%i, %k] : memref<24x24xf64>
          %14 = affine.load %C[%k, %j] : memref<24x24xf64>
          %15 = arith.mulf %13, %14 : f64
          %16 = arith.addf %12, %15 : f64
          affine.store %16, %D[%i, %j] : memref<24x24xf64>
        }
      }
    }
    return
  }
}
