"""The emitted text computes what hand-written instructions mean, in both generations of the API."""

import ast
import random
import re

import numpy as np
import pytest
from nki_snippets import randoms
from numpy.testing import assert_allclose, assert_array_equal

from irc.api.job import start_job
from irc.backends.nki.emitter import emit
from irc.backends.nki.simulator import Simulation
from irc.targets.trainium import trainium_target

both_apis = pytest.mark.parametrize("api", ["current", "legacy"])


class Function:
    """A function's text from `%x` to `%y`. A view is `(buffer, start, *(length, step, dim))`."""

    def __init__(self, given, result, element="f32", name="main"):
        self.name, self.element, self.lines = name, element, []
        self.given, self.result = (self.shaped(shape) for shape in (given, result))
        self.types = {"x": f"memref<{self.given}>", "y": f"memref<{self.result}>"}

    def shaped(self, shape, element=None):
        return "x".join([*map(str, shape), element or self.element])

    def add(self, *lines):
        self.lines += lines

    def tile(self, name, *shape, space="sbuf", element=None):
        self.types[name] = f'memref<{self.shaped(shape, element)}, "{space}">'
        self.add(f"%{name} = irc_affine.alloc : {self.types[name]}")
        return name, [0] * len(shape), *((size, 1, dim) for dim, size in enumerate(shape))

    def operand(self, operand):
        if isinstance(operand, str):
            return operand.split(" : ")
        buffer, start, *axes = operand
        name, element = f"%v{len(self.lines)}", re.search(r"b?[fi]\d+", self.types[buffer])[0]
        type = f"memref<{self.shaped([length for length, _, _ in axes], element)}>"
        listed = ", ".join("{} by {} along {}".format(*axis) for axis in axes)
        subscripts = ", ".join(map(str, start))
        self.add(
            f"{name} = irc_nki.view %{buffer}[{subscripts}] axes [{listed}]"
            f" : {self.types[buffer]} to {type}"
        )
        return name, type

    def do(self, instruction, *operands):
        names, types = zip(*map(self.operand, operands), strict=True)
        self.add(f"irc_nki.{instruction} {', '.join(names)} : {', '.join(types)}")

    def program(self, api, numerics="fast"):
        text = "\n".join(
            [
                f"func.func @{self.name}(%a: tensor<{self.given}>) -> tensor<{self.result}> {{",
                f"%x = irc_affine.from_tensor %a : tensor<{self.given}>",
                f"%y = irc_affine.alloc : {self.types['y']}",
                *self.lines,
                f"%r = irc_affine.to_tensor %y : {self.types['y']}",
                f"return %r : tensor<{self.result}> }}",
            ]
        )
        return emit(start_job(text, "nki-sim", None, numerics).function, api)

    def run(self, api, x, numerics="fast"):
        program = self.program(api, numerics)
        (result,), _ = Simulation(program.text, trainium_target()).run(program.name, x)
        return result, program.text


def whole(buffer, *shape):
    return buffer, [0] * len(shape), *((size, 1, dim) for dim, size in enumerate(shape))


def random_view(draw, on_chip):
    """A shape, and a view in it whose start moves with `%i`, which is 0 or 1."""
    rank = draw.randint(1, 3) + on_chip
    steps = [1, 1, 1, 1, 2, 3, 4, 4, 6, 0, -1]
    axes = [
        (draw.randint(1, 4), draw.choice(steps), draw.randrange(on_chip, rank))
        for _ in range(draw.randint(1, 3))
    ]
    if draw.random() < 0.8:
        axes.sort(key=lambda axis: (axis[2], -axis[1]))
    axes = [(draw.randint(1, 3), 1, 0)] * on_chip + axes
    shape, firsts, moves = [], [], []
    for dim in range(rank):
        reaches = [(length - 1) * step for length, step, along in axes if along == dim]
        is_free = dim >= on_chip
        firsts.append(draw.choice([0, 0, 1, 4]) * is_free - sum(r for r in reaches if r < 0))
        moves.append(draw.choice([0, 0, 1, 4, 12]) * is_free)
        size = firsts[-1] + moves[-1] + sum(r for r in reaches if r > 0) + 1
        shape.append(size + -size % draw.choice([1, 4, 12]))
    return shape, firsts, moves, axes


