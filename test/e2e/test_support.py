"""Every operator on every target gives the reference's result or a clear refusal, as documented."""

import pytest
from support import onnx_nodes, upstream
from support.outcomes import FAMILIES, TARGETS, outcomes
from support.page import PAGE, cells_of, keys_of, page_of

from irc.frontends.onnx.operators import RULES as ONNX_RULES
from irc.frontends.upstream.driver import _RULES as UPSTREAM_RULES

STALE = "if the change is meant, run `make support`"


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_a_target_does_what_the_page_says(family, target, request):
    if target == "cuda-sim":
        request.getfixturevalue("host_compiler")
    cases, cells, column = FAMILIES[family], cells_of(PAGE.read_text()), [*TARGETS].index(target)
    pairs = zip(cases, outcomes(cases, target), strict=True)
    found = {key: outcome for case, outcome in pairs for key in keys_of(case)}
    assert found == {key: cells[key][column] for key in found}, STALE


def test_the_page_has_the_cases_and_no_more():
    assert page_of(cells_of(PAGE.read_text())) == PAGE.read_text(), STALE


def test_every_operator_that_is_imported_has_a_case():
    assert {case.operator for case in onnx_nodes.CASES} == ONNX_RULES.keys()
    written = set()
    for case in upstream.CASES:
        assert {op.name for op in case.source().walk()} >= set(case.operator.split())
        written.update(case.operator.split())
    assert UPSTREAM_RULES.keys() - written == {"scf.while"}  # Its rule only refuses.
