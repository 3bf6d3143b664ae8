// RUN: irc-opt %s -o %t.before
// RUN: irc-opt %s --pass-pipeline=irc-import -o %t.after
// RUN: diff %t.before %t.after
// RUN: filecheck %s < %t.after

// Foreign ops with all that they hold, ops that cannot be imported, and irc's own ops stay.
// CHECK: arith.constant 7
// CHECK: "other.region"
// CHECK: memref.load
// CHECK: linalg.add
// CHECK: irc_affine.stage "mine"
func.func @main(%a: memref<4xf32>, %d: tensor<4xf32, "sparse">, %at: index) -> tensor<4xf32, "sparse"> {
  %unused = arith.constant 7 : i32
  "other.region"() ({
    %x = memref.load %a[%at] : memref<4xf32>
    "other.end"(%x) : (f32) -> ()
  }) : () -> ()
  %r = linalg.add ins(%d, %d : tensor<4xf32, "sparse">, tensor<4xf32, "sparse">) outs(%d : tensor<4xf32, "sparse">) -> tensor<4xf32, "sparse">
  irc_affine.stage "mine" {
    irc_affine.for %i = 0 to 4 {
      %y = irc_affine.load %a[%i] : memref<4xf32>
      irc_affine.accumulate addf %y, %a[0] : memref<4xf32>
    }
  }
  return %r : tensor<4xf32, "sparse">
}
