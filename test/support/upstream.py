"""A case for each upstream op that irc imports."""

import re
from functools import partial

import scalar_ops
from programs import maps

import irc
from irc.dialects.upstream.named import NAMED, WINDOWS
from support.cases import Case

F, I, B = (f"tensor<5x19x{element}>" for element in ("f32", "i32", "i1"))  # noqa: E741
M, ROW, COLUMN = "memref<5x19xf32>", "tensor<19xf32>", "tensor<5xf32>"
TILES = "tensor<5x5x4xf32>"
OPERANDS = {
    "a": F,
    "b": F,
    "c": F,
    "m": I,
    "n": I,
    "mask": B,
    "row": ROW,
    "column": COLUMN,
    "x": M,
    "y": M,
    "s": "f32",
    "at": "index",
    "tiles": TILES,
    "half": "tensor<5x19xf16>",
    "bytes": "tensor<5x19xi8>",
    "where": "tensor<5x2xi64>",
    "heads": "tensor<2x5x19xf32>",
    "keys": "tensor<2x5x19xf32>",
}
"""A case takes as arguments those of these that it mentions."""
CONSTANTS = {f"c{n}": f"{n} : index" for n in (0, 1, 5, 19)} | {"zero": "0.0 : f32"}

CASES = []


def add(operators, body, result=None, element="f32", operands=OPERANDS):
    """`body` has `; ` between its lines, and gives `%r` if there is a `result`."""
    used = set(re.findall(r"%(\w+)", body))
    parameters = ", ".join(f"%{name}: {type}" for name, type in operands.items() if name in used)
    lines = [
        f"func.func @main({parameters}) -> ({result or ''}) {{",
        *(f"%{name} = arith.constant {v}" for name, v in CONSTANTS.items() if name in used),
        *body.split("; "),
        f"return %r : {result}" if result else "return",
        "}",
    ]
    CASES.append(Case(operators, element, partial(irc.parse, "\n".join(lines), operators)))


def one(op, rest, result, element="f32"):
    add(op, f"%r = {op} {rest}", result, element)


# arith and math, on tensors

for names, rest, type, element in [
    (f"{scalar_ops.FLOAT_UNARY} {scalar_ops.APPROXIMATE}", "%a", F, "f32"),
    (f"{scalar_ops.FLOAT_BINARY} atan2 powf", "%a, %b", F, "f32"),
    ("fma", "%a, %b, %c", F, "f32"),
    (scalar_ops.INTEGER_UNARY, "%m", I, "i32"),
    (scalar_ops.INTEGER_BINARY, "%m, %n", I, "i32"),
]:
    for name in names.split():
        one(scalar_ops.NAMES[name], f"{rest} : {type}", type, element)
for name in ("isnan", "isinf", "isfinite", "isnormal"):
    one(f"math.{name}", f"%a : {F}", B)
for names, operand, to in [
    ("fptosi fptoui bitcast", "a", "i32"),
    ("truncf", "a", "f16"),
    ("extf", "half", "f32"),
    ("sitofp uitofp", "m", "f32"),
    ("trunci", "m", "i8"),
    ("extsi extui", "bytes", "i32"),
    ("index_cast index_castui", "m", "index"),
]:
    given, wanted = OPERANDS[operand], f"tensor<5x19x{to}>"
    for name in names.split():
        one(f"arith.{name}", f"%{operand} : {given} to {wanted}", wanted, given[12:-1])
one("arith.cmpf", f"olt, %a, %b : {F}", B)
one("arith.cmpi", f"ult, %m, %n : {I}", B, "i32")
one("arith.select", f"%mask, %a, %b : {B}, {F}", F)
one("arith.constant", "dense<[1.5, -2.0, 3.0, 0.0, 7.0]> : " + COLUMN, COLUMN)
one("math.fpowi", f"%a, %m : {F}, {I}", F)
one("math.ipowi", f"%m, %n : {I}", I, "i32")
one("math.clampf", f"%a to [%b, %c] : {F}", F)
add("math.sincos", f"%p, %q = math.sincos %a : {F}; %r = arith.subf %p, %q : {F}", F)

# linalg

