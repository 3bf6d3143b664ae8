// Solves U x = b from the last row up, so subscripts count down from the size
module attributes {dlti.dl_spec = #dlti.dl_spec<f64 = dense<64> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, "dlti.endianness" = "little">, llvm.data_layout = "e-m:e-i64:64-n8:16:32:64-S128", llvm.target_triple = "x86_64-unknown-linux-gnu"} {
  func.func @main(%n: i32, %U: memref<24x24xf64>, %x: memref<24xf64>, %b: memref<24xf64>) attributes {llvm.linkage = #llvm.linkage<external>} {
    %0 = arith.index_cast %n : i32 to index
    %1 = llvm.mlir.undef : f64
    %rest = memref.alloca() : memref<f64>
    affine.store %1, %rest[] : memref<f64>
    affine.for %i = 0 to %0 {
      %2 = affine.load %b[symbol(%0) - %i - 1] : memref<24xf64>
      affine.store %2, %rest[] : memref<f64>
      affine.for %j = affine_map<(d0)[s0] -> (s0 - d0)>(%i)[%0] to %0 {
        %3 = affine.load %rest[] : memref<f64>
        %4 = affine.load %U[symbol(%0) - %i - 1, %j] : memref<24x24xf64>
        %5 = affine.load %x[%j] : memref<24xf64>
        %6 = arith.mulf %4, %5 : f64
        %7 = arith.subf %3, %6 : f64
        affine.store %7, %rest[] : memref<f64>
      }
      %8 = affine.load %rest[] : memref<f64>
      %9 = affine.load %U[symbol(%0) - %i - 1, symbol(%0) - %i - 1] : memref<24x24xf64>
      %10 = arith.divf %8, %9 : f64
      affine.store %10, %x[symbol(%0) - %i - 1] : memref<24xf64>
    }
    return
  }
}
