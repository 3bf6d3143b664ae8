"""Winograd convolution gives the direct result, within the error that the docs state."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from convolutions import Convolution

import irc
from irc.dialects.functions import entry_of, set_numerics
from irc.schedule.apply import apply_step

SIZES = (2, 4, 6)
DOCS = Path(__file__).parents[2] / "docs" / "numerics.md"
WIDE = Convolution(height=12, width=12, channels=64, filters=32)
CASES = {
    "ragged": Convolution(height=7, width=13, channels=5, filters=11),
    "one pixel": Convolution(height=1, width=1),
    "unpadded": Convolution(height=9, width=5, pad=0),
    "wide border": Convolution(height=3, width=6, pad=3),
    "other border": Convolution(height=5, width=4, fill=2.0),
    "batch": Convolution(height=5, width=9, batch=3, channels=1, filters=1),
    "channels last": Convolution(height=7, width=10, channels=9, batch=2, channels_last=True),
    "f64": Convolution(height=5, width=7, element="f64"),
    "no channels": Convolution(channels=0),
}


def compiled(text, size, target="cpu", **options):
    schedule = irc.Schedule()
    schedule["conv"].winograd(size)
    return irc.compile(text, target, schedule=schedule, threads=2, **options)


def rewritten(text, size):
    """The four stages on the interpreter, which costs far less than compiling them."""
    module, schedule = irc.parse(text), irc.Schedule()
    schedule["conv"].winograd(size)
    irc.run_pipeline(module, "irc-import")
    apply_step(entry_of(module), *schedule.steps)
    return irc.compile(module, "reference")


def error_of(kernel, case, batch=None):
    arguments = case.arguments(batch)
    got, want = kernel(*arguments), case.expected(*arguments)
    assert got.shape == want.shape
    return np.linalg.norm(got - want) / (np.linalg.norm(want) or 1)


def tolerance(case):
    return 100 * np.finfo(case.weights.dtype).eps


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", CASES)
def test_the_rewrite_keeps_the_result(name, size):
    assert error_of(rewritten(CASES[name].text, size), CASES[name]) < tolerance(CASES[name])


@pytest.mark.parametrize(
    ("name", "size"),
    [("ragged", 6), ("channels last", 4), ("batch", 2), ("one pixel", 2), ("f64", 2)],
)
def test_the_compiled_stages_keep_the_result(name, size):
    assert error_of(compiled(CASES[name].text, size), CASES[name]) < tolerance(CASES[name])


@pytest.mark.parametrize("channels_last", [False, True])
def test_one_kernel_serves_every_batch(channels_last):
    case = Convolution(height=5, width=7, batch="?", channels_last=channels_last)
    kernel = compiled(case.text, 2)
    assert all(error_of(kernel, case, batch) < tolerance(case) for batch in (0, 1, 5))


@pytest.mark.parametrize("size", SIZES)
def test_the_error_is_within_the_stated_bound(size):
    (bound,) = re.findall(rf"^\| `winograd {size}` .* (\S+) \|$", DOCS.read_text(), re.MULTILINE)
    assert error_of(compiled(WIDE.text, size), WIDE) < float(bound)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_an_infinity_or_nan_reaches_its_outputs_and_stays_in_their_tiles(size, value):
    case = Convolution(height=12, width=12, channels=2, filters=2)
    kernel = rewritten(case.text, size)
    for row, column in [(0, 0), (3, 4), (5, 6), (11, 7)]:
        x, start = case.arguments()
        x[0, 1, row, column] = value
        got, want = kernel(x, start), case.expected(x, start)
        reached = ~np.isfinite(want)
        tiles = reached.reshape(2, 12 // size, size, 12 // size, size).any((2, 4))
        near = tiles.repeat(size, 1).repeat(size, 2)[None]
        assert (np.isnan(got) | (got == want))[reached].all()
        np.testing.assert_allclose(got[~near], want[~near], atol=1e-3)


@pytest.mark.parametrize(
    ("case", "size", "reason"),
    [
        (Convolution(), 3, "expected a tile size among (2, 4, 6), got 3"),
        (Convolution(stride=2), 2, "a stride of 1"),
        (Convolution(taps=5), 2, "its filters are not 3x3"),
        (Convolution(element="f16"), 2, "it does not sum in f32 or f64"),
        (Convolution(filters=0), 2, "are empty"),
    ],
)
def test_other_convolutions_are_refused(case, size, reason):
    with pytest.raises(irc.Error, match=re.escape(reason)):
        compiled(case.text, size)


def test_filters_that_are_an_argument_are_refused():
    text = (DOCS.parents[1] / "examples" / "small_conv.mlir").read_text()
    with pytest.raises(irc.Error, match="with constant filters"):
        compiled(text, 2)


def test_strict_numerics_are_refused():
    with pytest.raises(irc.Error, match="the numerics are strict"):
        compiled(Convolution().text, 2, numerics="strict")


@pytest.mark.parametrize(
    ("case", "numerics", "chosen"),
    [
        (replace(WIDE, filters=64), "fast", True),
        (replace(WIDE, filters=64), "strict", False),
        (replace(WIDE, channels=3), "fast", False),
    ],
)
def test_the_scheduler_takes_it_where_it_pays_and_is_allowed(case, numerics, chosen):
    module = irc.parse(case.text)
    set_numerics(module, numerics)
    irc.run_pipeline(module, "irc-import,irc-fuse,irc-cpu-layouts{cpu=avx2 threads=2}")
    assert ("irc_layout.interleave" in irc.to_text(module)) == chosen
