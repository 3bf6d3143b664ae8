// RUN: irc-opt %s --pass-pipeline='irc-apply-schedule{file=%S/Inputs/rows.sched}' | filecheck %s
// RUN: irc-run %s --schedule %S/Inputs/rows.sched --check
// RUN: irc-opt %s --schedule %S/Inputs/empty.sched | filecheck %s --check-prefix=EMPTY
// RUN: not irc-opt %s --schedule %S/Inputs/illegal.sched 2>&1 | filecheck %s --check-prefix=ILLEGAL

// CHECK:      irc_affine.for %i_o = 0 to 3 {
// CHECK-NEXT:   irc_affine.for %i_i = 0 to 2 {
// CHECK-NEXT:     irc_affine.for %j = 0 to 8 vector {
// CHECK:      irc_affine.for %i_tail = 7 to 8 {
// CHECK-NEXT:   irc_affine.for %j_tail = 0 to 8 {

// EMPTY:      irc_affine.stage "nest" {
// EMPTY-NEXT:   irc_affine.for %i = 1 to 8 {

// ILLEGAL:      illegal.sched:4:1: error: cannot run loop 'i' in parallel
// ILLEGAL-NEXT:   parallelize i
// ILLEGAL-NEXT:   ^
// ILLEGAL-NEXT: apply-schedule.mlir:{{[0-9]+}}:7: note: iteration (i=1, j_o=0, j_i=1) writes %a[1, 1]
// ILLEGAL-NEXT: apply-schedule.mlir:{{[0-9]+}}:12: note: iteration (i=2, j_o=0, j_i=0) then reads it
func.func @main(%a: memref<8x9xf32>) {
  affine.for %i = 1 to 8 {
    affine.for %j = 0 to 8 {
      %x = affine.load %a[%i - 1, %j + 1] : memref<8x9xf32>
      affine.store %x, %a[%i, %j] : memref<8x9xf32>
    }
  }
  return
}
