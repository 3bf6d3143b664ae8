"""Seeded random chains and branches of layers, and random ways to fuse them."""

from random_convnets import HERE, ConvNetwork

from irc.analysis.loops import loops_of
from irc.dialects.affine import StageOp
from irc.schedule.lookup import stages_in
from irc.schedule.schedule import Step


class LayerChain(ConvNetwork):
    """Its images are tall and narrow, so that they have many bands and are quick to interpret."""

    def __init__(self, seed):
        super().__init__(seed, channels=(1, 2, 4, 16), element="f64")

    def build(self):
        random = self.random
        sides = random.choice((3, 9, 16, 23, 40)), random.choice((1, 4, 7))
        self.start((random.choice((1, 1, 2, 3)), random.choice(self.sizes), *sides))
        operators = [self.block, self.block, self.shortcut, self.pointwise, self.conv, self.pool]
        operators += [self.depthwise, self.relu, self.residual, self.upsample, self.branches]
        operators += [random.choice((self.pad, self.transpose, self.flip, self.softmax))]
        self.extend(operators, random.randint(2, 4))
        if len(self.history) > 1 and random.random() < 0.1:
            self.other_results.append(random.choice(self.history[1:]))

    def upsample(self):
        body = [self.read("%r", "%n, %c, %h floordiv 2, %w")]
        self.compute("upsample", self.axes | {"h": self.shape[2] * 2}, body)

    def flip(self):
        self.compute("flip", self.axes, [self.read("%r", f"%n, %c, {self.shape[2] - 1} - %h, %w")])

    def branches(self):
        """Two of them, whose channels are then concatenated."""
        fork = self.value, self.shape
        self.block()
        left = self.value, self.shape
        self.value, self.shape = fork
        self.pointwise()
        count = left[1][1]
        body = [
            self.read("%x", HERE, *left, guard=" else 0.0"),
            self.read("%b", f"%n, %c - {count}, %h, %w", guard=" else 0.0"),
            self.binary("addf", "%x", "%b"),
        ]
        self.compute("concat", self.axes | {"c": count + self.shape[1]}, body)


def fusing_step(function, random):
    stages = {n: [o.label for o in loops_of(s)] for n, s in stages_in(function, StageOp)}
    names = [name for name in stages if "h" in stages[name]] or ["none"]
    last = random.choice([*names[-1:] * 3, random.choice(names)])
    loop = random.choice(["h", "h", "h", random.choice(stages.get(last, ["none"]))])
    options = {"halo": random.choice(("keep", "recompute"))}
    options |= {"first": random.choice(names)} if random.random() < 0.2 else {}
    return Step("fuse_layers", last, (loop, random.choice((1, 2, 3, 4, 4, 8, 12))), options)
