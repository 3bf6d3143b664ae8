// RUN: irc-opt %s --split-input-file --verify-diagnostics --pass-pipeline=irc-lower-to-launches

func.func @threads() {
  // expected-error @+1 {{asks for 2048 threads in a block, over the limit of 1024}}
  irc_gpu.launch blocks [%bx: 1] threads [%tx: 64, %ty: 32] {
  }
  return
}

// -----

func.func @grid() {
  // expected-error @+1 {{asks for 65536 blocks along blockIdx.z, over the limit of 65535}}
  irc_gpu.launch blocks [%bx: 1, %by: 1, %bz: 65536] threads [%tx: 1] {
  }
  return
}

// -----

func.func @memory() {
  // expected-error @+1 {{asks for 49168 bytes of shared memory, over the limit of 49152}}
  irc_gpu.launch blocks [%bx: 1] threads [%tx: 1] {
    // expected-note @+1 {{takes 49156 bytes}}
    %0 = irc_affine.alloc : memref<12289xf32, "shared">
  }
  return
}

// -----

func.func @divergent() {
  irc_gpu.launch blocks [%bx: 1] threads [%tx: 64] {
    // expected-note @+1 {{this differs between threads}}
    irc_affine.for %i = 0 to %tx {
      // expected-error @+1 {{some threads of the block may not reach 'irc_gpu.barrier'}}
      irc_gpu.barrier
    }
  }
  return
}

// -----

func.func @part_of_a_warp(%x: f32) {
  irc_gpu.launch blocks [%bx: 1] threads [%tx: 48] {
    // expected-error @+1 {{the block must be whole warps}}
    %0 = irc_gpu.shuffle %x xor 1 : f32
  }
  return
}

// -----

func.func @on_the_host() {
  // expected-error @+1 {{expected irc_gpu.launch around it}}
  irc_gpu.barrier
  return
}

// -----

func.func @ordered_sum(%x: f32, %y: memref<f32>) {
  // expected-error @+1 {{cannot bind loop 'i' to threadIdx.x: its iterations would race}}
  irc_affine.for %i = 0 to 32 threadIdx.x {
    // expected-note @+2 {{iteration (i=0) writes %y[]}}
    // expected-note @+1 {{iteration (i=1) then writes it}}
    irc_affine.accumulate addf %x, %y[] : memref<f32>
  }
  return
}

// -----

func.func @between_blocks(%x: f32, %y: memref<4x5xf32>) {
  irc_affine.for %i = 0 to 4 blockIdx.y {
    irc_affine.store %x, %y[%i, 4] : memref<4x5xf32>
    // expected-error @+1 {{loops of blocks must be directly nested}}
    irc_affine.for %j = 0 to 4 blockIdx.x {
      irc_affine.store %x, %y[%i, %j] : memref<4x5xf32>
    }
  }
  return
}
