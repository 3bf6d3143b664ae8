"""irc-map: its files, its page in a browser, and schedules that are executed."""

import json
import os
import re
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
from accelerators import (
    EXAMPLES,
    check_random_allocation,
    copy_examples,
    edit,
    problem_for,
    program_of,
    random_machine,
    sketch,
)
from browser import HOSTILE
from random_convnets import ConvNetwork

import irc
from irc.index import Index, Interval
from irc.mapping.replay import check
from irc.mapping.scheduler import schedule

CHAIN = f"irc-map {EXAMPLES}/chain.mlir --hardware {EXAMPLES}/trio.yaml"
SEEDS = range(*map(int, os.environ.get("IRC_SEEDS", "0:8").split(":")))

RESIDUAL = """(float[1, 3, 12, 12] x) => (y, b) {
    a = Conv <pads = [1, 1, 1, 1]> (x, stem)
    b = Relu(a)
    c = Conv <pads = [1, 1, 1, 1], group = 2> (b, grouped)
    d = BatchNormalization(c, v, v, v, v)
    e = Conv <pads = [2, 2, 2, 2], dilations = [2, 2], strides = [2, 2]> (d, dense)
    f = Conv <strides = [2, 2]> (b, skip)
    g = Add(e, f)
    h = MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2]> (g)
    i = Flatten(h)
    y = MatMul(i, classes)
}"""
WEIGHTS = {
    "stem": [8, 3, 3, 3],
    "grouped": [8, 4, 3, 3],
    "v": [8],
    "dense": [8, 8, 3, 3],
    "skip": [8, 8, 1, 1],
    "classes": [72, 10],
}


@pytest.fixture(scope="module")
def squeezed(tmp_path_factory):
    """A residual network, and a schedule on cores with room for six of its rows."""
    folder = copy_examples(tmp_path_factory.mktemp("squeezed"))
    edit(folder / "cores/cramped.yaml", "size: 32768", "size: 4608")
    edit(folder / "cores/cramped.yaml", "size: 65536", "size: 4096")
    program = program_of(sketch(folder / "residual.onnx", RESIDUAL, **WEIGHTS))
    return program, schedule(problem_for(program, folder / "cramped.yaml"), (0, 0, 1, 1, 0, 1, 0))


def test_the_files_agree_with_each_other(tool, tmp_path):
    status, output, errors = tool(f"{CHAIN} --mapping {EXAMPLES}/rows.yaml --out {tmp_path}/a/b")
    assert (status, errors) == (0, "")
    report = json.loads((tmp_path / "a/b/report.json").read_text())
    points = [(p["latency_cycles"], p["energy_pj"]) for p in report["fused"]["evaluated"]]
    assert len(points) == 81 and (report["latency_cycles"], report["energy_pj"]) == min(points)
    front = {p for p in points if not any(q != p and all(np.less_equal(q, p)) for q in points)}
    assert [(p["latency_cycles"], p["energy_pj"]) for p in report["pareto"]] == sorted(front)
    assert report["latency_cycles"] < report["layer_by_layer"]["latency_cycles"]
    assert f"{report['latency_cycles']:,}" in output
    assert report["layers"][3]["first_tile_needs"] == {"head": 4, "widen": 3, "narrow": 2}

    events = json.loads((tmp_path / "a/b/schedule.json").read_text())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    assert max(event["ts"] + event["dur"] for event in slices) == report["latency_cycles"]
    assert sum(event["tid"] <= 3 for event in slices) == report["tiles"] == 256

    allocation = ",".join(map(str, report["pareto"][-1]["allocation"]))
    tool(f"{CHAIN} --mapping {EXAMPLES}/rows.yaml --out {tmp_path} --allocation {allocation}")
    again = json.loads((tmp_path / "report.json").read_text())
    assert again["pareto"] == report["pareto"][-1:]


