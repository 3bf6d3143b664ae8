// DEFINE: %{opt} = irc-opt %s --load %S/Inputs/faulty.py --check-each
// RUN: %{opt} --pass-pipeline=irc-cpu 2>&1 | filecheck %s --check-prefix=SOUND
// RUN: not %{opt} --pass-pipeline=irc-import,irc-simplify,adds-instead,drops-stores 2>&1 | filecheck %s

func.func @square(%a: memref<16xf32>) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xf32>
    %y = arith.mulf %x, %x : f32
    affine.store %y, %a[%i] : memref<16xf32>
  }
  return
}

// SOUND-NOT: warning
// SOUND: func.func @square

// CHECK: error: pass 'adds-instead' changes the result of @square
// CHECK-NEXT: note: arg0 differs from the reference by
// CHECK-NOT: drops-stores
