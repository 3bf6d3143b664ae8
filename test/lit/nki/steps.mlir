// RUN: irc-opt %s --schedule %S/Inputs/wrap.sched | filecheck %s --check-prefix=WRAP
// RUN: irc-run %s --schedule %S/Inputs/wrap.sched --check
// RUN: irc-opt %s --schedule %S/Inputs/no-wrap.sched | filecheck %s --check-prefix=SHORT
// RUN: irc-opt %s --schedule %S/Inputs/enclosing.sched | filecheck %s --check-prefix=POOL
// RUN: irc-run %s --schedule %S/Inputs/enclosing.sched --check

// Ten channels go into four places, three deep.
// WRAP: memref<4x3x2xf32, "sbuf">
// WRAP: irc_affine.load %x_sbuf[%c mod 4, %c floordiv 4, %i]

// SHORT: memref<10x2xf32, "sbuf">

// Each pair is pooled as soon as it is made, so only that pair is kept. The pooling's own
// copies are at its host's loop, which encloses it.
// POOL:      irc_affine.for %pair = 0 to 4 {
// POOL-DAG:  irc_affine.alloc : memref<10x2xf32>
// POOL-DAG:  %pool_sbuf = irc_affine.alloc : memref<10xf32, "sbuf">
// POOL-DAG:  %floor_sbuf = irc_affine.alloc : memref<10xf32, "sbuf">
// POOL:      irc_affine.stage "pool.init.cache"
// POOL:      irc_affine.stage "pool.init"
// POOL:      irc_affine.stage "pool"
// POOL:      irc_affine.accumulate maximumf %{{.*}}, %pool_sbuf[%c]
// POOL:      irc_affine.stage "pool.store"
func.func @main(%x: tensor<10x8xf32>, %floor: tensor<10xf32>) -> tensor<10x4xf32> {
  %square = irc_tensor.compute "square" [%c: 10, %i: 8] -> tensor<10x8xf32> {
    %0 = irc_tensor.read %x[%c, %i] : tensor<10x8xf32>
    %1 = arith.mulf %0, %0 : f32
    irc_tensor.yield %1 : f32
  }
  %pool = irc_tensor.compute "pool" [%c: 10, %i: 4] -> tensor<10x4xf32> {
    %least = irc_tensor.read %floor[%c] : tensor<10xf32>
    %largest = irc_tensor.reduce [%r: 2] maximumf(%least) -> f32 {
      %0 = irc_tensor.read %square[%c, %i * 2 + %r] : tensor<10x8xf32>
      irc_tensor.yield %0 : f32
    }
    irc_tensor.yield %largest : f32
  }
  return %pool : tensor<10x4xf32>
}
