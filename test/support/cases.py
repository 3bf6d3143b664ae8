"""A small program around one operator, and many of them as one function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp, ReturnOp

import irc
from irc.api.arguments import outputs_of, random_arguments
from irc.api.job import start_job
from irc.dialects.affine import StageOp
from irc.dialects.layout import LayoutOp
from irc.dialects.tensor import ComputeOp

_OF_POSITIVES = ("math.log", "math.sqrt", "math.rsqrt")
"""nki-sim reports any other operand as a fault."""


@dataclass(frozen=True, eq=False)
class Case:
    operator: str
    element: str
    """The type of its main operand."""
    source: Callable

    def __str__(self):
        return f"{self.operator} of {self.element}"

    @cached_property
    def job(self):
        """Its stages' names start with its own, so a report says whose they are."""
        job = start_job(self.source(), "reference", None, "fast")
        for op in job.function.walk():
            if isinstance(op, StageOp | ComputeOp | LayoutOp):
                op.stage = StringAttr(f"{self}/{op.stage.data}")
        return job

    @cached_property
    def arguments(self):
        """An `i64` or an `index` is from 1 to 4, and may be a subscript."""
        arrays = random_arguments(self.job.signature.arguments, 0)
        draw = np.random.default_rng(0).integers
        if any(op.name in _OF_POSITIVES for op in self.job.function.walk()):
            return [abs(array) for array in arrays]
        return [draw(-9, 35, a.shape, "i4") if a.dtype == "i4" else a for a in arrays]

    @cached_property
    def expected(self):
        reference = irc.compile(self.job.module, "reference")
        return outputs_of(reference, reference.signature, self.arguments)


def packed(cases):
    """One function with the arguments, the ops and the results of each case in turn."""
    main, results = FuncOp("main", ([], [])), []
    block = main.body.block
    for case in cases:
        *ops, returned = case.job.function.body.block.ops
        values = {a: block.insert_arg(a.type, len(block.args)) for a in case.job.function.args}
        block.add_ops(op.clone(values) for op in ops)
        results += [values[result] for result in returned.operands]
    block.add_op(ReturnOp(*results))
    main.update_function_type()
    main.location = cases[0].job.function.location
    return ModuleOp([main])


def check(kernel, cases):
    """Calls the kernel of `packed(cases)`, and holds every element to the reference's."""
    inputs = [array for case in cases for array in case.arguments]
    outputs = outputs_of(kernel, kernel.signature, inputs)
    arguments, results = iter(kernel.signature.arguments), iter(kernel.signature.results)
    for case in cases:
        own = case.job.signature
        places = {each.name: next(arguments).name for each in own.arguments}
        places |= {each.name: next(results).name for each in own.results}
        assert case.expected, f"{case} has no output"
        for name, want in case.expected.items():
            got, said = outputs[places[name]], f"{name} of {case} on {kernel.report['target']}"
            if want.dtype.kind in "bi":
                np.testing.assert_array_equal(got, want, said, strict=True)
            else:
                slack = 2e-5 if want.itemsize > 2 else 2e-2
                np.testing.assert_allclose(got, want, slack, slack, err_msg=said, strict=True)
