"""Seeded random networks of a few operators, with awkward sizes, as irc's own IR."""

from random import Random

SIZES = (1, 2, 3, 5, 7, 8, 12, 16, 17, 24, 31, 33, 48, 65)


def tensor(shape, element):
    return f"tensor<{''.join(f'{n}x' for n in shape)}{element}>"


class Network:
    """Each operator takes the last value and gives the next. Other operands are arguments."""

    def __init__(self, seed, sizes=SIZES, element=None):
        self.random = random = Random(seed)
        self.element = random.choice(["f32"] * 4 + ["f64", "f16", "bf16", "i32", "i8"])
        self.element, self.sizes = element or self.element, sizes
        self.suffix = "i" if self.element[0] == "i" else "f"
        self.arguments, self.lines, self.count = [], [], 0
        self.history, self.other_results = [], []
        self.build()

    def build(self):
        random = self.random
        self.start((random.choice((1, 1, 2)), *(random.choice(self.sizes) for _ in range(3))))
        operators = [self.conv, self.conv, self.depthwise, self.pool, self.matmul, self.matmul]
        operators += [self.bias, self.relu, self.residual, self.transpose, self.sum, self.slice]
        operators += [self.reshape, self.pad]
        self.extend(operators, random.randint(1, 4))

    def start(self, shape):
        """The batch may be `?`."""
        self.value, self.shape = self.argument(shape), shape
        if shape[0] == "?":
            self.lines.append(f"%batch = irc_affine.dim %arg0, 0 : {tensor(shape, self.element)}")

    def extend(self, operators, count):
        for _ in range(count):
            self.history.append((self.value, self.shape))
            self.random.choice(operators)()

    @property
    def text(self):
        values, shapes = zip((self.value, self.shape), *self.other_results, strict=True)
        types = ", ".join(tensor(shape, self.element) for shape in shapes)
        header = f"func.func @main({', '.join(self.arguments)}) -> ({types}) {{"
        zero = f"%zero = arith.constant {self.number(0)} : {self.element}"
        return "\n".join([header, zero, *self.lines, f"return {', '.join(values)} : {types}", "}"])

    def number(self, value):
        return f"{value}.0" if self.suffix == "f" else str(value)

    def argument(self, shape):
        name = f"%arg{len(self.arguments)}"
        self.arguments.append(f"{name}: {tensor(shape, self.element)}")
        return name

    def weights(self, shape):
        """An argument, or a constant that is computed from its subscripts."""
        if self.random.random() < 0.5:
            return self.argument(shape)
        saved, axes = (self.value, self.shape), [f"a{n}" for n in range(len(shape))]
        mixed = " + ".join(f"%{axis} * {2 * n + 1}" for n, axis in enumerate(axes))
        body = [f"%n = irc_affine.index ({mixed}) mod 7 - 3"]
        if self.suffix == "f":
            body += ["%w = arith.index_cast %n : index to i32"]
            body += [f"%r = arith.sitofp %w : i32 to {self.element}"]
        else:
            body += [f"%r = arith.index_cast %n : index to {self.element}"]
        self.compute("weights", dict(zip(axes, shape, strict=True)), body)
        name, (self.value, self.shape) = self.value, saved
        return name

    def read(self, result, subscripts, value=None, shape=None, guard=""):
        type = tensor(shape or self.shape, self.element)
        return f"{result} = irc_tensor.read {value or self.value}[{subscripts}]{guard} : {type}"

    def binary(self, op, a, b):
        return f"%r = arith.{op} {a}, {b} : {self.element}"

    def compute(self, name, axes, body, reducing=None, combiner=None):
        def listed(extents):
            return ", ".join(f"%{axis}: {n}" for axis, n in extents.items()).replace("?", "%batch")

        result = "%r"
        if reducing:
            combiner, result = combiner or f"add{self.suffix}", "%total"
            header = f"irc_tensor.reduce [{listed(reducing)}] {combiner}(%zero) -> {self.element}"
            body = [f"%total = {header} {{", *body, f"irc_tensor.yield %r : {self.element}", "}"]
        self.count += 1
        self.value, self.shape = f"%v{self.count}", tuple(axes.values())
        header = f'irc_tensor.compute "{name}{self.count}" [{listed(axes)}]'
        self.lines += [f"{self.value} = {header} -> {tensor(self.shape, self.element)} {{", *body]
        self.lines += [f"irc_tensor.yield {result} : {self.element}", "}"]

    @property
    def axes(self):
        return dict(zip("nchw", self.shape, strict=True))

    def window(self):
        """Maybe pads, and gives the output's height and width, the window and its subscripts."""
        if self.random.random() < 0.6:
            self.pad()
        stride, dilation = self.random.choice((1, 1, 2, 3)), self.random.choice((1, 1, 2))
        fit = [(n - 1) // dilation + 1 for n in self.shape[2:]]
        r, s = (min(self.random.choice((1, 2, 3, 3, 5)), most) for most in fit)
        h, w = (
            (n - (size - 1) * dilation - 1) // stride + 1
            for n, size in zip(self.shape[2:], (r, s), strict=True)
        )
        return h, w, r, s, f"%h * {stride} + %r0 * {dilation}, %w * {stride} + %s * {dilation}"

    def conv(self):
        h, w, r, s, at = self.window()
        n, c, k = *self.shape[:2], self.random.choice(self.sizes)
        filters = self.weights((k, c, r, s))
        body = [
            self.read("%x", f"%n, %c, {at}"),
            self.read("%f", "%k, %c, %r0, %s", filters, (k, c, r, s)),
            self.binary(f"mul{self.suffix}", "%x", "%f"),
        ]
        self.compute("conv", {"n": n, "k": k, "h": h, "w": w}, body, {"c": c, "r0": r, "s": s})

    def depthwise(self):
        h, w, r, s, at = self.window()
        shape = (self.shape[1], r, s)
        body = [
            self.read("%x", f"%n, %c, {at}"),
            self.read("%f", "%c, %r0, %s", self.weights(shape), shape),
            self.binary(f"mul{self.suffix}", "%x", "%f"),
        ]
        self.compute("depthwise", self.axes | {"h": h, "w": w}, body, {"r0": r, "s": s})

    def pool(self):
        h, w, r, s, at = self.window()
        combiner = self.random.choice([None, "maximumf" if self.suffix == "f" else "maxsi"])
        body = [self.read("%r", f"%n, %c, {at}")]
        self.compute("pool", self.axes | {"h": h, "w": w}, body, {"r0": r, "s": s}, combiner)

    def matmul(self):
        k, j = self.shape[3], self.random.choice((*self.sizes, 2 * self.sizes[-1]))
        shape, at = self.random.choice([((k, j), "%k, %w"), ((j, k), "%w, %k")])
        body = [
            self.read("%x", "%n, %c, %h, %k"),
            self.read("%f", at, self.weights(shape), shape),
            self.binary(f"mul{self.suffix}", "%x", "%f"),
        ]
        self.compute("matmul", self.axes | {"w": j}, body, {"k": k})

    def sum(self):
        axis = self.random.choice("chw")
        at = ", ".join("%k" if name == axis else f"%{name}" for name in "nchw")
        self.compute("sum", self.axes | {axis: 1}, [self.read("%r", at)], {"k": self.axes[axis]})

    def bias(self):
        axis = self.random.choice("chw")
        shape = (self.axes[axis],)
        self.add(self.read("%b", f"%{axis}", self.weights(shape), shape))

    def residual(self):
        alike = [value for value, shape in self.history if shape == self.shape]
        self.add(self.read("%b", "%n, %c, %h, %w", alike[0] if alike else None))

    def add(self, other):
        body = [self.read("%x", "%n, %c, %h, %w"), other]
        self.compute("add", self.axes, [*body, self.binary(f"add{self.suffix}", "%x", "%b")])

    def relu(self):
        maximum = self.binary("maximumf" if self.suffix == "f" else "maxsi", "%x", "%zero")
        self.compute("relu", self.axes, [self.read("%x", "%n, %c, %h, %w"), maximum])

    def transpose(self):
        order = ["n", *self.random.sample("chw", 3)]
        axes = {name: self.axes[name] for name in order}
        self.compute("transpose", axes, [self.read("%r", "%n, %c, %h, %w")])

    def slice(self):
        _, c, _, w = self.shape
        body = [self.read("%r", f"%n, %c + {c // 3}, %h, {w - 1} - %w * 2")]
        self.compute("slice", self.axes | {"c": c - c // 3, "w": (w + 1) // 2}, body)

    def pad(self):
        low, high = self.random.randint(0, 2), self.random.randint(0, 2)
        guard = f" else {self.number(self.random.choice((0, 0, 3)))}"
        body = [self.read("%r", f"%n, %c, %h - {low}, %w - {low}", guard=guard)]
        _, _, h, w = self.shape
        self.compute("pad", self.axes | {"h": h + low + high, "w": w + low + high}, body)

    def reshape(self):
        n, c, h, w = self.shape
        shape = self.random.choice([(n, c, w, h), (1, n * c, h, w), (n, h, c, w)])
        self.count += 1
        types = f"{tensor(self.shape, self.element)} to {tensor(shape, self.element)}"
        self.lines.append(f"%v{self.count} = irc_tensor.reshape {self.value} : {types}")
        self.value, self.shape = f"%v{self.count}", shape
