// RUN: irc-opt %s --pass-pipeline='irc-cpu{cpu=avx2 threads=2}' -o %t.once
// RUN: filecheck %s --input-file %t.once
// RUN: irc-opt %t.once --pass-pipeline='irc-cpu{cpu=avx2 threads=2}' -o %t.twice
// RUN: diff %t.once %t.twice
// RUN: irc-run %t.once --check
// RUN: irc-translate %s --to-asm --cpu avx2 | filecheck %s --check-prefix=AVX2
// RUN: irc-translate %s --to-asm --cpu avx512 | filecheck %s --check-prefix=AVX512
// RUN: irc-translate %s --to-asm --cpu neon | filecheck %s --check-prefix=NEON

// CHECK: irc_affine.stage "matmul" scheduled
// CHECK:   parallel
// CHECK:     unrolled
// CHECK:       irc_vector.fma

// The accumulators stay in registers: no multiply-add touches the stack.
// AVX2-NOT:   {{vfmadd.*rsp}}
// AVX2:       {{vfmadd231ps.*ymm}}
// AVX2-NOT:   {{vfmadd.*rsp}}
// AVX512:     {{vfmadd231ps.*zmm}}
// AVX512-NOT: {{vfmadd.*rsp}}
// NEON:       {{fmla.*4s}}
func.func @main(%a: tensor<100x130xf32>, %b: tensor<130x197xf32>) -> tensor<100x197xf32> {
  %z = arith.constant dense<0.0> : tensor<100x197xf32>
  %c = linalg.matmul ins(%a, %b : tensor<100x130xf32>, tensor<130x197xf32>)
                     outs(%z : tensor<100x197xf32>) -> tensor<100x197xf32>
  return %c : tensor<100x197xf32>
}
