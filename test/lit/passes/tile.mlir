// RUN: irc-opt %s --pass-pipeline='irc-import,irc-tile{sizes=4,4}' --remarks 2> %t.remarks | filecheck %s
// RUN: filecheck %s --check-prefix=REMARK --input-file %t.remarks

// CHECK-LABEL: @triangle
// CHECK:       irc_affine.for %i_o = 0 to 3 {
// CHECK-NEXT:    irc_affine.for %j_o = 0 to {{.*}}%i_o + 1
// CHECK-NEXT:      irc_affine.for %i_i =
// CHECK-NEXT:        irc_affine.for %j_i =
// REMARK:      remark: {{.*}}tiled (i, j) by 4x4
func.func @triangle(%x: f32, %a: memref<10x10xf32>) {
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to affine_map<(d) -> (d)>(%i) {
      affine.store %x, %a[%i, %j] : memref<10x10xf32>
    }
  }
  return
}

// A tile would read a[i - 1, j + 1] before the tile to its right has written it.
// CHECK-LABEL: @skewed
// CHECK:       irc_affine.stage "nest" {
// CHECK-NEXT:    irc_affine.for %i = 1 to 7 {
// CHECK-NEXT:      irc_affine.for %j = 0 to 8 {
// REMARK:      remark: {{.*}}cannot reorder the loops as (i_o, j_o, i_i, j_i)
// REMARK:      note: iteration {{.*}} writes %a[1, 4]
// REMARK:      note: iteration {{.*}} then reads it
func.func @skewed(%a: memref<7x9xf32>) {
  affine.for %i = 1 to 7 {
    affine.for %j = 0 to 8 {
      %x = affine.load %a[%i - 1, %j + 1] : memref<7x9xf32>
      affine.store %x, %a[%i, %j] : memref<7x9xf32>
    }
  }
  return
}
