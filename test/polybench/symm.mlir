// C = alpha * A B + beta * C, where A is symmetric and only its lower triangle is read
module attributes {dlti.dl_spec = #dlti.dl_spec<f64 = dense<64> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, "dlti.endianness" = "little">, llvm.data_layout = "e-m:e-i64:64-n8:16:32:64-S128", llvm.target_triple = "x86_64-unknown-linux-gnu"} {
  func.func @main(%m: i32, %n: i32, %alpha: f64, %beta: f64, %C: memref<24x24xf64>, %A: memref<24x24xf64>, %B: memref<24x24xf64>) attributes {llvm.linkage = #llvm.linkage<external>} {
    %cst = arith.constant 0.000000e+00 : f64
    %0 = arith.index_cast %m : i32 to index
    %1 = arith.index_cast %n : i32 to index
    %2 = llvm.mlir.undef : f64
    %sum = memref.alloca() : memref<f64>
    affine.store %2, %sum[] : memref<f64>
    affine.for %i = 0 to %0 {
      affine.for %j = 0 to %1 {
        affine.store %cst, %sum[] : memref<f64>
        affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
          %3 = affine.load %C[%k, %j] : memref<24x24xf64>
          %4 = affine.load %B[%i, %j] : memref<24x24xf64>
          %5 = arith.mulf %alpha, %4 : f64
          %6 = affine.load %A[%i, %k] : memref<24x24xf64>
          %7 = arith.mulf %5, %6 : f64
          %8 = arith.addf %3, %7 : f64
          affine.store %8, %C[%k, %j] : memref<24x24xf64>
          %9 = affine.load %sum[] : memref<f64>
          %10 = affine.load %B[%k, %j] : memref<24x24xf64>
          %11 = affine.load %A[%i, %k] : memref<24x24xf64>
          %12 = arith.mulf %10, %11 : f64
          %13 = arith.addf %9, %12 : f64
          affine.store %13, %sum[] : memref<f64>
        }
        %14 = affine.load %C[%i, %j] : memref<24x24xf64>
        %15 = arith.mulf %beta, %14 : f64
        %16 = affine.load %B[%i, %j] : memref<24x24xf64>
        %17 = arith.mulf %alpha, %16 : f64
        %18 = affine.load %A[%i, %i] : memref<24x24xf64>
        %19 = arith.mulf %17, %18 : f64
        %20 = arith.addf %15, %19 : f64
        %21 = affine.load %sum[] : memref<f64>
        %22 = arith.mulf %alpha, %21 : f64
        %23 = arith.addf %20, %22 : f64
        affine.store %23, %C[%i, %j] : memref<24x24xf64>
      }
    }
    return
  }
}
