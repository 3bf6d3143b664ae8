// c = min(max((a @ w.T + bias) >> 8, 0), 127), written in irc_vta. Each of four tiles of 32 rows
// passes through one of two slots, so that loads, products and stores overlap.
func.func @main(%a: memref<128x16xi8>, %w: memref<16x16xi8>, %bias: memref<16xi32>,
                %c: memref<128x16xi8>) {
  irc_vta.launch {
    irc_affine.stage "dense" {
      irc_vta.load %w[0] to wgt[0] size(1, 1) stride(1) : memref<16x16xi8>
      irc_vta.load %bias[0] to acc[64] size(1, 1) stride(1) : memref<16xi32>
      irc_affine.for %t = 0 to 4 {
        %reuses = irc_affine.test %t >= 2
        %is_reused = irc_affine.test %t < 2
        irc_affine.if %reuses {
          irc_vta.pop compute to load
          irc_vta.pop store to compute
        }
        irc_vta.load %a[%t * 32] to inp[(%t mod 2) * 32] size(32, 1) stride(32) : memref<128x16xi8>
        irc_vta.push load to compute

        irc_vta.gemm reset loops [r: 32] dst[(%t mod 2) * 32 + r]
        irc_vta.pop load to compute
        irc_vta.gemm loops [r: 32] dst[(%t mod 2) * 32 + r] src[(%t mod 2) * 32 + r] wgt[0]
        irc_affine.if %is_reused {
          irc_vta.push compute to load
        }
        irc_vta.alu add loops [r: 32] dst[(%t mod 2) * 32 + r] src[64]
        irc_vta.alu shr imm 8 loops [r: 32] dst[(%t mod 2) * 32 + r]
        irc_vta.alu max imm 0 loops [r: 32] dst[(%t mod 2) * 32 + r]
        irc_vta.alu min imm 127 loops [r: 32] dst[(%t mod 2) * 32 + r]
        irc_vta.push compute to store

        irc_vta.pop compute to store
        irc_vta.store acc[(%t mod 2) * 32] to %c[%t * 32] size(32, 1) stride(32) : memref<128x16xi8>
        irc_affine.if %is_reused {
          irc_vta.push store to compute
        }
      }
    }
  }
  return
}