def test_the_objective_and_the_mode_choose_the_schedule(tool, tmp_path):
    flags = "--objective energy --layer-by-layer --evaluations 12 --bits 4,8,16"
    assert tool(f"{CHAIN} {flags} --out {tmp_path}")[0] == 0
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["energy_pj"] == min(p["energy_pj"] for p in report["layer_by_layer"]["evaluated"])
    assert report["stacks"] == [["head"], ["widen"], ["narrow"], ["tail"]]
    assert report["fused"]["traffic_bits"]["off_chip_writes"] == 3 * 64 * 64 * 4


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--allocation 0,1", 1, "expected 4 cores, one for each layer, got 2"),
        ("--allocation 0,1,2,9", 1, "unknown core 9; choose from 0, 1, 2"),
        ("--allocation 0,1,2,3", 1, "'tail' may not run on core 3"),
        ("--allocation 0,x", 2, "expected numbers"),
        ("--bits 8,8", 2, "expected three widths"),
        ("--bits 8,64,16", 1, "one element needs 64 bits of core 0 weight_register"),
        ("--mapping lost.yaml", 1, "cannot read 'lost.yaml'"),
    ],
)
def test_a_mistake_leaves_earlier_files_alone(tool, tmp_path, flags, status, message):
    (tmp_path / "report.json").write_text("earlier")
    got, output, errors = tool(f"{CHAIN} {flags} --out {tmp_path}")
    assert (got, output) == (status, "") and message in errors
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_small_dram_is_an_error(tool, tmp_path):
    edit(copy_examples(tmp_path) / "cores/dram.yaml", "2147483648", "200000")
    line = f"{CHAIN} --hardware {tmp_path}/trio.yaml --allocation 1,1,1,1 --out {tmp_path}"
    assert re.search(r"dram.yaml:7:11: error: the schedule needs \d+ bits off", tool(line)[2])


