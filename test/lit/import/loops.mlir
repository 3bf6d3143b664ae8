// RUN: irc-opt %s --pass-pipeline=irc-import | filecheck %s

// Steps and views end up in the subscripts. A load, an add and a store stay what they are.
// CHECK-LABEL: func.func @strided
// CHECK-NEXT:  irc_affine.stage "nest" {
// CHECK-NEXT:    irc_affine.for %row_of_a = 0 to 3 {
// CHECK-NEXT:      irc_affine.for %j = 1 to 4 {
// CHECK-NEXT:        irc_affine.load %a[%row_of_a * 3 + 2, %j * 2 + 1]
// CHECK-NEXT:        arith.addf
// CHECK-NEXT:        irc_affine.store %y, %a[%row_of_a * 3 + 2, %j * 2 + 1]
// CHECK:       irc_affine.stage "nest_1" {
// CHECK-NEXT:    irc_affine.for %own = 0 to 2 {
func.func @strided(%a: memref<10x9xf32>, %s: f32) {
  %odd = memref.subview %a[0, 1] [10, 4] [1, 2] : memref<10x9xf32> to memref<10x4xf32, strided<[9, 2], offset: 1>>
  affine.for %row_of_a = 2 to 10 step 3 {
    affine.for %arg7 = 1 to 4 {
      %x = affine.load %odd[%row_of_a, %arg7] : memref<10x4xf32, strided<[9, 2], offset: 1>>
      %y = arith.addf %x, %s : f32
      affine.store %y, %odd[%row_of_a, %arg7] : memref<10x4xf32, strided<[9, 2], offset: 1>>
    }
  }
  irc_affine.for %own = 0 to 2 {
    irc_affine.store %s, %a[%own, 0] : memref<10x9xf32>
  }
  return
}

// A call is inlined and its callee dropped. Loops of one nest get different names.
// CHECK-NOT:   func.func private
// CHECK-LABEL: func.func @calls
// CHECK:       irc_affine.for %i = 0 to 2 {
// CHECK-NEXT:    irc_affine.for %i_1 = 0 to 4 {
// CHECK-NEXT:      irc_affine.store %s, %a[%i_1]
func.func private @clear(%to: memref<4xf32>, %v: f32) {
  affine.for %i = 0 to 4 {
    affine.store %v, %to[%i] : memref<4xf32>
  }
  return
}
func.func @calls(%a: memref<4xf32>, %s: f32) {
  affine.for %i = 0 to 2 {
    func.call @clear(%a, %s) : (memref<4xf32>, f32) -> ()
  }
  return
}
