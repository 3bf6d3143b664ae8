// RUN: irc-translate %s --to-llvm --cpu=avx2 | filecheck %s --check-prefix=LLVM
// RUN: irc-translate %s --to-asm --cpu=avx2 --threads=1 | filecheck %s --check-prefix=AVX2
// RUN: irc-translate - --to-asm --cpu=neon -o %t < %s && filecheck %s --check-prefix=NEON < %t
// RUN: irc-translate %s --to-llvm --target-triple=arm64-linux --mcpu=cortex-a76 | filecheck %s --check-prefix=CROSS
// RUN: not irc-translate %s --to-library -o %t.a 2>&1 | filecheck %s --check-prefix=SUFFIX

func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
  %y = linalg.add ins(%x, %x : tensor<64xf32>, tensor<64xf32>) outs(%x : tensor<64xf32>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}

// LLVM: fadd {{.*}}<{{[0-9]+}} x float>
// CROSS: target triple = "aarch64-unknown-linux-gnu"
// CROSS: fadd {{.*}}<4 x float>
// SUFFIX: --to-library needs -o NAME.so or -o NAME.o
// AVX2: vaddps {{.*}}ymm
// NEON: fadd v{{[0-9]+}}.4s
