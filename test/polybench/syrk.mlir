// The lower triangle of C = alpha * A transpose(A) + beta * C
module attributes {dlti.dl_spec = #dlti.dl_spec<f64 = dense<64> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, "dlti.endianness" = "little">, llvm.data_layout = "e-m:e-i64:64-n8:16:32:64-S128", llvm.target_triple = "x86_64-unknown-linux-gnu"} {
  func.func @main(%n: i32, %m: i32, %alpha: f64, %beta: f64, %C: memref<?x?xf64>, %A: memref<?x?xf64>) attributes {llvm.linkage = #llvm.linkage<external>} {
    %0 = arith.index_cast %n : i32 to index
    %1 = arith.index_cast %m : i32 to index
    affine.for %i = 0 to %0 {
      affine.for %j = 0 to affine_map<(d0) -> (d0 + 1)>(%i) {
        %2 = affine.load %C[%i, %j] : memref<?x?xf64>
        %3 = arith.mulf %2, %beta : f64
        affine.store %3, %C[%i, %j] : memref<?x?xf64>
      }
      affine.for %k = 0 to %1 {
        affine.for %j = 0 to affine_map<(d0) -> (d0 + 1)>(%i) {
          %4 = affine.load %C[%i, %j] : memref<?x?xf64>
          %5 = affine.load %A[%i, %k] : memref<?x?xf64>
          %6 = arith.mulf %alpha, %5 : f64
          %7 = affine.load %A[%j, %k] : memref<?x?xf64>
          %8 = arith.mulf %6, %7 : f64
          %9 = arith.addf %4, %8 : f64
          affine.store %9, %C[%i, %j] : memref<?x?xf64>
        }
      }
    }
    return
  }
}
