// RUN: irc-opt %s --pass-pipeline='irc-lower-to-loops,irc-cpu-layers{cpu=avx2 threads=2}' \
// RUN:   | filecheck %s

// Each thread takes strips, and runs through each in bands.
// CHECK-LABEL: @large
// CHECK:       irc_affine.for %band = 0 to {{[0-9]+}} parallel
// CHECK-NEXT:    irc_affine.stage "second.layers_1"
// CHECK:           irc_affine.for %band
// CHECK:             irc_affine.stage "first"
// CHECK:             irc_affine.stage "second"
func.func @large(%in: tensor<2048x1024xf32>) -> tensor<2044x1024xf32> {
  %zero = arith.constant 0.0 : f32
  %a = irc_tensor.compute "first" [%y: 2046, %x: 1024] -> tensor<2046x1024xf32> {
    %sum = irc_tensor.reduce [%k: 3] addf(%zero) -> f32 {
      %0 = irc_tensor.read %in[%y + %k, %x] : tensor<2048x1024xf32>
      irc_tensor.yield %0 : f32
    }
    irc_tensor.yield %sum : f32
  }
  %b = irc_tensor.compute "second" [%y: 2044, %x: 1024] -> tensor<2044x1024xf32> {
    %sum = irc_tensor.reduce [%k: 3] addf(%zero) -> f32 {
      %0 = irc_tensor.read %a[%y + %k, %x] : tensor<2046x1024xf32>
      irc_tensor.yield %0 : f32
    }
    irc_tensor.yield %sum : f32
  }
  return %b : tensor<2044x1024xf32>
}

// What lies between these stays in the cache as it is.
// CHECK-LABEL: @small
// CHECK-NOT:   band
func.func @small(%in: tensor<64x64xf32>) -> tensor<60x64xf32> {
  %zero = arith.constant 0.0 : f32
  %a = irc_tensor.compute "first" [%y: 62, %x: 64] -> tensor<62x64xf32> {
    %sum = irc_tensor.reduce [%k: 3] addf(%zero) -> f32 {
      %0 = irc_tensor.read %in[%y + %k, %x] : tensor<64x64xf32>
      irc_tensor.yield %0 : f32
    }
    irc_tensor.yield %sum : f32
  }
  %b = irc_tensor.compute "second" [%y: 60, %x: 64] -> tensor<60x64xf32> {
    %sum = irc_tensor.reduce [%k: 3] addf(%zero) -> f32 {
      %0 = irc_tensor.read %a[%y + %k, %x] : tensor<62x64xf32>
      irc_tensor.yield %0 : f32
    }
    irc_tensor.yield %sum : f32
  }
  return %b : tensor<60x64xf32>
}
