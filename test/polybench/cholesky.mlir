// Replaces the lower triangle of A by L, where A = L transpose(L)
module attributes {dlti.dl_spec = #dlti.dl_spec<f64 = dense<64> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, "dlti.endianness" = "little">, llvm.data_layout = "e-m:e-i64:64-n8:16:32:64-S128", llvm.target_triple = "x86_64-unknown-linux-gnu"} {
  func.func @main(%n: i32, %A: memref<24x24xf64>) attributes {llvm.linkage = #llvm.linkage<external>} {
    %0 = arith.index_cast %n : i32 to index
    affine.for %i = 0 to %0 {
      affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
        affine.for %k = 0 to affine_map<(d0) -> (d0)>(%j) {
          %1 = affine.load %A[%i, %j] : memref<24x24xf64>
          %2 = affine.load %A[%i, %k] : memref<24x24xf64>
          %3 = affine.load %A[%j, %k] : memref<24x24xf64>
          %4 = arith.mulf %2, %3 : f64
          %5 = arith.subf %1, %4 : f64
          affine.store %5, %A[%i, %j] : memref<24x24xf64>
        }
        %6 = affine.load %A[%i, %j] : memref<24x24xf64>
        %7 = affine.load %A[%j, %j] : memref<24x24xf64>
        %8 = arith.divf %6, %7 : f64
        affine.store %8, %A[%i, %j] : memref<24x24xf64>
      }
      affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
        %9 = affine.load %A[%i, %i] : memref<24x24xf64>
        %10 = affine.load %A[%i, %k] : memref<24x24xf64>
        %11 = affine.load %A[%i, %k] : memref<24x24xf64>
        %12 = arith.mulf %10, %11 : f64
        %13 = arith.subf %9, %12 : f64
        affine.store %13, %A[%i, %i] : memref<24x24xf64>
      }
      %14 = affine.load %A[%i, %i] : memref<24x24xf64>
      %15 = math.sqrt %14 : f64
      affine.store %15, %A[%i, %i] : memref<24x24xf64>
    }
    return
  }
}
