"""Seeded random networks with constant weights, deep enough to be planned as a whole."""

from math import prod

import numpy as np
from random_programs import Network, tensor

CHANNELS = (3, 8, 12, 16, 24, 32, 33, 48, 64)
SIDES = (2, 5, 7, 8, 12, 14, 19)
BATCHES = (1, 1, 1, 2, 3, "?")
HERE = "%n, %c, %h, %w"


class ConvNetwork(Network):
    """Its values keep a size near one, so that a wrong element stands out from rounding."""

    def __init__(
        self, seed, channels=CHANNELS, sides=SIDES, layers=(3, 7), element=None, batches=BATCHES
    ):
        self.batches = batches
        self.sides, self.layers, self.numbers = sides, layers, np.random.default_rng(seed)
        super().__init__(seed, channels, element or ("f64" if seed % 7 == 6 else "f32"))

    def build(self):
        random = self.random
        batch = random.choice(self.batches)
        self.start((batch, random.choice(self.sizes), *random.choices(self.sides, k=2)))
        self.extend([self.block], 1)
        operators = [self.block, self.block, self.shortcut, self.pointwise, self.conv, self.pool]
        operators += [self.depthwise, self.batch_norm, self.relu, self.residual, self.bias]
        operators += [self.softmax, self.layer_norm, self.matmul, self.transpose, self.slice]
        operators += [] if batch == "?" else [self.reshape]
        self.extend(operators, random.randint(*self.layers) - 1)
        if len(self.history) > 1 and random.random() < 0.2:
            self.other_results.append(random.choice(self.history[1:]))

    def constant(self, array):
        self.count += 1
        data = np.asarray(array, {"f32": "<f4", "f64": "<f8"}[self.element]).tobytes().hex()
        type = tensor(array.shape, self.element)
        self.lines.append(f'%w{self.count} = arith.constant dense<"0x{data}"> : {type}')
        return f"%w{self.count}"

    def weights(self, shape):
        return self.constant(self.numbers.standard_normal(shape) / prod(shape[1:]) ** 0.5)

    def map(self, name, body):
        """`body` goes from `%x` to `%r`. The type of each line that lacks one is added."""
        typed = (line if " : " in line else f"{line} : {self.element}" for line in body)
        self.compute(name, self.axes, [self.read("%x", HERE), *typed])

    def filtered(self, filters, side):
        """A convolution that keeps the height and the width."""
        axes, shape = self.axes, (filters, self.shape[1], side, side)
        if side > 1:
            body = [self.read("%r", "%n, %c, %h - 1, %w - 1", guard=" else 0.0")]
            self.compute("pad", axes | {"h": axes["h"] + 2, "w": axes["w"] + 2}, body)
        body = [
            self.read("%x", "%n, %c, %h + %r0, %w + %s"),
            self.read("%f", "%k, %c, %r0, %s", self.weights(shape), shape),
            self.binary("mulf", "%x", "%f"),
        ]
        results = {"n": axes["n"], "k": filters, "h": axes["h"], "w": axes["w"]}
        self.compute("conv", results, body, {"c": shape[1], "r0": side, "s": side})

    def block(self, filters=None):
        self.filtered(filters or self.random.choice(self.sizes), 3)
        for operator in (self.bias, self.batch_norm, self.relu):
            if self.random.random() < 0.6:
                operator()

    def shortcut(self):
        value, shape = self.value, self.shape
        self.block(shape[1])
        self.add(self.read("%b", HERE, value))

    def pointwise(self):
        self.filtered(self.random.choice(self.sizes), 1)

    def batch_norm(self):
        axis = self.random.choice("cccccw")
        shape = (self.axes[axis],)
        reads = [
            self.read(name, f"%{axis}", self.constant(self.numbers.uniform(*span, shape)), shape)
            for name, span in {"%mean": (-1, 1), "%var": (0.5, 2), "%gain": (-1.5, 1.5)}.items()
        ]
        arithmetic = [
            "%centred = arith.subf %x, %mean",
            "%spread = math.sqrt %var",
            "%normal = arith.divf %centred, %spread",
            "%r = arith.mulf %normal, %gain",
        ]
        self.map("norm", [*reads, *arithmetic])

    def statistic(self, axis, combiner="addf"):
        """A read, as `%s`, of a reduction of the last value along `axis`."""
        saved = self.value, self.shape
        body = [self.read("%r", HERE.replace(f"%{axis}", "%k"))]
        self.compute("total", self.axes | {axis: 1}, body, {"k": self.axes[axis]}, combiner)
        read = self.read("%s", HERE.replace(f"%{axis}", "0"))
        self.value, self.shape = saved
        return read

    def softmax(self):
        axis = self.random.choice("cww")
        largest = self.statistic(axis, "maximumf")
        self.map("exp", [largest, "%gap = arith.subf %x, %s", "%r = math.exp %gap"])
        self.map("softmax", [self.statistic(axis), "%r = arith.divf %x, %s"])

    def layer_norm(self):
        axis = self.random.choice("cww")
        mean = [f"%count = arith.constant {self.axes[axis]}.0", "%mean = arith.divf %s, %count"]
        self.map("centre", [self.statistic(axis), *mean, "%r = arith.subf %x, %mean"])
        centred = self.value
        self.map("square", ["%r = arith.mulf %x, %x"])
        squares, self.value = self.statistic(axis), centred
        spread = ["%least = arith.constant 0.25", "%var = arith.addf %mean, %least"]
        spread += ["%scale = math.rsqrt %var"]
        self.map("layer_norm", [squares, *mean, *spread, "%r = arith.mulf %x, %scale"])
