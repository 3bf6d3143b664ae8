"""The rule for each operator, in one module for each family."""

from irc.frontends.onnx.emitter import Rule
from irc.frontends.onnx.operators import (
    activations,
    arithmetic,
    convolutions,
    gathers,
    movement,
    normalizations,
    pools,
    products,
    reductions,
    resizing,
    shapes,
    sources,
)

_FAMILIES = (
    *(activations, arithmetic, convolutions, gathers, movement, normalizations),
    *(pools, products, reductions, resizing, shapes, sources),
)
RULES: dict[str, Rule] = {name: rule for each in _FAMILIES for name, rule in each.RULES.items()}
