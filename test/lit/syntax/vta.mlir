// RUN: irc-opt %s | filecheck %s
// RUN: irc-opt %s --mlir-print-op-generic | irc-opt | filecheck %s
// RUN: irc-opt %s --pass-pipeline=irc-simplify | filecheck %s

// CHECK-LABEL: @stream
func.func @stream(%a: memref<64x16xi8>, %w: memref<8x16x16xi8>, %b: memref<4x16xi32>, %c: memref<64x16xi8>) {
  // CHECK-NEXT: irc_vta.launch {
  irc_vta.launch {
    irc_affine.for %k = 0 to 4 {
      // CHECK: irc_vta.load %a[%k * 16] to inp[(%k mod 2) * 256] size(4, 4) stride(4) pads(1, %k floordiv 3, 1, 0) : memref<64x16xi8>
      irc_vta.load %a[%k * 16] to inp[(%k mod 2) * 256] size(4, 4) stride(4) pads(1, %k floordiv 3, 1, 0) : memref<64x16xi8>
      // CHECK-NEXT: irc_vta.load %w[0] to wgt[0] size(8, 1) stride(8) {tag} : memref<8x16x16xi8>
      irc_vta.load %w[0] to wgt[0] size(8, 1) stride(8) pads(0, 0, 0, 0) {tag} : memref<8x16x16xi8>
      // CHECK-NEXT: irc_vta.load %b[%k] to acc[16] size(1, 1) stride(0) : memref<4x16xi32>
      irc_vta.load %b[%k] to acc[16] size(1, 1) stride(0) : memref<4x16xi32>
      // CHECK-NEXT: irc_vta.push load to compute
      // CHECK-NEXT: irc_vta.pop load to compute
      irc_vta.push load to compute
      irc_vta.pop load to compute
      // CHECK-NEXT: irc_vta.gemm reset uops [p: 16] dst[p]
      irc_vta.gemm reset uops [p: 16] dst[p]
      // CHECK-NEXT: irc_vta.gemm loops [r: 3, y: 4] uops [x: 4] dst[y * 4 + x] src[(%k mod 2) * 256 + r + y * 6 + x] wgt[r]
      irc_vta.gemm loops [r: 3, y: 4] uops [x: 4] dst[y * 4 + x] src[y * 6 + x + r + (%k mod 2) * 256] wgt[r]
      // CHECK-NEXT: irc_vta.alu add loops [p: 16] dst[p] src[16]
      irc_vta.alu add loops [p: 16] dst[p] src[16]
      // CHECK-NEXT: irc_vta.alu max imm -128 dst[%k]
      irc_vta.alu max imm -128 dst[%k]
      // CHECK-NEXT: irc_vta.store acc[0] to %c[%k * 16] size(16, 1) stride(16) : memref<64x16xi8>
      irc_vta.store acc[0] to %c[%k * 16] size(16, 1) stride(16) : memref<64x16xi8>
    }
  }
  return
}

// CHECK-LABEL: @other_build
func.func @other_build() {
  // CHECK-NEXT: irc_vta.launch config [5, 15, 16, 20, 18] {
  irc_vta.launch config [5, 15, 16, 20, 18] {
  }
  return
}
