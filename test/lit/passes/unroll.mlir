// RUN: irc-opt %s --pass-pipeline='irc-import,irc-unroll{factor=3}' | filecheck %s
// RUN: irc-opt %s --pass-pipeline='irc-import,irc-unroll{factor=50000}' --remarks 2>&1 | filecheck %s --check-prefix=HUGE

// CHECK:      irc_affine.for %i_o = 0 to 33334 {
// CHECK-NEXT:   irc_affine.for %i_i = 0 to min(3, {{.*}}) unrolled {
// HUGE:       cannot unroll loop 'i_i': it would give 50000 ops, over 16384
// HUGE:       irc_affine.for %i = 0 to 100000 {
func.func @fill(%x: f32, %a: memref<100000xf32>) {
  affine.for %i = 0 to 100000 {
    affine.store %x, %a[%i] : memref<100000xf32>
  }
  return
}
