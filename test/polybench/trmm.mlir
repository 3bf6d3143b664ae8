// B = alpha * transpose(A) B, where A is lower triangular with a diagonal of ones
module attributes {dlti.dl_spec = #dlti.dl_spec<f64 = dense<64> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, "dlti.endianness" = "little">, llvm.data_layout = "e-m:e-i64:64-n8:16:32:64-S128", llvm.target_triple = "x86_64-unknown-linux-gnu"} {
  func.func @main(%m: i32, %n: i32, %alpha: f64, %A: memref<24x24xf64>, %B: memref<24x24xf64>) attributes {llvm.linkage = #llvm.linkage<external>} {
    %0 = arith.index_cast %m : i32 to index
    %1 = arith.index_cast %n : i32 to index
    affine.for %i = 0 to %0 {
      affine.for %j = 0 to %1 {
        affine.for %k = affine_map<(d0) -> (d0 + 1)>(%i) to %0 {
          %2 = affine.load %B[%i, %j] : memref<24x24xf64>
          %3 = affine.load %A[%k, %i] : memref<24x24xf64>
          %4 = affine.load %B[%k, %j] : memref<24x24xf64>
          %5 = arith.mulf %3, %4 : f64
          %6 = arith.addf %2, %5 : f64
          affine.store %6, %B[%i, %j] : memref<24x24xf64>
        }
        %7 = affine.load %B[%i, %j] : memref<24x24xf64>
        %8 = arith.mulf %7, %alpha : f64
        affine.store %8, %B[%i, %j] : memref<24x24xf64>
      }
    }
    return
  }
}
