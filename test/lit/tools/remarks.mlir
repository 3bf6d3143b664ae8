// DEFINE: %{opt} = irc-opt %s --load %S/Inputs/faulty.py --pass-pipeline=admires-products
// RUN: %{opt} --remarks 2>&1 | filecheck %s
// RUN: %{opt} --remarks --verify-diagnostics
// RUN: not %{opt} --verify-diagnostics 2>&1 | filecheck %s --check-prefix=SILENT

func.func @square(%x: f32) -> f32 {
  // expected-remark @below {{a fine product}}
  // expected-note @below {{of two}}
  %y = arith.mulf %x, %x : f32
  return %y : f32
}

// CHECK: remarks.mlir:9:8: remark: a fine product [admires-products]
// CHECK-NEXT: remarks.mlir:9:8: note: of two
// SILENT: error: expected remark "a fine product" was not produced
