// C = alpha * A B + beta * C
module attributes {dlti.dl_spec = #dlti.dl_spec<f64 = dense<64> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, "dlti.endianness" = "little">, llvm.data_layout = "e-m:e-i64:64-n8:16:32:64-S128", llvm.target_triple = "x86_64-unknown-linux-gnu"} {
  func.func @main(%ni: i32, %nj: i32, %nk: i32, %alpha: f64, %beta: f64, %C: memref<?x24xf64>, %A: memref<?x24xf64>, %B: memref<?x24xf64>) attributes {llvm.linkage = #llvm.linkage<external>} {
    %0 = arith.index_cast %ni : i32 to index
    %1 = arith.index_cast %nj : i32 to index
    %2 = arith.index_cast %nk : i32 to index
    affine.for %i = 0 to %0 {
      affine.for %j = 0 to %1 {
        %3 = affine.load %C[%i, %j] : memref<?x24xf64>
        %4 = arith.mulf %3, %beta : f64
        affine.store %4, %C[%i, %j] : memref<?x24xf64>
      }
      affine.for %k = 0 to %2 {
        affine.for %j = 0 to %1 {
          %5 = affine.load %C[%i, %j] : memref<?x24xf64>
          %6 = affine.load %A[%i, %k] : memref<?x24xf64>
          %7 = arith.mulf %alpha, %6 : f64
          %8 = affine.load %B[%k, %j] : memref<?x24xf64>
          %9 = arith.mulf %7, %8 : f64
          %10 = arith.addf %5, %9 : f64
          affine.store %10, %C[%i, %j] : memref<?x24xf64>
        }
      }
    }
    return
  }
}
