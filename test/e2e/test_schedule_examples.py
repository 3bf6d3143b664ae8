"""The book's schedules and Accera's give NumPy's results, in the loops that they ask for."""

import pytest

import irc
from examples import accera_nchwc
from examples.book import __main__ as book
from examples.book.case import TOLERANCE
from irc.dialects.affine import AllocOp, ForOp, StageOp
from irc.dialects.elements import shape_of

_KINDS = {"serial": "", "parallel": "*", "unrolled": "!", "vector": "~"}


def outline(op):
    """Stages as `name[...]`, loops as `name(...)`, and buffers as their shapes.

    A loop is marked `*` if it is parallel, `!` if unrolled and `~` if a vector. The loops of a
    stage that is left to the automatic scheduler are not shown.
    """
    if isinstance(op, AllocOp):
        return "x".join(map(str, shape_of(op.result.type)))
    children = (child for region in op.regions for child in region.block.ops)
    inside = " ".join(filter(None, map(outline, children)))
    if isinstance(op, ForOp):
        return op.label + _KINDS[op.kind] + (f"({inside})" if inside else "")
    if isinstance(op, StageOp):
        return op.stage.data + (f"[{inside}]" if op.scheduled is not None else "")
    return inside


def scheduled(module, path):
    irc.run_pipeline(module, f'irc-apply-schedule{{file="{path}"}}')
    return outline(module)


def packed(weights, reducing):
    return (
        f"32x8x8 pad[c*(h(w))] 2x8x8x16 pixels[c_h*(w(lane!))] {weights} "
        f"2x6x6x16 conv[f_h*(w_o(4x16 conv.init {reducing} conv.store))] 32x6x6 unpack[c_h*(w!)]"
    )


BLOCK = "matmul.init k_o(i_i(k_i!(j_i~)))"
EXPECTED = {
    "vector_add": ([1003], "1003 add[i_o*(i_i~)]"),
    "broadcast_add": ([21], "21x21 add[i*(j~)]"),
    "broadcast_add_by_columns": ([21], "21x21 add[j*(i~)]"),
    "matmul_by_rows": ([21], "21x21 matmul.init matmul[i*(k(j~))]"),
    "blocked_matmul": ([70], f"70x70 matmul[i_o_j_o*({BLOCK})]"),
    "write_cached_matmul": ([70], f"70x70 matmul[i_o_j_o*(32x32 {BLOCK} matmul.store)]"),
    "blocked_convolution": (
        [3, 20],
        "3x22x22 pad[c*(h(w))] "
        "3x20x20 conv[f_h_o_w_o*(8x8 conv.init c(r(s(h_i!(w_i~)))) conv.store)]",
    ),
    "packed_convolution": (
        [32, 6],
        packed("2x2x3x3x16x16 weights[f_c*(r(s(cc(lane!))))]", "c(r(s(cc!(w_i!(lane~)))))"),
    ),
    "depthwise_convolution": (
        [32, 6],
        packed("2x1x3x3x16 weights[f_c*(r(s(lane!)))]", "r(s(w_i!(lane~)))"),
    ),
    "max_pooling": ([3, 11], "3x11x11 pool[c_h*(pool.init r(s(w~)))]"),
    "average_pooling": ([3, 11], "3x11x11 pool[c_h*(11 pool.init r(s(w~)) mean[c(h(w~))])]"),
    "batch_norm": ([3, 11], "3x11x11 norm[c_h*(w~)]"),
}
"""Sizes that the tiles do not divide, and the outline of each example at those sizes."""


@pytest.mark.parametrize("example", book.EXAMPLES, ids=lambda example: example.__name__)
def test_a_schedule_from_the_book(example, tmp_path):
    sizes, loops = EXPECTED[example.__name__]
    case = example(*sizes)
    assert case.error_of(irc.compile(case.module, schedule=case.schedule, threads=2)) <= TOLERANCE
    case.schedule.save(tmp_path / "book.sched")
    assert scheduled(case.module, tmp_path / "book.sched") == loops


def test_the_books_command_prints_a_row_or_the_names(capsys):
    book.main(["batch_norm"])
    assert capsys.readouterr().out.splitlines()[1].startswith("batch_norm")
    with pytest.raises(SystemExit, match="the examples are: vector_add, "):
        book.main(["softmax"])


def test_acceras_schedule(capsys):
    accera_nchwc.main()
    assert "check: matches NumPy" in capsys.readouterr().out
    assert scheduled(accera_nchwc.convolution(), accera_nchwc.SCHEDULE) == (
        "64x5x5x8 conv.init conv[f_o(c(h_o(h_i(w_o(r(s(8x32 3x8 conv.cache conv.cache_1 "
        "cc!(4x3x8 conv.load f_i!(w_i!(lane~)) conv.store))))))))]"
    )


def test_the_copies_of_acceras_caches_are_vectors():
    """Its output cache lies inside an unrolled loop, and is 20 times slower as scalar copies."""
    schedule = irc.Schedule.load(accera_nchwc.SCHEDULE)
    applied = irc.compile(accera_nchwc.convolution(), schedule=schedule, threads=1).schedule
    vectors = {step.stage for step in applied if step.primitive in ("vectorize", "kernelize")}
    assert vectors >= {"conv.cache", "conv.cache_1", "conv.load", "conv.store"}
