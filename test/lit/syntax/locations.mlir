// RUN: irc-opt %s --mlir-print-debuginfo | filecheck %s

#file = loc("model.py":3:7)
module {
  // CHECK: func.func @main(%x: f32 loc("x"("model.py":3:7))) {
  func.func @main(%x: f32 loc("x"(#file))) {
    // CHECK: loc(callsite("inner" at "model.py":3:7))
    %0 = arith.negf %x : f32 loc(#call)
    // CHECK: loc(fused<"why">["model.py":3:7, "b"])
    %1 = arith.negf %x : f32 loc(fused<"why">[#file, "b"])
    // CHECK: loc("model.py":1:2 to 1:9)
    %2 = arith.negf %x : f32 loc("model.py":1:2 to :9)
    // CHECK: affine.for %i loc("i") = 0 to 2 {
    affine.for %i loc("i") = 0 to 2 {
    } loc("model.py":4:1 to 6:2)
    // CHECK: return loc(unknown)
    return loc(unknown)
  } loc(#file)
} loc("model.py":1)
#call = loc(callsite("inner" at #file))