_SIZES = dict(zip("nbgmcdhwtrsijkuvz", map(int, "22223345223795232"), strict=True))
_SIZES |= {axis.upper(): _SIZES[axis] + _SIZES[window] - 1 for axis, window in WINDOWS.items()}


def named(op, subscripts, element, total):
    """A `-` among the inputs is a zero point."""
    *words, out = subscripts.split()

    def shaped(word, element):
        return f"tensor<{''.join(f'{_SIZES[axis]}x' for axis in word.strip('-'))}{element}>"

    operands = {f"in{n}": shaped(w, element) for n, w in enumerate(words) if w != "-"}
    points = {f"point{n}": total for n, word in enumerate(words) if word == "-"}
    ins, result = operands | points, shaped(out, total)
    lines = [f"%{name} = arith.constant {name[-1]} : {total}" for name in points]
    lines += [
        f"%r = {op} ins({', '.join(f'%{name}' for name in ins)} : {', '.join(ins.values())})"
        f" outs(%out : {result}) -> {result}"
    ]
    add(op.split()[0], "; ".join(lines), result, element, operands | {"out": result})


for op, row in NAMED.items():
    if row.subscripts:
        is_integral = row.inputs == 4 or "unsigned" in op
        named(op, row.subscripts, *(("i8", "i32") if is_integral else ("f32", "f32")))
    elif op not in ("linalg.fill", "linalg.select", "linalg.div_unsigned"):
        ins = ", ".join(["%a", "%b"][: row.inputs]), ", ".join([F] * row.inputs)
        one(op, f"ins({' : '.join(ins)}) outs(%a : {F}) -> {F}", F)
for name in ("matmul", "batch_matmul", "matvec", "conv_2d_nchw_fchw", "conv_2d_nhwc_hwcf"):
    named(f"linalg.{name}", NAMED[f"linalg.{name}"].subscripts, "i8", "i32")
for types in (("f32", "f32"), ("i8", "i32")):
    named(f"linalg.contract {maps('ki jk ij', 'ijk')}", "ki jk ij", *types)
one("linalg.fill", f"ins(%zero : f32) outs(%a : {F}) -> {F}", F)
one("linalg.select", f"ins(%mask, %a, %b : {B}, {F}, {F}) outs(%a : {F}) -> {F}", F)
one("linalg.div_unsigned", f"ins(%m, %n : {I}, {I}) outs(%m : {I}) -> {I}", I, "i32")
one("linalg.map", f"{{ arith.mulf }} ins(%a, %b : {F}, {F}) outs(%a : {F})", F)
one("linalg.broadcast", f"ins(%row : {ROW}) outs(%a : {F}) dimensions = [0]", F)
one("linalg.softmax", f"dimension(1) ins(%a : {F}) outs(%a : {F}) -> {F}", F)
one(
    "linalg.elementwise",
    f"kind=#linalg.elementwise_kind<sub> ins(%a, %b : {F}, {F}) outs(%a : {F}) -> {F}",
    F,
)
one(
    "linalg.reduce",
    f"{{ arith.addf }} ins(%a : {F}) outs(%column : {COLUMN}) dimensions = [1]",
    COLUMN,
)
_LONG, _TOTALS = "tensor<3x2000xbf16>", "tensor<3xbf16>"
add(  # Only a sum that is kept in f32 comes near enough.
    "linalg.reduce",
    f"%r = linalg.reduce {{ arith.addf }} ins(%a : {_LONG}) outs(%b : {_TOTALS}) dimensions = [1]",
    _TOTALS,
    "bf16",
    {"a": _LONG, "b": _TOTALS},
)
one(
    "linalg.transpose",
    f"ins(%tiles : {TILES}) outs(%tiles : {TILES}) permutation = [1, 0, 2]",
    TILES,
)
one(
    "linalg.generic",
    f"""{{{maps("ij j ij", "ij")}, iterator_types = ["parallel", "parallel"]}}
    ins(%a, %row : {F}, {ROW}) outs(%a : {F}) {{; ^bb0(%p: f32, %q: f32, %o: f32):
    %t = arith.mulf %p, %q : f32; linalg.yield %t : f32; }} -> {F}""",
    F,
)
_TILING = "inner_dims_pos = [1] inner_tiles = [4] into"
one("linalg.pack", f"%a padding_value(%zero : f32) {_TILING} %tiles : {F} -> {TILES}", TILES)
one("linalg.unpack", f"%tiles {_TILING} %a : {TILES} -> {F}", F)

