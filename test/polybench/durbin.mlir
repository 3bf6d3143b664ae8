// Solves the Toeplitz system that r defines, by the Levinson-Durbin recursion
module attributes {dlti.dl_spec = #dlti.dl_spec<f64 = dense<64> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, "dlti.endianness" = "little">, llvm.data_layout = "e-m:e-i64:64-n8:16:32:64-S128", llvm.target_triple = "x86_64-unknown-linux-gnu"} {
  func.func @main(%n: i32, %r: memref<24xf64>, %y: memref<24xf64>) attributes {llvm.linkage = #llvm.linkage<external>} {
    %cst = arith.constant 1.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f64
    %0 = arith.index_cast %n : i32 to index
    %1 = llvm.mlir.undef : f64
    %alpha = memref.alloca() : memref<f64>
    affine.store %1, %alpha[] : memref<f64>
    %beta = memref.alloca() : memref<f64>
    affine.store %1, %beta[] : memref<f64>
    %sum = memref.alloca() : memref<f64>
    affine.store %1, %sum[] : memref<f64>
    %z = memref.alloca() : memref<24xf64>
    %2 = affine.load %r[0] : memref<24xf64>
    %3 = arith.negf %2 : f64
    affine.store %3, %y[0] : memref<24xf64>
    affine.store %cst, %beta[] : memref<f64>
    %4 = affine.load %r[0] : memref<24xf64>
    %5 = arith.negf %4 : f64
    affine.store %5, %alpha[] : memref<f64>
    affine.for %k = 1 to %0 {
      %6 = affine.load %beta[] : memref<f64>
      %7 = affine.load %alpha[] : memref<f64>
      %8 = affine.load %alpha[] : memref<f64>
      %9 = arith.mulf %7, %8 : f64
      %10 = arith.subf %cst, %9 : f64
      %11 = arith.mulf %6, %10 : f64
      affine.store %11, %beta[] : memref<f64>
      affine.store %cst_0, %sum[] : memref<f64>
      affine.for %i = 0 to affine_map<(d0) -> (d0)>(%k) {
        %12 = affine.load %sum[] : memref<f64>
        %13 = affine.load %r[%k - %i - 1] : memref<24xf64>
        %14 = affine.load %y[%i] : memref<24xf64>
        %15 = arith.mulf %13, %14 : f64
        %16 = arith.addf %12, %15 : f64
        affine.store %16, %sum[] : memref<f64>
      }
      %17 = affine.load %r[%k] : memref<24xf64>
      %18 = affine.load %sum[] : memref<f64>
      %19 = arith.addf %17, %18 : f64
      %20 = arith.negf %19 : f64
      %21 = affine.load %beta[] : memref<f64>
      %22 = arith.divf %20, %21 : f64
      affine.store %22, %alpha[] : memref<f64>
      affine.for %i = 0 to affine_map<(d0) -> (d0)>(%k) {
        %23 = affine.load %y[%i] : memref<24xf64>
        %24 = affine.load %alpha[] : memref<f64>
        %25 = affine.load %y[%k - %i - 1] : memref<24xf64>
        %26 = arith.mulf %24, %25 : f64
        %27 = arith.addf %23, %26 : f64
        affine.store %27, %z[%i] : memref<24xf64>
      }
      affine.for %i = 0 to affine_map<(d0) -> (d0)>(%k) {
        %28 = affine.load %z[%i] : memref<24xf64>
        affine.store %28, %y[%i] : memref<24xf64>
      }
      %29 = affine.load %alpha[] : memref<f64>
      affine.store %29, %y[%k] : memref<24xf64>
    }
    return
  }
}
