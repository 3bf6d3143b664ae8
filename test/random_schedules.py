"""Seeded random loop programs, and random schedule steps for any program."""

import re
from random import Random

from random_programs import Network

from irc.analysis.buffers import accesses_in
from irc.analysis.contractions import contraction_of
from irc.analysis.loops import loops_of
from irc.dialects.affine import StageOp
from irc.dialects.tensor import ComputeOp
from irc.schedule.lookup import stage_called, stages_in
from irc.schedule.schedule import Step

SIDE = 12
MATRIX = f"memref<{SIDE}x{SIDE}xi32>"
FLAT = f"memref<{SIDE * SIDE}xi32>"


class LoopProgram:
    """A few nests over integer buffers, so that any change of order that matters shows exactly.

    It has shifted and divided subscripts, triangular bounds, sizes that are known only at run
    time, a second name for one buffer, running sums in memory, and loaded subscripts.
    """

    def __init__(self, seed, static=False):
        self.random = random = Random(seed)
        self.lines, self.count, self.cell = [], 0, None
        self.tame = random.random() < 0.6
        self.is_partial = self.tame and random.random() < 0.3
        self.is_open = random.random() < 0.25 and not static
        self.sizes = [random.choice((5, 7, 8, 9)) for _ in range(3)]
        for number in range(random.randint(1, 3)):
            self.nest([], random.randint(1, 3), "tab"[number] if self.tame else None)

    @property
    def text(self):
        head = f"""func.func @main(%a: {MATRIX}, %b: {MATRIX}, %c: {MATRIX}, %n: index) {{
          %flat = memref.collapse_shape %a [[0, 1]] : {MATRIX} into {FLAT}
          %t = memref.alloc() : {MATRIX}
          %scalar = memref.alloca() : memref<i32>
          %three = arith.constant 3 : i32
          %side = arith.constant {SIDE} : i32
          affine.store %three, %scalar[] : memref<i32>"""
        if not self.tame or self.is_partial:
            head += f"\nmemref.copy %c, %t : {MATRIX} to {MATRIX}"
        text = "\n".join([head, *self.lines, "return", "}"])
        if not self.is_open:
            return text
        return re.sub(rf"(%b(\[.*\] )?: ){MATRIX}", r"\1memref<?x?xi32>", text)

    def nest(self, outer, depth, target):
        """A tame program's first nest defines all of %t, and the others mostly map elements."""
        random = self.random
        whole = target == "t"
        depth = max(depth, 2 - len(outer)) if self.tame else depth
        name = f"%{'ijk'[len(outer)]}"
        lower, upper = 0, SIDE if whole else self.sizes[len(outer)]
        if whole and self.is_partial:
            lower, upper = random.choice((0, 2)), random.choice((5, SIDE, "%n"))
        if not whole and random.random() < (0.15 if self.tame else 0.5):
            triangle = [f"affine_map<(d) -> (d + 1)>({outer[-1]})"] if outer else []
            lower, upper = random.choice((0, 1)), random.choice([upper, "%n", *triangle])
        if outer and random.random() < 0.15:
            cell = self.value("memref.alloca() : memref<i32>")
            self.lines.append(f"affine.store %three, {cell}[] : memref<i32>")
            self.cell = f"{cell}[] : memref<i32>"
        self.lines.append(f"affine.for {name} = {lower} to {upper} {{")
        axes = [*outer, name]
        if depth > 1 and not (whole and len(axes) == 2):
            if not self.tame and random.random() < 0.25:
                self.statement(axes, target)
            self.nest(axes, depth - 1, target)
        else:
            for _ in range(1 if whole else random.choice((1, 1, 2))):
                self.statement(axes, target)
        self.lines.append("}")
        self.cell = None

    def statement(self, axes, target):
        random = self.random
        sources = "c" if target == "t" else "tcc" + (target or "ab")
        if self.is_partial and target == "a" and random.random() < 0.5:
            target = sources = "t"
        x, y = (self.load(axes, random.choice(sources), target) for _ in range(2))
        scaled = self.value(f"arith.muli {x}, %three : i32")
        total = self.value(f"arith.addi {scaled}, {y} : i32")
        if self.cell:
            total = self.value(
                f"arith.addi {total}, {self.value(f'affine.load {self.cell}')} : i32"
            )
            self.lines.append(f"affine.store {total}, {self.cell}")
        place = (
            f"%{target}[%i, %j] : {MATRIX}" if target else self.place(axes, random.choice("abt"))
        )
        self.lines.append(f"{self.dialect(place)}.store {total}, {place}")

    def load(self, axes, buffer, target):
        if buffer == target and self.random.random() < 0.8:
            return self.value(f"affine.load %{buffer}[%i, %j] : {MATRIX}")
        place = self.place(axes, buffer, small=target == "t")
        return self.value(f"{self.dialect(place)}.load {place}")

    def place(self, axes, buffer, small=False):
        random, odd = self.random, self.random.random() + self.tame
        if odd < 0.06:
            return "%scalar[] : memref<i32>"
        if odd < 0.12:
            return f"%flat[{axes[0]} * {SIDE} + {axes[-1]} + {random.randint(0, 13)}] : {FLAT}"
        if odd < 0.16:
            loaded = self.value(f"affine.load %c[{axes[-1]}, 0] : {MATRIX}")
            wrapped = self.value(f"arith.remui {loaded}, %side : i32")
            index = self.value(f"arith.index_cast {wrapped} : i32 to index")
            return f"%{buffer}[{index}, {axes[0]}] : {MATRIX}"
        forms = ["{0}", "{0}", "{0}", "{0} floordiv 2", "({0} - 3) mod 5"]
        forms += [] if small else ["{0} + 1", "{0} + 2", "10 - {0}", "({0} - 4) ceildiv 3 + 2", "3"]
        row, column = (random.choice(forms).format(random.choice(axes)) for _ in range(2))
        return f"%{buffer}[{row}, {column}] : {MATRIX}"

    def dialect(self, place):
        return "memref" if "[%v" in place else "affine"

    def value(self, op):
        self.count += 1
        self.lines.append(f"%v{self.count} = {op}")
        return f"%v{self.count}"


