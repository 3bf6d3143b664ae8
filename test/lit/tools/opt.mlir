// RUN: irc-opt %s | irc-opt | irc-opt - -o /dev/stdout | filecheck %s
// RUN: irc-opt %s --mlir-print-op-generic | filecheck %s --check-prefix=GENERIC
// RUN: irc-opt %s --mlir-print-debuginfo | filecheck %s --check-prefix=DEBUG
// RUN: irc-opt %s --numerics=strict --pass-pipeline='builtin.module(func.func(irc-import))' | filecheck %s --check-prefix=STRICT
// RUN: irc-opt %s --pass-pipeline=irc-cpu --mlir-print-ir-after-all --mlir-timing -o %t 2>&1 | filecheck %s --check-prefix=WATCH
// RUN: not irc-opt %s --pass-pipeline='irc-import,irc-cpu{thread=2}' 2>&1 | filecheck %s --check-prefix=TYPO
// RUN: irc-opt --list-passes | filecheck %s --check-prefix=LIST

func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = linalg.add ins(%x, %x : tensor<8xf32>, tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK: = linalg.add ins(
// GENERIC: = "linalg.add"(
// DEBUG: opt.mlir":10:

// STRICT: irc.numerics = "strict"
// STRICT: irc_tensor.compute

// WATCH-NOT: IR Dump After irc-cpu
// WATCH: IR Dump After irc-import
// WATCH: irc_tensor.compute
// WATCH: IR Dump After
// WATCH: seconds share step
// WATCH-NEXT: % parse
// WATCH-NEXT: % irc-import
// WATCH: 100.0% total

// TYPO: <pipeline>:1:20: error: 'irc-cpu' has no option 'thread'; did you mean 'threads'?
// TYPO-NEXT: irc-import,irc-cpu{thread=2}
// TYPO-NEXT: ^

// LIST: irc-cpu{[cpu=NAME] [threads=INT] [schedule=NAME]}
