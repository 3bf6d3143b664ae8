// RUN: irc-opt %s --schedule %S/Inputs/prefetch.sched | filecheck %s
// RUN: irc-run %s --schedule %S/Inputs/prefetch.sched --check
// RUN: not irc-opt %s --schedule %S/Inputs/prefetch-outwards.sched 2>&1 | filecheck %s --check-prefix=OUTWARDS

// Each of the 8 steps asks for an eighth of the next panel. After the last comes the first.
// CHECK:       irc_affine.for %k = 0 to 8 {
// CHECK-NEXT:    irc_affine.prefetch %w at ((%i + 1) mod 4) * 128 + %k * 16 count 16

// OUTWARDS: error: cannot prefetch for loop 'k': 'i' must be inside it
func.func @main(%w: memref<4x8x16xf32>, %y: memref<4x16xf32>) {
  irc_affine.stage "nest" {
    irc_affine.for %i = 0 to 4 {
      irc_affine.for %k = 0 to 8 {
        irc_affine.for %j = 0 to 16 {
          %0 = irc_affine.load %w[%i, %k, %j] : memref<4x8x16xf32>
          irc_affine.accumulate addf %0, %y[%i, %j] : memref<4x16xf32>
        }
      }
    }
  }
  return
}
