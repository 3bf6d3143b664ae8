// RUN: irc-opt %s --split-input-file --verify-diagnostics

func.func @missing(%n: index) {
  // expected-error @+1 {{expected 2 run-time sizes, got 1}}
  %0 = irc_affine.alloc(%n) : memref<?x?xf32>
  return
}

// -----

func.func @not_an_index(%n: i32) {
  // expected-error @+1 {{a size must be of type index}}
  %0 = irc_affine.alloc(%n) : memref<?xf32>
  return
}

// -----

func.func @no_such_dimension(%a: memref<?xf32>) {
  // expected-error @+1 {{memref<?xf32> has no such dimension}}
  %0 = irc_affine.dim %a, 1 : memref<?xf32>
  return
}

// -----

func.func @triangle(%x: f32) {
  %0 = irc_tensor.compute "sum" [%i: 4] -> tensor<4xf32> {
    // expected-error @+1 {{a size must be defined outside the computation}}
    %1 = irc_tensor.reduce [%k: %i] addf(%x) -> f32 {
      irc_tensor.yield %x : f32
    }
    irc_tensor.yield %1 : f32
  }
  return
}

// -----

func.func @blocked(%x: tensor<?xf32>) {
  // expected-error @+1 {{a blocked dimension must have a static size}}
  %0 = irc_layout.pack "p" %x blocks [0: 8] : tensor<?xf32> to tensor<?x8xf32>
  return
}