@both_apis
@pytest.mark.parametrize("on_chip", [False, True])
def test_a_view_has_the_elements_that_it_says(api, on_chip):
    forms = set()
    for seed in range(60):
        shape, firsts, moves, axes = random_view(random.Random(seed), on_chip)
        lengths = [length for length, _, _ in axes]
        x, expected = randoms(*shape), np.empty((2, *lengths), np.float32)
        for i, *place in np.ndindex(expected.shape):
            subscripts = [first + i * move for first, move in zip(firsts, moves, strict=True)]
            for count, (_, step, dim) in zip(place, axes, strict=True):
                subscripts[dim] += count * step
            expected[i, *place] = x[*subscripts]

        f = Function(shape, expected.shape)
        if on_chip:
            f.do("dma_copy", f.tile("t", *shape), whole("x", *shape))
        f.add("irc_affine.for %i = 0 to 2 {")
        start = [f"%i * {move} + {first}" for first, move in zip(firsts, moves, strict=True)]
        part = f.tile("part", *lengths)
        f.do(
            *(
                ("tensor_copy", part, ("t", start, *axes))
                if on_chip
                else ("dma_copy", part, ("x", start, *axes))
            )
        )
        slab = [(length, 1, dim) for dim, length in enumerate(lengths, 1)]
        f.do("dma_copy", ("y", ["%i"] + [0] * len(axes), *slab), part)
        f.add("}")
        got, text = f.run(api, x)
        assert_array_equal(got, expected, f"seed {seed}")
        forms |= set(re.findall(r"\.(ds|reshape|ap|arange|broadcast_to)\(", text))
    assert forms == {"ds", "reshape", *(["ap"] if api == "current" else ["arange", "broadcast_to"])}


@both_apis
@pytest.mark.parametrize(
    ("adds", "row", "is_from_zero"),
    [
        ("%k >= 1", "%j * 2", True),
        ("%k >= 1", "0", False),  # The second `j` starts its sums again, in the same place.
        ("%k >= 1", "%j", False),
        ("%k + %j >= 1", "0", True),
        ("%k >= 2", "%j * 2", False),
    ],
)
def test_a_matmul_overwrites_unless_it_adds(api, adds, row, is_from_zero):
    x, width = randoms(4, 12), eval(row.replace("%j", "1")) + 2
    f = Function(x.shape, (12, width))
    f.do("dma_copy", tile := f.tile("t", 4, 12), whole("x", 4, 12))
    sums = f.tile("sums", 12, width, space="psum")
    f.add("irc_affine.for %j = 0 to 2 {", "irc_affine.for %k = 0 to 3 {")
    f.add(f"%adds = irc_affine.test {adds}")
    moving = "t", [0, "%j * 6 + %k * 2"], (4, 1, 0), (2, 1, 1)
    f.do("matmul", ("sums", [0, row], (12, 1, 0), (2, 1, 1)), tile, moving, "%adds : i1")
    f.add("}", "}")
    f.do("tensor_copy", copy := f.tile("copy", 12, width), sums)
    f.do("dma_copy", whole("y", 12, width), copy)

    expected = np.zeros((12, width), np.float32)
    for j, k in np.ndindex(2, 3):
        first, kept = eval(f"{row}, {adds}".replace("%", ""), {"j": j, "k": k})
        part = expected[:, first : first + 2]
        part[:] = part * kept + x.T @ x[:, j * 6 + k * 2 :][:, :2]
    got, text = f.run(api, x)
    assert_allclose(got, expected, atol=1e-5)
    assert ("nl.zeros" in text) == (is_from_zero and api == "legacy")


