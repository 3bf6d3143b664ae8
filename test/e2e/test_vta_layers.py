"""Layers that are compiled for VTA are exact, move what the docs say, or are refused."""

from functools import cache
from pathlib import Path

import pytest
from fuzz import check_for_vta
from vta_layers import EPILOGUES, Net, write_config

import irc
from examples.vta.layers import LAYERS, row_of

ROOT = Path(__file__).parents[2]
LAYER, TUTORIAL = ROOT / "examples/vta/layer.mlir", ROOT / "examples/vta/tutorial.sched"


@cache
def report_of(name):
    """The layer's result is held to NumPy's."""
    return LAYERS[name].run()


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_is_exact_and_has_its_row_in_the_docs(name):
    report = report_of(name)
    assert "conv.finish" in report["on_vta"]
    assert row_of(name, report) in (ROOT / "docs/vta.md").read_text().splitlines()


def test_the_automatic_schedule_moves_less_than_the_best_with_two_threads():
    report = report_of("C8")
    moved = sum(count for key, count in report.items() if key.endswith("_nbytes"))
    assert LAYERS["C8"].floor == 690_176 < moved <= 840_704
    assert report["utilisation"]["gemm"] >= 0.88


def test_the_tutorials_schedule_gives_its_counters_and_gains_from_two_threads():
    two, one = (report_of(f"C8, tutorial, {count}") for count in ("two threads", "one thread"))
    counters = {"inp_load_nbytes": 114_688, "wgt_load_nbytes": 1_179_648, "acc_load_nbytes": 0}
    counters |= {"out_store_nbytes": 50_176, "gemm_counter": 451_584, "alu_counter": 9_408}
    assert two.items() >= counters.items() and one.items() >= counters.items()
    assert two["cycles"] < one["cycles"]


def test_the_example_is_that_layer_and_its_automatic_schedule_replays(tool, tmp_path):
    status, _, _ = tool(f"irc-translate {LAYER} --to-vta --emit-schedule -o {tmp_path}/a.sched")
    assert status == 0
    status, output, _ = tool(f"irc-run {LAYER} --target vta-sim --schedule {tmp_path}/a.sched")
    assert status == 0 and f"modelled: {report_of('C8')['cycles']} cycles" in output


ON_THE_ALU = {"clip", "wrap", "select", "bias", "residual", "residual-i8", "per-pixel"}
ON_THE_ALU |= {"long-shifts", "rounding"}


@pytest.mark.parametrize("epilogue", EPILOGUES)
def test_the_cpu_finishes_what_the_alu_cannot(epilogue):
    net = Net()
    report = net.check(net.conv(net.input(1, 20, 5, 6), 24, epilogue=epilogue))
    assert report["gemm_counter"] == 2 * 2 * 9 * 5 * 6
    assert report["out_store_nbytes"] == 32 * 5 * 6 * (1 if epilogue in ON_THE_ALU else 4)


def test_a_network_goes_back_and_forth_and_the_report_says_why():
    net = Net()
    first = net.conv(net.input(1, 3, 12, 12), 16, epilogue="clip", constant=True)
    report = net.check(net.conv(net.depthwise(net.pool(first)), 20, size=1, initial="channel"))
    assert [launch["stages"][0] for launch in report["launches"]] == ["conv", "conv_1"]
    reasons = {each["stage"]: each["reason"] for each in report["on_host"]}
    assert reasons["pool"] == "it is no sum of products of i8 in i32"
    assert reasons["depthwise"] == "it sums over no channels that both operands have"


def test_a_short_row_is_cut_if_its_inputs_do_not_fit():
    net = Net()
    report = net.check(net.conv(net.input(1, 3, 15, 227), 16, size=11, stride=4, pad=0))
    assert report["gemm_counter"] == 2 * 55 * 11 * 11


def test_irc_run_gives_a_reason_once_for_all_the_parts_of_a_layer(tool):
    status, output, _ = tool(f"irc-run {ROOT}/examples/small_conv.mlir --target vta-sim")
    assert status == 0 and output.count("it is no sum of products of i8 in i32") == 1


@pytest.mark.parametrize("build", ["default", "32x32", "tiny"])
def test_a_ragged_matmul_fits_each_build(build, tmp_path):
    net, config = Net(), write_config(tmp_path, build)
    report = net.check(net.matmul(net.input(37, 50), 41, epilogue="bias"), vta_config=config)
    assert "matmul" in report["on_vta"]


MISTAKES = {
    r"%sums \(.*\) needs 200704 bytes, over the 131072 bytes of 'acc'": ("y 7", "y 14"),
    r"needs \d+ bytes, over the 32768 bytes of 'inp'": ("0 c_tile", "0 y_tile"),
    r"accumulator hazard(?s:.*)`reorder`": ("r s x k_i", "x r s k_i"),
    r"no instruction(?s:.*)part of `acc .*extsi\(memory\)": ("cache_read 1 c_tile space=wgt", ""),
    r"a buffer on VTA must be in one of: inp, wgt, acc": ("space=wgt", "space=weights"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_in_a_schedule_is_refused_when_it_is_compiled(message):
    right, wrong = MISTAKES[message]
    schedule = irc.Schedule.parse(TUTORIAL.read_text().replace(right, wrong))
    with pytest.raises(irc.Error, match=rf"<schedule>:\d+:3: error: .*{message}") as refusal:
        irc.compile(LAYER, "vta-sim", schedule=schedule)
    assert "layer.mlir:6:10: note: " in str(refusal.value)


def test_a_random_layer_is_exact_and_a_random_schedule_is_exact_or_refused():
    outcomes = {outcome for seed in range(16) for outcome in check_for_vta(seed)}
    assert outcomes >= {"on VTA, automatic", "on VTA, by hand", "refused"}
