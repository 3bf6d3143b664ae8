"""`check_each` names the first pass that changes a result, and admits what it could not run."""

import runpy
from pathlib import Path

import pytest

import irc
from irc.api import plain

FAULTY = runpy.run_path(str(Path(__file__).parents[1] / "lit/tools/Inputs/faulty.py"))
ADDS, DROPS = FAULTY["AddsInstead"](), FAULTY["DropsStores"]()

SQUARE = """
func.func @main(%n: index, %a: memref<SIZExf32>) {
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<SIZExf32>
    %y = arith.mulf %x, %x : f32
    affine.store %y, %a[%i] : memref<SIZExf32>
  }
  return
}
"""
MATMUL = """
!t = tensor<200x200xf32>
func.func @main(%a: !t, %b: !t, %c: !t) -> !t {
  %0 = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  return %0 : !t
}
"""
FOREIGN = 'func.func @other() {\n  "their.op"() : () -> ()\n  return\n}\n'

pytestmark = pytest.mark.filterwarnings("error")


def square(size="16"):
    return irc.parse(SQUARE.replace("SIZE", size))


@pytest.mark.parametrize("size", ["16", "2", "?"])
@pytest.mark.parametrize(
    "fault",
    [ADDS, DROPS, FAULTY["ShiftsEnd"](-1), FAULTY["ShiftsEnd"](100)],
    ids=["sum", "no-store", "too-few", "out-of-bounds"],
)
def test_a_planted_fault_is_named(fault, size):
    with pytest.raises(irc.Error, match=f"pass '{fault.name}' changes the result of @main"):
        irc.run_pipeline(square(size), ["irc-import", fault, "irc-simplify"], check_each=True)


def test_upstream_ops_are_checked_before_they_are_imported():
    with pytest.raises(irc.Error, match="pass 'adds-instead' changes"):
        irc.run_pipeline(square(), [ADDS, "irc-import"], check_each=True)


def test_checking_leaves_the_result_as_it_is():
    checked, unchecked = irc.parse(MATMUL), irc.parse(MATMUL)
    irc.run_pipeline(checked, "irc-cpu", check_each=True)
    irc.run_pipeline(unchecked, "irc-cpu")
    assert irc.to_text(checked) == irc.to_text(unchecked)


def test_long_loops_are_not_interpreted(monkeypatch):
    module = irc.parse(MATMUL)
    irc.run_pipeline(module, "irc-import,irc-lower-to-loops")
    monkeypatch.delattr(plain, "run_function")
    with pytest.raises(irc.Error, match="pass 'adds-instead' changes"):
        irc.run_pipeline(module, ["irc-simplify", ADDS], check_each=True)


def test_a_function_that_cannot_run_is_reported_and_the_rest_are_checked():
    module = irc.parse(FOREIGN + SQUARE.replace("SIZE", "16"))
    with (
        pytest.warns(UserWarning, match="cannot check @other .* cannot compile 'their.op'"),
        pytest.raises(irc.Error, match="changes the result of @main"),
    ):
        irc.run_pipeline(module, [ADDS], check_each=True)


def test_having_checked_nothing_is_an_error():
    with pytest.warns(UserWarning), pytest.raises(irc.Error, match="no pass was checked"):
        irc.run_pipeline(irc.parse(FOREIGN), "irc-import", check_each=True)


def test_remarks_name_their_pass():
    heard = []
    irc.run_pipeline(square(), [FAULTY["AdmiresProducts"]()], remarks=heard.append)
    assert [[(each.severity, each.message) for each in remark] for remark in heard] == [
        [("remark", "a fine product [admires-products]"), ("note", "of two")]
    ]


def test_an_outside_pass_that_raises_is_blamed_at_its_line():
    with pytest.raises(irc.Error, match=r"faulty\.py:\d+:\d+: error: pass 'crashes' failed: Value"):
        irc.run_pipeline(square(), [FAULTY["Crashes"]()])