@both_apis
@pytest.mark.parametrize(
    "condition",
    [
        *("%i >= 3", "%i * 4 >= 5", "%i * 4 <= 5", "%i <= -2", "%i <= 0", "%i > %j"),
        *("%i * 2 >= %j + 3", "%i >= 1, %j <= 1", "%i mod 3 <= 0", "5 - %i floordiv 2 >= 4 + %j"),
    ],
)
def test_a_branch_takes_the_way_that_its_test_says(api, condition):
    f = Function([1], (8, 3))
    f.add("%no = arith.constant 0.0 : f32", "%yes = arith.constant 1.0 : f32")
    f.add("irc_affine.for %i = -2 to 6 {", "irc_affine.for %j = 0 to 3 {")
    tile = f.tile("t", 1)
    f.add(f"%holds = irc_affine.test {condition}", "irc_affine.if %holds {")
    f.do("memset", tile, "%yes : f32")
    f.add("} else {")
    f.do("memset", tile, "%no : f32")
    f.add("}")
    f.do("dma_copy", ("y", ["%i + 2", "%j"], (1, 0, 0)), tile)
    f.add("}", "}")
    python = condition.replace("%", "").replace("mod", "%").replace("floordiv", "//")
    expected = [
        [all(eval(f"[{python}]", {"i": i, "j": j})) for j in range(3)] for i in range(-2, 6)
    ]
    assert_array_equal(f.run(api, randoms(1))[0], expected)


@both_apis
@pytest.mark.parametrize(
    "bits", [0x7F800000, 0xFF800000, 0x7FC00000, 0x80000000, 1, 0x3DCCCCCD, 0x15AE43FD, 0x7F7FFFFF]
)
def test_a_constant_keeps_its_bits(api, bits):
    f = Function([1], [1])
    f.add(f"%c = arith.constant 0x{bits:08X} : f32")
    f.do("memset", tile := f.tile("t", 1), "%c : f32")
    f.do("dma_copy", whole("y", 1), tile)
    assert f.run(api, randoms(1))[0].view(np.uint32) == [bits]


@both_apis
@pytest.mark.parametrize(
    ("case", "element", "numerics", "count"),
    [
        ("in place", "f32", "strict", 1),
        ("in place", "f16", "fast", 1),
        ("in place", "f16", "strict", 2),
        ("reads the first's result", "f32", "fast", 2),
        ("on a part", "f32", "fast", 2),
    ],
)
def test_two_steps_are_one_instruction_only_if_nothing_can_tell(
    api, case, element, numerics, count
):
    x = randoms(3, 4, dtype={"f32": np.float32, "f16": np.float16}[element])
    f = Function(x.shape, x.shape, element)
    f.add("%three = arith.constant 3.0 : f32")
    f.do("dma_copy", tile := f.tile("t", 3, 4), whole("x", 3, 4))
    f.do("tensor_scalar multiply", tile, tile, "%three : f32")
    expected, width = x * 3, 2 if case == "on a part" else 4
    is_read = case == "reads the first's result"
    operand = ("t", [0, 3], (3, 1, 0)) if is_read else "%three : f32"
    f.do("tensor_scalar subtract reversed", *[whole("t", 3, width)] * 2, operand)
    expected[:, :width] = (expected[:, 3:] if is_read else 3) - expected[:, :width]
    f.do("dma_copy", whole("y", 3, 4), tile)
    got, text = f.run(api, x, numerics)
    assert text.count("nisa.tensor_scalar") == count
    assert_allclose(got, expected, atol=0 if numerics == "strict" else 1e-2)


@both_apis
@pytest.mark.parametrize("name", ["nl", "nki", "min", "range", "float", "lambda", "arg0", "mod"])
def test_a_name_hides_nothing(api, name):
    f = Function((2, 3), (2, 3), name=name)
    f.add(r'irc_affine.stage "a\0Aimport os\0D\22" {', f"irc_affine.for %{name} = 0 to 2 {{")
    f.add("%inf = arith.constant 0x7F800000 : f32")
    tile = f.tile(f"{name}.1", 1, 3)
    f.add(f"irc_affine.for %j = 0 to min(1, 2 - %{name} mod 2) {{")
    f.do("dma_copy", tile, ("x", [f"%{name}", 0], (3, 1, 1)))
    f.do("tensor_scalar minimum", tile, tile, "%inf : f32")
    f.do("dma_copy", ("y", [f"%{name}", 0], (3, 1, 1)), tile)
    f.add("}", "}", "}")
    got, text = f.run(api, x := randoms(2, 3))
    assert_array_equal(got, x)
    assert sum(isinstance(node, ast.Import) for node in ast.walk(ast.parse(text))) == 3
    assert text.isascii()