class Reduction(Network):
    """One reduction over integers, with a stage or two before and after it."""

    def __init__(self, seed):
        super().__init__(seed, sizes=(2, 3, 4, 5, 8), element="i32")

    def build(self):
        random = self.random
        self.start((random.choice((1, 1, 2)), *random.choices(self.sizes, k=3)))
        self.extend([self.pad, self.transpose], random.random() < 0.3)
        self.extend([self.conv, self.depthwise, self.pool, self.matmul, self.matmul, self.sum], 1)
        self.extend([self.bias, self.relu], random.randint(0, 2))


def tensor_step(function, random):
    computes = dict(stages_in(function, ComputeOp))
    weights = [4 if contraction_of(compute) else 1 for compute in computes.values()]
    name, other = random.choices(list(computes), weights)[0], random.choice(list(computes))
    compute = computes[name]
    axis = random.choice([*compute.names, *(compute.reduction.names if compute.reduction else ())])
    size = random.choice((2, 3, 4, 8))
    choices = [("inline",), ("inline", other), ("fuse", other), ("pack", axis, size)]
    choices += [("block", axis, size), ("move_last", axis)]
    if compute.reduction:
        choices += [("defer_init",), ("hoist_operands", axis), ("split_bytes",)]
    if contraction_of(compute):
        choices += [("fold_scales",), ("winograd", random.choice((2, 2, 4, 6)))] * 4
    primitive, *arguments = random.choice(choices)
    return Step(primitive, name, tuple(arguments))


def loop_step(function, random, marks):
    """A step whose names exist. Whether it is legal is for irc to say."""
    stages = {n: [o.label for o in loops_of(s)] for n, s in stages_in(function, StageOp)}
    stages = {name: loops for name, loops in stages.items() if loops} or {"none": ["none"]}
    names = list(stages)
    name = random.choice(names)
    host = names[(names.index(name) + random.choice((1, 1, 1, -1, 2))) % len(names)]
    loops = stages[name]
    at = random.randrange(len(loops))
    loop, inner, anywhere = loops[at], loops[min(at + 1, len(loops) - 1)], random.choice(loops)
    size, number = random.choice((1, 2, 3, 4, 8)), random.choice((0, 0, 1))
    order = {"order": (1, 0)} if random.random() < 0.2 else {}
    choices = [
        ("split", (loop, size), {}),
        ("split", (loop, size), {"tail": random.choice(("peel", "exact", "predicate"))}),
        ("split", (loop,), {"parts": size}),
        ("tile", (), {loop: size, inner: 3}),
        ("reorder", random.sample(loops, min(len(loops), random.randint(2, 4))), {}),
        ("reorder", (inner, loop), {}),
        ("merge", (loop, inner), {}),
        *[("fuse_loops", (loops[0], stages[host][0]), {"stage": host})] * 2,
        ("fuse_loops", (loop, anywhere), {}),
        ("distribute", (random.choice((loop, loops[-1])),), {}),
        ("inline", (), {}),
        *[("compute_at", (host, random.choice(stages[host])), {})] * 5,
        ("cache_read", (number, loop), order),
        ("cache_write", (0, loop), order),
        ("factor", (loops[-1],), {}),
        ("prefetch", (number, loop, inner), {}),
        ("cache_read", (number, loop), {"by": tuple(loops[at + 1 :]) or (loop,)}),
        ("accumulate_at", (loop,), {}),
        ("double_buffer", (), {}),
    ]
    if marks:
        choices = [(kind, (loop,), {}) for kind in ("parallelize", "unroll", "vectorize")]
        choices += [("vectorize", (loops[-1],), {}), ("kernelize", loops[-2:], {})]
    elif len(loops) > 3 and random.random() < 0.2:
        choices = [("factor", (random.choice(loops[-2:]),), {})]
    primitive, arguments, options = random.choice(choices)
    return Step(primitive, name, tuple(arguments), options)