# tensor

_FLAT, _WIDE, _TALL = "tensor<95xf32>", "tensor<10x19xf32>", "tensor<8x20xf32>"
one("tensor.empty", f"() : {F}", F)
one("tensor.splat", f"%zero : {F}", F)
one("tensor.from_elements", "%s, %zero : tensor<2xf32>", "tensor<2xf32>")
one("tensor.concat", f"dim(0) %a, %b : ({F}, {F}) -> {_WIDE}", _WIDE)
one("tensor.extract", f"%a[%c1, %at] : {F}", "f32")
one("tensor.insert", f"%zero into %a[%c1, %c5] : {F}", F)
one("tensor.dim", f"%a, %c1 : {F}", "index")
one("tensor.extract_slice", f"%a[1, 2] [1, 5] [1, 3] : {F} to {COLUMN}", COLUMN)
one("tensor.insert_slice", f"%column into %a[1, 2] [1, 5] [1, 1] : {COLUMN} into {F}", F)
one("tensor.collapse_shape", f"%a [[0, 1]] : {F} into {_FLAT}", _FLAT)
one(
    "tensor.expand_shape",
    f"%row [[0, 1]] output_shape [1, 19] : {ROW} into tensor<1x19xf32>",
    "tensor<1x19xf32>",
)
one(
    "tensor.pad",
    f"""%a low[1, 0] high[2, 1] {{; ^bb0(%i: index, %j: index):; tensor.yield %zero : f32
    }} : {F} to {_TALL}""",
    _TALL,
)
one(
    "tensor.generate",
    f"""{{; ^bb0(%i: index, %j: index):; %p = tensor.extract %row[%j] : {ROW}
    tensor.yield %p : f32; }} : {F}""",
    F,
)
add(
    "tensor.cast",
    f"%t = tensor.cast %a : {F} to tensor<?x19xf32>; %r = tensor.cast %t : tensor<?x19xf32> to {F}",
    F,
)
add(
    "tensor.reshape",
    f"""%shape = arith.constant dense<[95]> : tensor<1xi64>
    %r = tensor.reshape %a(%shape) : ({F}, tensor<1xi64>) -> {_FLAT}""",
    _FLAT,
)

# tm_tensor

_SUM = "^bb0(%p: f32, %q: f32):; %t = arith.addf %p, %q : f32; tm_tensor.yield %t : f32"
_HEADS = OPERANDS["heads"]
one(
    "tm_tensor.attention",
    f"ins(%heads, %keys, %keys : {_HEADS}, {_HEADS}, {_HEADS}) outs(%keys : {_HEADS}) -> {_HEADS}",
    _HEADS,
)
add(
    "tm_tensor.scan",
    f"""%r, %totals = tm_tensor.scan dimension(1) inclusive(true) ins(%a : {F})
    outs(%b, %column : {F}, {COLUMN}) {{; {_SUM}; }} -> {F}, {COLUMN}""",
    F,
)
one(
    "tm_tensor.scatter",
    f"""{{dimension_map = array<i64: 0, 1>}} unique_indices(false)
    ins(%column, %where : {COLUMN}, {OPERANDS["where"]}) outs(%a : {F}) {{; {_SUM}; }} -> {F}""",
    F,
)
one(
    "tm_tensor.sort",
    f"""dimension(1) outs(%a : {F}) {{; ^bb0(%p: f32, %q: f32):
    %t = arith.cmpf ole, %p, %q : f32; tm_tensor.yield %t : i1; }} -> {F}""",
    F,
)

# Loops and buffers


def moving(dialect, source="%i, %j"):
    return f"%v = {dialect}.load %x[{source}] : {M}; {dialect}.store %v, %y[%i, %j] : {M}"


def in_loops(body):
    return f"affine.for %i = 0 to 5 {{; affine.for %j = 0 to 19 {{; {body}; }}; }}"


def copying(view, type):
    """Returns a copy of `%v`."""
    plain = re.sub(", strided.*", ">", type)
    return f"{view}; %r = memref.alloc() : {plain}; memref.copy %v, %r : {type} to {plain}", plain


