// RUN: irc-opt %s --load %examples/outside_compiler.py --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='image-to-loops,irc-import,irc-tile{sizes=4,4},cse,dce' | filecheck %s

// CHECK-LABEL: func.func @blur
// CHECK-COUNT-4: irc_affine.for
// CHECK: "image.clip"
// CHECK-NOT: math.exp
func.func @blur(%a: memref<8x10xf32>, %b: memref<8x8xf32>, %x: f32) {
  "image.blur"(%a, %b) : (memref<8x10xf32>, memref<8x8xf32>) -> ()
  %unused = math.exp %x : f32
  return
}

// -----

func.func @wrong_type(%x: i32) {
  // expected-error @below {{'image.clip': operand 'value'}}
  %0 = "image.clip"(%x) : (i32) -> f32
  return
}

// -----

func.func @misspelt(%x: f32) {
  // expected-error @below {{unknown op 'image.clap'; did you mean 'image.clip'?}}
  %0 = "image.clap"(%x) : (f32) -> f32
  return
}
