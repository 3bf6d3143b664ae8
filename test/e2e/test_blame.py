"""A refusal that comes late in an accelerator's pipeline is reported at the step behind it."""

from pathlib import Path

import pytest
from built_operators import product

import irc

VTA = Path(__file__).parents[2] / "examples" / "vta"
MATMUL = """version 1
matmul:
  split at0 128 names=i_tile,i
  split at1 512 names=j_tile,j
  reorder i_tile j_tile k i j
  accumulate_at j_tile space=psum
  cache_read a j_tile space=sbuf by=k,i
  cache_read b j_tile space=sbuf by=k,j
"""
DOUBT = "the cause may be among them"


def refusal(source, target, text):
    """The line of the schedule that is blamed, and the whole error."""
    with pytest.raises(irc.Error) as caught:
        irc.compile(source, target, schedule=irc.Schedule.parse(text, "s.sched"))
    position = caught.value.diagnostics[0].position
    assert position.file == "s.sched", caught.value
    return text.split("\n")[position.line - 1].strip(), str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "step", "message"),
    [
        ("y 7", "y 14", "accumulate_at", "over the 131072 bytes of 'acc'"),
        ("0 c_tile", "0 n", "cache_read 0", "over the 32768 bytes of 'inp'"),
        ("space=wgt", "space=inp", "cache_read", DOUBT),
    ],
)
def test_on_vta(old, new, step, message):
    text = (VTA / "tutorial.sched").read_text().replace(old, new)
    line, error = refusal(VTA / "layer.mlir", "vta-sim", text)
    assert line.startswith(step) and message in error and (DOUBT in error) == (message == DOUBT)


def test_a_step_that_the_others_do_without_is_blamed_wherever_it_stands():
    text = (VTA / "tutorial.sched").read_text()
    text = text.replace("bind", "reorder k y x c r s k_i c_i\n  bind")
    line, error = refusal(VTA / "layer.mlir", "vta-sim", text)
    assert line == "reorder k y x c r s k_i c_i" and "accumulator hazard" in error


@pytest.mark.parametrize(
    ("old", "new", "step", "message"),
    [
        ("512", "8192", "accumulate_at", "over the 16384 bytes of 'psum'"),
        ("by=k,j", "by=j,k", "cache_read b", "needs 512 partitions"),
    ],
)
def test_on_trainium(old, new, step, message):
    line, error = refusal(product(256, 8192, 64), "nki-sim", MATMUL.replace(old, new))
    assert line.startswith(step) and message in error and DOUBT not in error


def test_a_refusal_by_nki_sim_is_blamed_too(monkeypatch):
    def refusing(job, program):
        if "j_tile" in program.text:
            raise irc.Error("the live tiles take too much")

    monkeypatch.setattr("irc.api.nki._timed", refusing)
    assert "live tiles" in refusal(product(256, 1024, 64), "nki-sim", MATMUL)[1]


def test_a_mistake_in_the_program_is_blamed_on_no_step():
    with pytest.raises(irc.Error, match=r"^\S+built_operators.py:.* no f64"):
        irc.compile(product(8, 8, 8, "float64"), "nki-sim", schedule=irc.Schedule.parse(MATMUL))