_MOVE = moving("memref")
add("affine.for affine.load affine.store", in_loops(moving("affine", "4 - %i, %j")))
add("affine.parallel", f"affine.parallel (%i, %j) = (0, 0) to (5, 19) {{; {moving('affine')}; }}")
add("affine.if", in_loops(f"affine.if affine_set<(i, j) : (i - j >= 0)>(%i, %j) {{; {_MOVE}; }}"))
for op, results in {"apply": "j floordiv 2", "min": "j, 7", "max": "j, 7"}.items():
    subscript = f"%k = affine.{op} affine_map<(j) -> ({results})>(%j)"
    add(f"affine.{op}", in_loops(f"{subscript}; {moving('memref', '%i, %k')}"))
add(
    "scf.for memref.load memref.store",
    f"scf.for %i = %c0 to %c5 step %c1 {{; scf.for %j = %c0 to %c19 step %at {{; {_MOVE}; }}; }}",
)
add(
    "scf.parallel",
    f"scf.parallel (%i, %j) = (%c0, %c1) to (%c5, %c19) step (%c1, %c5) {{; {_MOVE}; }}",
)
add("scf.forall", f"scf.forall (%i, %j) in (5, 19) {{; {_MOVE}; }}")
add("scf.if", in_loops(f"%t = arith.cmpi sle, %j, %at : index; scf.if %t {{; {_MOVE}; }}"))
add("scf.execute_region", in_loops(f"scf.execute_region {{; {_MOVE}; scf.yield; }}"))
add(
    "memref.alloc memref.copy memref.dealloc",
    f"""%t = memref.alloc() : {M}; memref.copy %x, %t : {M} to {M}
    memref.copy %t, %y : {M} to {M}; memref.dealloc %t : {M}""",
)
add(
    "memref.alloca memref.alloca_scope",
    f"""memref.alloca_scope {{; %t = memref.alloca() : {M}; memref.copy %x, %t : {M} to {M}
    memref.copy %t, %y : {M} to {M}; }}""",
)
one("memref.dim", f"%x, %c1 : {M}", "index")
for op, rest, type in [
    ("subview", f"[1, 2] [2, 5] [2, 3] : {M} to", "2x5xf32, strided<[38, 3], offset: 21>"),
    ("transpose", f" (i, j) -> (j, i) : {M} to", "19x5xf32, strided<[1, 19]>"),
    ("cast", f" : {M} to", "5x19xf32, strided<[?, 1], offset: ?>"),
    ("collapse_shape", f" [[0, 1]] : {M} into", "95xf32"),
    ("expand_shape", f" [[0, 1], [2]] output_shape [5, 1, 19] : {M} into", "5x1x19xf32"),
    ("assume_alignment", ", 4 :", "5x19xf32"),
]:
    add(f"memref.{op}", *copying(f"%v = memref.{op} %x{rest} memref<{type}>", f"memref<{type}>"))

# The rest

for op in ("llvm.mlir.undef", "llvm.mlir.poison", "ub.poison"):
    add(op, f"%t = {op} : f32; %r = tensor.splat %t : {F}", F)
add(
    "cf.assert",
    f"""%t = arith.cmpi slt, %at, %c5 : index; cf.assert %t, "too large"
    %r = arith.negf %a : {F}""",
    F,
)
_GLOBAL = """memref.global "private" constant @ramp : memref<3xf32> = dense<[1.0, 2.0, 3.0]>
func.func @main(%x: memref<3xf32>) {
  %ramp = memref.get_global @ramp : memref<3xf32>
  memref.copy %ramp, %x : memref<3xf32> to memref<3xf32>
  return
}"""
_CALL = f"""func.func private @twice(%a: {F}) -> {F} {{
  %r = arith.addf %a, %a : {F}
  return %r : {F}
}}
func.func @main(%a: {F}) -> {F} {{
  %r = func.call @twice(%a) : ({F}) -> {F}
  return %r : {F}
}}"""
for op, text in {"memref.get_global": _GLOBAL, "func.call": _CALL}.items():
    CASES.append(Case(op, "f32", partial(irc.parse, text, op)))
