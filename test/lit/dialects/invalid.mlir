// RUN: irc-opt %s --split-input-file --verify-diagnostics

func.func @rank(%a: memref<4x4xf32>) {
  // expected-error @+1 {{expected 2 subscripts for memref<4x4xf32>, got 1}}
  %0 = irc_affine.load %a[0] : memref<4x4xf32>
  return
}

// -----

func.func @element(%x: f64, %a: memref<4xf32>) {
  // expected-error @+1 {{expected an element of type f32, got f64}}
  "irc_affine.store"(%x, %a) <{expressions = #irc_affine.indices<0>}> : (f64, memref<4xf32>) -> ()
  return
}

// -----

func.func @static_bounds(%x: f32, %a: memref<21xf32>) {
  irc_affine.for %i = 0 to 3 {
    irc_affine.for %j = 0 to 8 {
      // expected-error @+1 {{this access reaches [21], which is outside memref<21xf32>}}
      irc_affine.store %x, %a[%i * 8 + %j] : memref<21xf32>
    }
  }
  return
}

// -----

func.func @lanes_out_of_bounds(%a: memref<7xf32>) {
  // expected-error @+1 {{this access reaches [7]}}
  %0 = irc_vector.load %a[lane] : memref<7xf32>, vector<8xf32>
  return
}

// -----

func.func @read_out_of_bounds(%a: tensor<4xf32>) {
  %b = irc_tensor.compute "shift" [%i: 4] -> tensor<4xf32> {
    // expected-error @+1 {{this access reaches [-1]}}
    %0 = irc_tensor.read %a[%i - 1] : tensor<4xf32>
    irc_tensor.yield %0 : f32
  }
  return
}

// -----

func.func @yield_type(%x: f64) {
  // expected-error @+1 {{expected to yield (f32), got (f64)}}
  %b = irc_tensor.compute "fill" [%i: 4] -> tensor<4xf32> {
    irc_tensor.yield %x : f64
  }
  return
}

// -----

func.func @combiner(%x: f32) {
  %b = irc_tensor.compute "sum" [] -> tensor<f32> {
    // expected-error @+1 {{'subf' is not a combiner of f32}}
    %0 = irc_tensor.reduce [%k: 4] subf(%x) -> f32 {
      irc_tensor.yield %x : f32
    }
    irc_tensor.yield %0 : f32
  }
  return
}

// -----

func.func @packed_type(%a: tensor<12xf32>) {
  // expected-error @+1 {{expected the packed type tensor<2x8xf32>, got tensor<1x8xf32>}}
  %b = irc_layout.pack "p" %a blocks [0: 8] : tensor<12xf32> to tensor<1x8xf32>
  return
}

// -----

func.func @tensors_do_not_change(%x: f32, %a: tensor<4xf32>) {
  %m = irc_affine.from_tensor %a : tensor<4xf32>
  // expected-error @+1 {{cannot write to a buffer that comes from a tensor}}
  irc_affine.store %x, %m[0] : memref<4xf32>
  return
}

// -----

func.func @written_after_it_became_a_tensor(%x: f32) -> tensor<1xf32> {
  %m = irc_affine.alloc : memref<1xf32>
  %t = irc_affine.to_tensor %m : memref<1xf32>
  // expected-error @+1 {{cannot write to a buffer that has become a tensor}}
  irc_affine.store %x, %m[0] : memref<1xf32>
  return %t : tensor<1xf32>
}

// -----

func.func @a_false_promise(%a: memref<8xf32>) {
  // expected-error @+1 {{cannot run loop 'i' in parallel}}
  irc_affine.for %i = 0 to 7 parallel {
    // expected-note @+1 {{iteration (i=1) then reads it}}
    %x = irc_affine.load %a[%i] : memref<8xf32>
    // expected-note @+1 {{iteration (i=0) writes %a[1]}}
    irc_affine.store %x, %a[%i + 1] : memref<8xf32>
  }
  return
}

// -----

// expected-error @+1 {{a rank of 17 is over the limit of 16}}
func.func @rank_limit(%a: tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) {
  return
}

// -----

// expected-error @+1 {{over the limit of 68719476736}}
func.func @size_limit(%a: tensor<1000000x1000000xf32>) {
  return
}

// -----

func.func @sources(%a: tensor<3xf32>) {
  // expected-error @+1 {{expected 3 sources, got 2}}
  %0 = irc_layout.interleave %a, %a by [3] : tensor<3xf32> to tensor<9xf32>
  return
}

// -----

func.func @factors(%a: tensor<3x3xf32>) {
  // expected-error @+1 {{expected 2 factors, got 1}}
  %0 = irc_layout.interleave %a, %a by [2] : tensor<3x3xf32> to tensor<6x3xf32>
  return
}

// -----

func.func @signs(%a: tensor<3x3xf32>) {
  // expected-error @+1 {{a factor must be positive}}
  %0 = irc_layout.interleave %a by [-1, -1] : tensor<3x3xf32> to tensor<3x3xf32>
  return
}

// -----

func.func @woven(%a: tensor<3xf32>) {
  // expected-error @+1 {{expected tensor<6xf32>, got tensor<7xf32>}}
  %0 = irc_layout.interleave %a, %a by [2] : tensor<3xf32> to tensor<7xf32>
  return
}

// -----

func.func @open(%a: tensor<?xf32>) {
  // expected-error @+1 {{an interleaved dimension must have a static size}}
  %0 = irc_layout.interleave %a, %a by [2] : tensor<?xf32> to tensor<?xf32>
  return
}

// -----

func.func @unlike(%a: tensor<?x2xf32>, %b: tensor<?x2xf32>) {
  // expected-error @+1 {{expected sources of one type and size}}
  %0 = irc_layout.interleave %a, %b by [1, 2] : tensor<?x2xf32> to tensor<?x4xf32>
  return
}

// -----

func.func @count(%a: memref<8xf32>) {
  // expected-error @+1 {{expected a count from 1 to 4096}}
  irc_affine.prefetch %a at 0 count 0 : memref<8xf32>
  return
}
