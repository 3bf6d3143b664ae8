"""Random structured kernels have the bank conflicts that masked execution in lockstep gives."""

import random
from collections import Counter
from dataclasses import dataclass

from irc.backends.cuda.simulator import Simulation

THREADS, KERNELS = 56, 40
TYPES = {1: "char", 4: "float", 8: "float2", 16: "float4"}
LOOPS = [
    "for (int {i} = 0; {i} < {n}; ++{i}) {{ {body} }}",
    "for (int {i} = 0; {i} < 1 || {i} < {n}; ++{i}) {{ {body} }}",
    "{{ int {i} = -1; while (++{i} < {n} && t >= 0) {{ {body} }} }}",
    "{{ int {i} = -1; do {{ ++{i}; {body} }} while ({i} < 0 || {i} + 1 < {n}); }}",
    "for (int {i} = -1;;) {{ if (++{i} >= {n}) break; {body} }}",
]
AT_LEAST_ONCE = (1, 3)


@dataclass
class Cost:
    accesses: int = 0
    conflicts: int = 0

    def add(self, threads, offsets, size):
        self.accesses += len({t // 32 for t in threads})
        phases = {}
        for t, offset in zip(threads, offsets, strict=True):
            words = range(offset // 4, (offset + size + 3) // 4)
            phases.setdefault(t // min(32, 128 // size), set()).update(words)
        self.conflicts += sum(max(Counter(w % 32 for w in p).values()) - 1 for p in phases.values())


class Generator:
    """Each part is its text, and a function from the threads that enter to those that leave."""

    def __init__(self, seed):
        self.random, self.cost, self.values, self.jumped = random.Random(seed), Cost(), {}, []

    def number(self, modulus):
        terms = [f"{name} * {self.random.randrange(1, 40)}" for name in self.values]
        own = f"t / {self.random.choice([1, 1, 2, 5, 16])} * {self.random.choice([1, 3, 8, 32])}"
        text = f"({' + '.join([own, *terms])}) % {modulus}"
        code = compile(text.replace("/", "//"), "", "eval")
        return text, lambda t: eval(code, {"t": t, **self.values})

    def load(self):
        size = self.random.choice(list(TYPES))
        text, index = self.number(251)

        def run(threads):
            self.cost.add(threads, [index(t) * size for t in threads], size)
            return threads

        return f"use((({TYPES[size]} *)s)[{text}])", run

    def choice(self, form, first, second):
        text, value = self.number(self.random.choice([3, 5, 7]))

        def run(threads):
            left = first[1]([t for t in threads if value(t) < 2])
            return sorted(left + second[1]([t for t in threads if value(t) >= 2]))

        return form.format(f"{text} < 2", first[0], second[0]), run

    def loop(self, depth):
        form, name = self.random.randrange(len(LOOPS)), f"i{depth}"
        bound, count = self.number(5)
        self.values[name] = 0
        text, body = self.block(depth + 1)
        del self.values[name]

        def run(threads):
            inside, outer = threads, self.jumped
            for i in range(5):
                self.values[name], self.jumped = i, []
                inside = [t for t in inside if i < max(count(t), form in AT_LEAST_ONCE)]
                inside = sorted(body(inside) + self.jumped)
            self.jumped = outer
            return threads

        return LOOPS[form].format(i=name, n=bound, body=text), run

    def skip(self, threads):
        self.jumped += threads
        return []

    def statement(self, depth):
        nothing = ("0", list)
        match self.random.randrange(3 if depth == 3 else 7):
            case 0 if self.values:
                jump = self.random.choice([("continue", self.skip), ("break", lambda _: [])])
                return self.choice("if ({}) {};", jump, nothing)
            case 1:
                other = self.random.choice([self.load(), nothing])
                return self.choice("x += {} ? {} : {};", self.load(), other)
            case 3:
                return self.choice("if ({}) {{ {} }}", self.block(depth + 1), nothing)
            case 4:
                branches = self.block(depth + 1), self.block(depth + 1)
                return self.choice("if ({}) {{ {} }} else {{ {} }}", *branches)
            case 5 | 6:
                return self.loop(depth)
        text, run = self.load()
        return f"x += {text};", run

    def block(self, depth, most=3):
        parts = [self.statement(depth) for _ in range(self.random.randint(1, most))]

        def run(threads):
            for _, part in parts:
                threads = part(threads)
            return threads

        return "\n".join(text for text, _ in parts), run


def test_lanes_meet_again_as_structured_control_flow_has_it(outside_tool):
    outside_tool("g++")
    source = "template <class T> __device__ int use(T value) { return sizeof value; }\n"
    expected = []
    for seed in range(KERNELS):
        generator = Generator(seed)
        body, run = generator.block(0, most=4)
        run(list(range(THREADS)))
        expected.append(generator.cost)
        source += f"""__global__ void k{seed}() {{
            __shared__ __align__(16) float s[1024]; int t = threadIdx.x, x = 0;\n{body} }}\n"""
    launches = "".join(f"cudaLaunchKernel(k{n}, 1, {THREADS}, 0);" for n in range(KERNELS))
    source += f'extern "C" cudaError_t run() {{ {launches} return cudaGetLastError(); }}'
    findings = Simulation(source).run("run")
    assert [
        Cost(each.shared_accesses, each.bank_conflicts) for each in findings.launches
    ] == expected
    assert findings.bank_conflicts > 1000
