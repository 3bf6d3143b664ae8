// Solves L x = b by forward substitution
module attributes {dlti.dl_spec = #dlti.dl_spec<f64 = dense<64> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, "dlti.endianness" = "little">, llvm.data_layout = "e-m:e-i64:64-n8:16:32:64-S128", llvm.target_triple = "x86_64-unknown-linux-gnu"} {
  func.func @main(%n: i32, %L: memref<?x24xf64>, %x: memref<?xf64>, %b: memref<?xf64>) attributes {llvm.linkage = #llvm.linkage<external>} {
    %0 = arith.index_cast %n : i32 to index
    affine.for %i = 0 to %0 {
      %1 = affine.load %b[%i] : memref<?xf64>
      affine.store %1, %x[%i] : memref<?xf64>
      affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
        %2 = affine.load %x[%i] : memref<?xf64>
        %3 = affine.load %L[%i, %j] : memref<?x24xf64>
        %4 = affine.load %x[%j] : memref<?xf64>
        %5 = arith.mulf %3, %4 : f64
        %6 = arith.subf %2, %5 : f64
        affine.store %6, %x[%i] : memref<?xf64>
      }
      %7 = affine.load %x[%i] : memref<?xf64>
      %8 = affine.load %L[%i, %i] : memref<?x24xf64>
      %9 = arith.divf %7, %8 : f64
      affine.store %9, %x[%i] : memref<?xf64>
    }
    return
  }
}