def gpu_steps(function, random):
    """Steps that take one stage to a GPU as a person might, with slips of every kind among them.

    Each is chosen once the one before has been applied or refused.
    """
    stages = {name: stage for name, stage in stages_in(function, StageOp) if loops_of(stage)}
    if not stages:
        return
    (name,) = random.choices(list(stages), [len(loops_of(s)) ** 2 for s in stages.values()])

    def loops(of=name):
        stage = stage_called(function, of, StageOp)
        return [loop.label for loop in loops_of(stage)] if stage else []

    def step(primitive, *arguments, of=name, **options):
        return Step(primitive, of, arguments, options)

    def some(most, of=name):
        return random.sample(loops(of), min(len(loops(of)), random.randint(0, most)))

    def nested():
        return [n for n, _ in stages_in(stage_called(function, name, StageOp), StageOp)]

    while len(loops()) > 3 and random.random() < 0.8:
        at = random.randrange(len(loops()) - 1)
        yield step("merge", *loops()[at : at + 2])
    sizes = [2, 2, 2, 3, 3, 4, 4, 4, 8, 32]
    for loop in (loop for _ in range(2) for loop in some(3)):
        tail = random.choice(("guard", "predicate", "predicate"))
        yield step("split", loop, sizes.pop(random.randrange(len(sizes))), tail=tail)
    stage = stage_called(function, name, StageOp)
    written = {value for a in accesses_in(stage) if a.WRITES for value in a.operands[2:]}
    free = {loop.label for loop in loops_of(stage) if loop.variable in written}
    order = sorted(loops(), key=lambda o: random.random() + o.count("_i") / 3 + (o not in free) / 4)
    if random.random() < 0.8:
        yield step("reorder", *order)
    blocks = random.randint(0, 2)
    for depth, loop in enumerate(loops()):
        axis = random.choice("xxyz")
        if depth < blocks:
            yield step("bind", loop, f"blockIdx.{axis}")
        elif random.random() < 0.55:
            yield step("bind", loop, random.choice([f"threadIdx.{axis}"] * 4 + ["virtual"]))
    for _ in range(random.randint(1, 5)):
        at = random.randrange(len(loops()))
        loop, inner, number = loops()[at], loops()[at + 1 :], random.choice((0, 1))
        space = {"space": random.choice(("shared", "shared", "shared", "local"))}
        by = tuple(sorted(inner, key=lambda _: random.random())[random.random() < 0.3 :])
        yield random.choice(
            [
                *[step("cache_read", number, loop, **space)] * 3,
                *[step("cache_read", number, loop, by=by or (loop,), **space)] * 2,
                *[step("accumulate_at", loop, **random.choice(({}, {}, space)))] * 3,
                step("cache_write", 0, loop, **space),
                loop_step(function, random, marks=False),
            ]
        )
    for copy in nested():
        if random.random() < 0.3:
            yield step("cooperate", of=copy)
        for loop in some(2, copy) if random.random() < 0.2 else ():
            yield step("bind", loop, f"threadIdx.{random.choice('xy')}", of=copy)
    for copy in nested():
        if random.random() < 0.5:
            yield step("double_buffer", of=copy)
    for loop in some(2):
        yield step(random.choice(("unroll", "vectorize")), loop)


def vta_steps(function, random):
    """Steps that take a packed layer to VTA as a person might, with slips among them."""
    stage = stage_called(function, "conv", StageOp) or stage_called(function, "matmul", StageOp)
    name = stage.stage.data

    def step(primitive, *arguments, of=name, **options):
        return Step(primitive, of, arguments, options)

    def shuffled(loops):
        return sorted(loops, key=lambda loop: loops.index(loop) + random.random() * disorder)

    disorder, loops = random.choice((0, 3, 9)), loops_of(stage)
    written = accesses_in(stage)[-1].variables
    block = [loop.label for loop in loops if loop.label.endswith("_i")]
    tiles, slices, inner = [], [], []
    for loop in (loop for loop in loops if loop.label not in block):
        label, is_free = loop.label, loop.variable in written
        if is_free or random.random() < 0.5:
            size = random.choice((1, 2, 3, 4, 7, 16))
            yield step("split", label, size, names=(f"{label}_tile", label))
            (tiles if is_free else slices).append(f"{label}_tile")
        inner.append(label)
    tiles, slices, inner = shuffled(tiles), shuffled(slices), shuffled(inner)
    yield step("reorder", *tiles, *slices, *inner, *block)
    outer = [*tiles, *slices, inner[0]]
    for loop in random.sample(tiles, min(len(tiles), random.choice((0, 1, 1, 2)))):
        yield step("bind", loop, "virtual")
    yield step("accumulate_at", random.choice(outer[: len(tiles) or 1][-2:]), space="acc")
    for number, space in enumerate(("inp", "wgt")):
        at = random.randrange(len(outer))
        by = {"by": (*outer[at + 1 : -1], *inner[at == len(outer) - 1 :], *block[-1:])}
        gathers = by if space == "inp" and block and random.random() < 0.15 else {}
        yield step("cache_read", number, outer[at], space=space, **gathers)
    for copy in (f"{name}.cache", f"{name}.cache_1"):
        if random.random() < 0.3:
            yield step("double_buffer", of=copy)
    if random.random() < 0.4:
        yield step("tensorize", random.choice([*inner, *block[:1]]))
