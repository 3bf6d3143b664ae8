// RUN: irc-opt %s --pass-pipeline='irc-import,irc-cpu-loops{cpu=avx2 threads=2}' | filecheck %s
// RUN: irc-opt %s --pass-pipeline='irc-import,irc-cpu-loops{cpu=avx2 threads=1}' | filecheck %s --check-prefix=ALONE
// ALONE-NOT: parallel

// CHECK-LABEL: @independent
// CHECK:       irc_affine.stage "nest" scheduled
// CHECK-NEXT:    irc_affine.for %i_o = {{.*}} parallel
// CHECK:           irc_affine.for %j_i = {{.*}} vector
func.func @independent(%a: memref<1000x1000xf32>) {
  affine.for %i = 0 to 1000 {
    affine.for %j = 0 to 1000 {
      %x = affine.load %a[%i, %j] : memref<1000x1000xf32>
      %y = arith.addf %x, %x : f32
      affine.store %y, %a[%i, %j] : memref<1000x1000xf32>
    }
  }
  return
}

// CHECK-LABEL: @a_recurrence_stays_serial
// CHECK-NOT:   {{parallel|vector}}
func.func @a_recurrence_stays_serial(%a: memref<1000000xf32>) {
  affine.for %i = 1 to 1000000 {
    %x = affine.load %a[%i - 1] : memref<1000000xf32>
    affine.store %x, %a[%i] : memref<1000000xf32>
  }
  return
}

// CHECK-LABEL: @a_scheduled_stage_stays
// CHECK:       irc_affine.for %i = 0 to 1000000 {
func.func @a_scheduled_stage_stays(%x: f32, %a: memref<1000000xf32>) {
  irc_affine.stage "mine" scheduled {
    irc_affine.for %i = 0 to 1000000 {
      irc_affine.store %x, %a[%i] : memref<1000000xf32>
    }
  }
  return
}

// The nest is not perfect and its rows depend on each other, but each row is a vector.
// CHECK-LABEL: @as_written
// CHECK:       irc_affine.for %t = 0 to 100 {
// CHECK-NEXT:    irc_affine.for %i = 1 to 499 parallel {
// CHECK:           irc_affine.for %j_i = {{.*}} vector {
// CHECK:         irc_affine.for %p = 1 to 499 {
// CHECK:           irc_affine.for %q_i = {{.*}} vector {
func.func @as_written(%a: memref<500x500xf64>, %b: memref<500x500xf64>) {
  affine.for %t = 0 to 100 {
    affine.for %i = 1 to 499 {
      affine.for %j = 0 to 499 {
        %x = affine.load %a[%i + 1, %j + 1] : memref<500x500xf64>
        affine.store %x, %b[%i, %j] : memref<500x500xf64>
      }
    }
    affine.for %p = 1 to 499 {
      affine.for %q = 0 to 499 {
        %x = affine.load %a[%p - 1, %q] : memref<500x500xf64>
        affine.store %x, %a[%p, %q] : memref<500x500xf64>
      }
    }
  }
  return
}
