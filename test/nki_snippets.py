"""Runs a few lines as the body of an NKI kernel."""

import textwrap

import numpy as np
import pytest

import irc
from irc.backends.nki.simulator import Simulation
from irc.targets.trainium import trainium_target

CURRENT = """\
import nki
import nki.isa as nisa
import nki.language as nl

def tile(*shape, dtype=nl.float32, buffer=nl.sbuf):
    return nl.ndarray(shape, dtype, buffer=buffer)

def full(*shape, dtype=nl.float32, buffer=nl.sbuf):
    return nl.zeros(shape, dtype, buffer=buffer)

def psum(*shape, dtype=nl.float32):
    return nl.ndarray(shape, dtype, buffer=nl.psum)

def load(x):
    made = nl.ndarray(x.shape, x.dtype)
    nisa.dma_copy(dst=made, src=x)
    return made

def give(x):
    out = nl.ndarray(x.shape, x.dtype, buffer=nl.shared_hbm)
    nisa.dma_copy(dst=out, src=x)
    return out

@nki.jit
def kernel(a=None, b=None, c=None):
"""
LEGACY = CURRENT.replace("import nki\n", "import neuronxcc.nki as nki, numpy as np\n").replace(
    "import nki.", "import neuronxcc.nki."
)


def simulation(body, head=CURRENT, machine="trn2"):
    source = head + textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return Simulation(source, trainium_target(machine), "k.py")


def result(body, *arrays, **options):
    (only,), _ = simulation(body, **options).run("kernel", *arrays)
    return only


def refusal(body, *arrays, **options):
    """The message, and the line of the body that it points to, which runs and timings share."""
    found = set()
    for mode in ("run", "time"):
        with pytest.raises(irc.Error) as caught:
            getattr(simulation(body, **options), mode)("kernel", *arrays)
        diagnostics = caught.value.diagnostics
        assert all(each.position.file == "k.py" for each in diagnostics)
        lines = [each.position.line - CURRENT.count("\n") for each in diagnostics]
        found.add((diagnostics[0].message, next((line for line in lines if line > 0), None)))
    (only,) = found
    return only


def randoms(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)
