// RUN: irc-opt %s | filecheck %s
// RUN: irc-opt %s --mlir-print-op-generic | irc-opt | filecheck %s

!M = memref<8x8xf32>
!V = tensor<4xf32>

// CHECK-LABEL: @affine
func.func @affine(%m: !M, %n: index, %f: f32) {
  // CHECK: affine.for %i = max affine_map<(d0)[s0] -> (d0, s0 - 4)>(%n)[%n] to %n step 2 iter_args(%sum = %f) -> (f32) {
  %0 = affine.for %i = max affine_map<(d)[s] -> (d, s - 4)>(%n)[%n] to %n step 2 iter_args(%sum = %f) -> f32 {
    // CHECK: affine.for %j = -1 to affine_map<(d0) -> (d0)>(%i) {
    affine.for %j = -1 to affine_map<(d) -> (d)>(%i) {
      // CHECK: affine.load %m[-%j + symbol(%n) - 1, (3 - %i) mod 8]
      %x = affine.load %m[-%j + symbol(%n) - 1, (3 - %i) mod 8] : !M
      // CHECK: affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%j) {
      affine.if affine_set<(d) : (d >= 1)>(%j) {
        affine.store %x, %m[0, %j floordiv 2] : !M
      }
      // Subscripts cannot say that the map takes its operands in another order.
      // CHECK: "affine.load"(%m, %i, %j)
      %y = "affine.load"(%m, %i, %j) <{map = affine_map<(a, b) -> (b, a)>}> : (!M, index, index) -> f32
    } {tag}
    %a = affine.apply affine_map<(d)[s] -> (d * s)>(%i)[%n]
    %b = affine.min affine_map<(d) -> (d, 4)>(%i)
    %c = affine.max affine_map<()[s] -> (s, 0)>()[%n]
    %next = affine.if affine_set<()[s] : (s == 0)>()[%n] -> f32 {
      affine.yield %sum : f32
    } else {
      affine.yield %f : f32
    }
    affine.yield %next : f32
  }
  // CHECK: affine.parallel (%i, %j) = (max(0, %n), 0) to (min(4, symbol(%n)), 8) step (1, 2) reduce ("maximumf") -> (f32) {
  %1 = affine.parallel (%i, %j) = (max(0, %n), 0) to (min(4, symbol(%n)), 8) step (1, 2) reduce ("maximumf") -> f32 {
    affine.yield %f : f32
  }
  affine.parallel (%i) = (0) to (8) {
  }
  return
}

// CHECK-LABEL: @scf
func.func @scf(%n: index, %k: i32, %f: f32, %c: i1, %v: !V) {
  // CHECK: scf.for unsigned %i = %k to %k step %k iter_args(%x = %f) -> (f32) : i32 {
  %0 = scf.for unsigned %i = %k to %k step %k iter_args(%x = %f) -> (f32) : i32 {
    %y = scf.if %c -> f32 {
      scf.yield %x : f32
    } else {
      scf.yield %f : f32
    }
    scf.yield %y : f32
  }
  // CHECK: scf.if %c {
  // CHECK-NEXT: }
  scf.if %c {
    scf.yield
  }
  // CHECK: scf.parallel (%i) = (%n) to (%n) step (%n) init (%f) -> f32 {
  %1 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%f) -> f32 {
    // CHECK: scf.reduce(%f : f32) {
    scf.reduce(%f : f32) {
    ^bb0(%a: f32, %b: f32):
      scf.reduce.return %a : f32
    }
  }
  scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {
  }
  // CHECK: scf.forall (%i) in (4) shared_outs(%o = %v) -> (tensor<4xf32>) {
  %2 = scf.forall (%i) in (4) shared_outs(%o = %v) -> !V {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %v into %o[0] [4] [1] : !V into !V
    }
  }
  // CHECK: scf.forall (%i) = (1) to (%n) step (2) {
  scf.forall (%i) = (1) to (%n) step (2) {
  }
  return
}
