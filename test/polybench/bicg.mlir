// s = transpose(A) r and q = A p, in one pass over A
module attributes {dlti.dl_spec = #dlti.dl_spec<f64 = dense<64> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, "dlti.endianness" = "little">, llvm.data_layout = "e-m:e-i64:64-n8:16:32:64-S128", llvm.target_triple = "x86_64-unknown-linux-gnu"} {
  func.func @main(%m: i32, %n: i32, %A: memref<24x24xf64>, %s: memref<24xf64>, %q: memref<24xf64>, %p: memref<24xf64>, %r: memref<24xf64>) attributes {llvm.linkage = #llvm.linkage<external>} {
    %cst = arith.constant 0.000000e+00 : f64
    %0 = arith.index_cast %m : i32 to index
    %1 = arith.index_cast %n : i32 to index
    affine.for %i = 0 to %0 {
      affine.store %cst, %s[%i] : memref<24xf64>
    }
    affine.for %i = 0 to %1 {
      affine.store %cst, %q[%i] : memref<24xf64>
      affine.for %j = 0 to %0 {
        %2 = affine.load %s[%j] : memref<24xf64>
        %3 = affine.load %r[%i] : memref<24xf64>
        %4 = affine.load %A[%i, %j] : memref<24x24xf64>
        %5 = arith.mulf %3, %4 : f64
        %6 = arith.addf %2, %5 : f64
        affine.store %6, %s[%j] : memref<24xf64>
        %7 = affine.load %q[%i] : memref<24xf64>
        %8 = affine.load %A[%i, %j] : memref<24x24xf64>
        %9 = affine.load %p[%j] : memref<24xf64>
        %10 = arith.mulf %8, %9 : f64
        %11 = arith.addf %7, %10 : f64
        affine.store %11, %q[%i] : memref<24xf64>
      }
    }
    return
  }
}