def test_a_missing_extra_is_named(tool, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymoo", None)
    status, _, errors = tool(f"{CHAIN} --out {tmp_path}")
    assert status == 1 and "pymoo" in errors and "pip install 'irc-compiler[map]'" in errors


# Executing a schedule


def test_a_residual_network_is_right_under_memory_pressure(squeezed):
    program, found = squeezed
    spilled = found.traffic()["off_chip_writes"] - (10 + 8 * 12 * 12) * 8
    assert found.evictions > 10 and spilled > 0
    errors, results = check(program, found, 0)
    assert max(errors.values()) < 1e-6 and np.isfinite(results["out0"]).all()


def early(event):
    return event._replace(start=0, end=event.end - event.start)


def hasty(stay, block):
    return stay._replace(end=stay.end - (stay.block == block))


def changed(events, at, change):
    return [change(event) if number == at else event for number, event in enumerate(events)]


SABOTAGES = {
    "a tile runs too early": (
        lambda s: replace(s, runs=changed(s.runs, len(s.runs) - 1, early)),
        "has no room",
    ),
    "a tile runs on another core": (
        lambda s: replace(s, runs=changed(s.runs, 0, lambda run: run._replace(core=1))),
        "has no room in core 1",
    ),
    "a load is left out": (
        lambda s: replace(s, transfers=s.transfers[1:]),
        r"conv\[.*\] reads elements of 'arg0' that are not in core 0 activations",
    ),
    "a block is dropped while it is in use": (
        lambda s: replace(s, stays=[hasty(stay, s.transfers[0].block) for stay in s.stays]),
        "reads elements of",
    ),
    "the result stays on the chip": (
        lambda s: replace(s, transfers=s.transfers[:-1]),
        "the host reads elements of 'matmul' that are not in core 2 dram",
    ),
    "nothing is ever dropped": (
        lambda s: replace(s, stays=[stay._replace(end=s.latency) for stay in s.stays]),
        r"has \d+ bits, and holds",
    ),
    "the bus carries two blocks": (
        lambda s: replace(s, transfers=[s.transfers[0], *s.transfers]),
        "bus 0,1,2 is given two things to do at once",
    ),
}


@pytest.mark.parametrize("name", SABOTAGES)
def test_a_sabotaged_schedule_is_caught(squeezed, name):
    (program, found), (sabotage, message) = squeezed, SABOTAGES[name]
    with pytest.raises(irc.Error, match=f"the schedule fails at cycle .*{message}"):
        check(program, sabotage(found), 0)


def test_the_check_does_not_trust_the_receptive_fields(monkeypatch):
    program, interval = program_of(EXAMPLES / "chain.mlir"), Index.interval

    def without_halo(index, ranges):
        low, high = interval(index, ranges)
        return Interval(low, high - ("FY" in index.terms))

    with monkeypatch.context() as patch:
        patch.setattr(Index, "interval", without_halo)
        problem = problem_for(program, EXAMPLES / "trio.yaml", EXAMPLES / "rows.yaml")
    with pytest.raises(irc.Error, match=r"head\[OY \d+:\d+\] reads elements of 'arg0'"):
        check(program, schedule(problem, (1, 1, 1, 1)), 0)


def test_the_check_compares_values(squeezed, tmp_path):
    program, found = squeezed
    other = program_of(sketch(tmp_path / "m.onnx", RESIDUAL.replace("Add", "Sub"), **WEIGHTS))
    with pytest.raises(irc.Error, match="out0 differs from the reference"):
        check(replace(program, original=other.original), found, 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_network_on_a_random_machine(tmp_path, seed):
    text = ConvNetwork(seed, channels=(3, 4, 8), sides=(2, 5, 7, 8)).text
    if "?" in text:
        with pytest.raises(irc.Error, match="needs static sizes"):
            program_of(text)
        return
    program = program_of(text)
    problem = problem_for(program, *random_machine(tmp_path, seed))
    found, results = check_random_allocation(program, problem, seed)
    assert len(found.runs) == len(problem.graph.tiles) and results


@pytest.mark.parametrize("name", ["causal_attention", "gather", "max_pool_indices", "unet"])
def test_a_model_from_pytorch(tmp_path, name):
    program = program_of(EXAMPLES.parents[1] / "test" / "exports" / f"{name}.mlir")
    problem = problem_for(program, *random_machine(tmp_path, 2))
    assert len(check_random_allocation(program, problem, 1)[1]) == len(program.signature.results)


# The page

PROBE = """
  Plotly.Fx.hover("timeline", [{curveNumber: 0, pointNumber: 0}]);
  const bars = [...document.querySelectorAll("#timeline .point path")].map((b) => b.getBBox());
  return {
    title: document.title,
    legend: texts("#timeline .legendtext"), hover: texts("#timeline .hovertext"),
    rows: texts("#timeline .ytick"), tallest: Math.max(...bars.map((bar) => bar.height)),
    bars: bars.length, lines: texts("#memory .scatterlayer .js-line").length,
    dots: texts("#pareto .scatterlayer .point").length, layers: texts("#costs td:first-child"),
  };
"""


def test_the_page_draws_in_a_browser_and_names_stay_text(tool, browse, tmp_path):
    text = "(float[1, 4, 8, 8] x) => (y) { a = Conv(x, w) y = Conv(a, w) }"
    proto = onnx.load(path := sketch(tmp_path / "m.onnx", text, w=[4, 4, 3, 3]))
    proto.graph.node[0].name = HOSTILE
    onnx.save(proto, path)
    copy_examples(tmp_path)
    for file, name in (("trio.yaml", "trio"), ("cores/pixels.yaml", "pixels")):
        edit(tmp_path / file, f"name: {name}", f"name: {json.dumps(HOSTILE)}")
    assert tool(f"irc-map {path} --hardware {tmp_path}/trio.yaml --out {tmp_path} --check")[0] == 0
    seen = browse(tmp_path / "schedule.html", PROBE)

    report = json.loads((tmp_path / "report.json").read_text())
    events = json.loads((tmp_path / "schedule.json").read_text())["traceEvents"]
    assert seen["title"] == f"m.onnx on {HOSTILE}"
    assert seen["legend"] == [HOSTILE, "conv", "inputs and weights"]
    assert all(HOSTILE in each for each in (seen["hover"][0], seen["rows"][1], seen["layers"][0]))
    assert seen["bars"] == sum(event["ph"] == "X" for event in events)
    assert 10 < seen["tallest"] < 45 and seen["lines"] == len(report["memories"])
    fronts = len(report["pareto"]) + len(report["layer_by_layer"]["pareto"])
    assert seen["dots"] == 2 * 9 + fronts
