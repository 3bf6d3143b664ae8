// RUN: irc-opt %s | filecheck %s
// RUN: irc-opt %s --mlir-print-op-generic | irc-opt | filecheck %s

#map = affine_map<(i, j)[n] -> (3 - i, -j + n * 2, (i + j) floordiv 2 mod 3, i ceildiv 4 - (j - 1))>
#list = [#map, 1, 2 : i32, 1.5]
!row = tensor<4xf32>

// CHECK: module @outer attributes {dlti.dl_spec = #dlti.dl_spec<i64 = dense<64> : vector<2xi64>, "dlti.endianness" = "little">} {
module @outer attributes {dlti.dl_spec = #dlti.dl_spec<i64 = dense<64> : vector<2xi64>, "dlti.endianness" = "little">} {
  // CHECK: func.func private @types(tensor<4xf32>, tensor<?x0x4xbf16>, tensor<*xi8>, tensor<2xf16, "sparse">, vector<2x[4]xi1>, memref<*xf64, 1>)
  func.func private @types(!row, tensor<?x0x4xbf16>, tensor<*xi8>, tensor<2 x f16, "sparse">, vector<2x[4]xi1>, memref<*xf64, 1>)
  // CHECK: (memref<4x?xf32, strided<[?, 1], offset: ?>, 3>, memref<4xindex>, memref<4xf32, affine_map<(d0) -> (d0 * 2)>>) -> (() -> ())
  func.func private @layouts(memref<4x?xf32, strided<[?, 1], offset: ?>, 3>, memref<4xindex, affine_map<(i) -> (i)>>, memref<4xf32, affine_map<(i) -> (i * 2)>>) -> (() -> ())
  // CHECK: @"a b\22\C3\A9"(si8, ui16, complex<f32>, tuple<i1, none>, f8E4M3FN, !llvm.struct<(i32, ptr)>, !other.box<tensor<4xf32>>)
  func.func private @"a b\"é"(si8, ui16, complex<f32>, tuple<i1, none>, f8E4M3FN, !llvm.struct<(i32, ptr)>, !other.box<tensor<4xf32>>)

  // CHECK: func.func @id(%x: i32 {llvm.noundef}) -> (i32 {other.tag = 1 : i64}) attributes {llvm.linkage = #llvm.linkage<external>, no_inline}
  func.func @id(%x: i32 {llvm.noundef}) -> (i32 {other.tag = 1}) attributes {no_inline, llvm.linkage = #llvm.linkage<external>} {
    // CHECK: %y_1 = func.call @id(%x) : (i32) -> i32
    %y_1 = call @id(%x) : (i32) -> i32
    %ok = arith.constant true
    // CHECK: cf.assert %ok, "{-# is not a resource\0A"
    cf.assert %ok, "{-# is not a resource\n"
    return %y_1 : i32
  }

  // CHECK-LABEL: @attributes
  func.func @attributes() {
    // CHECK: [affine_map<(d0, d1)[s0] -> (3 - d0, -d1 + s0 * 2, ((d0 + d1) floordiv 2) mod 3, d0 ceildiv 4 - (d1 - 1))>, 1, 2 : i32, 1.5 : f64]
    "other.op"() {list = #list} : () -> ()
    // CHECK: {a = array<i32: 1, -2>, b = array<f32: 0.1>, c = array<i1: true>, d = array<i64>, e = @outer::@id, "f g" = {u}, h = i32}
    "other.op"() {a = array<i32: 1, -2>, b = array<f32: 0.1>, c = array<i1: true>, d = array<i64>, e = @outer::@id, "f g" = {u = unit}, h = i32} : () -> ()
    // CHECK: affine_set<(d0)[s0] : (d0 - 1 >= 0, s0 - d0 >= 0, d0 mod 2 == 0)>
    "other.op"() {set = affine_set<(i)[n] : (i >= 1, i <= n, i mod 2 == 0)>} : () -> ()
    // CHECK: #other.thing<[a -> b], <"x>">> : i32
    "other.op"() {thing = #other.thing<[a -> b], <"x>">> : i32, text = "a" : i8} : () -> ()
    return
  }

  // CHECK-LABEL: @blocks
  func.func @blocks(%c: i1) -> i32 {
    // CHECK: "other.br"()[^bb2]
    "other.br"()[^second] : () -> ()
  // CHECK: ^bb1(%got: i32):
  ^first(%got: i32):
    // CHECK: arith.addi %got, %pair : i32
    %sum = arith.addi %got, %pair#1 : i32
    return %sum : i32
  ^second:
    // CHECK: %pair.1, %pair = "other.pair"() <{kind = 2 : i64}> ({
    %pair:2 = "other.pair"() <{kind = 2}> ({
    ^entry:
    }, {
    }) : () -> (i32, i32)
    "other.br"(%pair#0)[^first] : (i32) -> ()
  }
}
