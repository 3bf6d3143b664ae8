// RUN: irc-opt %s --split-input-file --verify-diagnostics

func.func @outside() {
  // expected-error @+1 {{expected irc_vta.launch around it}}
  irc_vta.push load to compute
  return
}

// -----

func.func @no_such_queue() {
  irc_vta.launch {
    // expected-error @+1 {{a token passes between compute and either load or store}}
    irc_vta.push load to store
  }
  return
}

// -----

func.func @element(%a: memref<4x16xi8>) {
  irc_vta.launch {
    // expected-error @+1 {{expected a buffer of i32}}
    irc_vta.load %a[0] to acc[0] size(1, 1) stride(1) : memref<4x16xi8>
  }
  return
}

// -----

func.func @constant(%t: tensor<4x16xi8>) {
  %a = irc_affine.from_tensor %t : tensor<4x16xi8>
  irc_vta.launch {
    // expected-error @+1 {{cannot write to a buffer that comes from a tensor}}
    irc_vta.store acc[0] to %a[0] size(1, 1) stride(1) : memref<4x16xi8>
  }
  return
}

// -----

func.func @three_loops() {
  irc_vta.launch {
    // expected-error @+1 {{the hardware counts at most 2 loops}}
    irc_vta.gemm reset loops [a: 2, b: 2, c: 2] dst[a * 4 + b * 2 + c]
  }
  return
}

// -----

func.func @not_linear() {
  irc_vta.launch {
    // expected-error @+1 {{an address must be linear in the kernel's loops}}
    irc_vta.gemm reset loops [p: 8] dst[p mod 4]
  }
  return
}

// -----

func.func @unknown_loop() {
  irc_vta.launch {
    // expected-error @+1 {{there is no loop 'pixels'; did you mean 'pixel'?}}
    irc_vta.alu add imm 1 loops [pixel: 8] dst[pixels]
  }
  return
}

// -----

func.func @no_source() {
  irc_vta.launch {
    // expected-error @+1 {{expected dst, src}}
    irc_vta.alu add loops [p: 8] dst[p]
  }
  return
}
