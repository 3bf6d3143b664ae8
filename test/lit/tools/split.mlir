// RUN: irc-opt %s --split-input-file --verify-diagnostics | filecheck %s
// RUN: not irc-opt %s --split-input-file 2>&1 | filecheck %s --check-prefix=ERRORS

// CHECK: func.func @first
func.func @first() {
  return
}

// -----

func.func @undefined() -> f32 {
  // ERRORS: split.mlir:14:{{[0-9]+}}: error:
  // expected-error @below {{%absent}}
  return %absent : f32
}

// -----

func.func @misspelt(%x: f32) {
  // ERRORS: split.mlir:21:{{[0-9]+}}: error:
  %y = arith.adf %x, %x : f32  // expected-error-re {{arith.{{ad+f}}}}
  return
}

// -----

// CHECK: // ---{{-}}-
// CHECK: func.func @last
func.func @last() {
  return
}
