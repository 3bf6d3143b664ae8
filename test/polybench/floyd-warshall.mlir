// The shortest paths between all pairs of nodes
module attributes {dlti.dl_spec = #dlti.dl_spec<f64 = dense<64> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, "dlti.endianness" = "little">, llvm.data_layout = "e-m:e-i64:64-n8:16:32:64-S128", llvm.target_triple = "x86_64-unknown-linux-gnu"} {
  func.func @main(%n: i32, %path: memref<?x?xf64>) attributes {llvm.linkage = #llvm.linkage<external>} {
    %0 = arith.index_cast %n : i32 to index
    affine.for %k = 0 to %0 {
      affine.for %i = 0 to %0 {
        affine.for %j = 0 to %0 {
          %1 = affine.load %path[%i, %j] : memref<?x?xf64>
          %2 = affine.load %path[%i, %k] : memref<?x?xf64>
          %3 = affine.load %path[%k, %j] : memref<?x?xf64>
          %4 = arith.addf %2, %3 : f64
          %5 = arith.cmpf olt, %1, %4 : f64
          %6 = arith.select %5, %1, %4 : f64
          affine.store %6, %path[%i, %j] : memref<?x?xf64>
        }
      }
    }
    return
  }
}
