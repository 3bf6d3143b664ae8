"""`irc-tune`. No test depends on which trial is fastest, except where time is modelled."""

import csv
import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from time import monotonic, sleep

import numpy as np
import pytest
from built_operators import product
from onnx import save
from onnx_models import assert_agrees, floats, model

import irc
from irc.api.choices import Options
from irc.api.database import Database, update
from irc.api.job import job_of
from irc.api.modules import module_of
from irc.api.scheduling import program_key
from irc.schedule.decisions import deciding
from irc.targets.cpu import cpu_target
from irc.tuning.local import LocalRig
from irc.tuning.networks import pieces_of
from irc.tuning.ranking import Ranker
from irc.tuning.records import Candidate, Finding, Knob, Outcome, Trial
from irc.tuning.tasks import task_of
from irc.tuning.tuner import entries_of

EXAMPLES = Path(__file__).parents[2] / "examples"
MATMUL = EXAMPLES / "book" / "matmul.mlir"
GRID = """version 2
param rows=1..6
param along=j_i,k
matmul:
  tile i=$rows j=16
  reorder i_o j_o k i_i j_i
  parallelize $along
"""
NETWORK = """(float[1, 16, 12, 12] x) => (y) {
  [a] a = Conv<pads = [1, 1, 1, 1]>(x, w)  r = Relu(a)  [b] b = Conv<pads = [1, 1, 1, 1]>(r, w)
  s = Relu(b)  [c] c = Conv<pads = [1, 1, 1, 1]>(s, w)  t = Add(c, r)  [y] y = Conv(t, v)
}"""


def network():
    return model(NETWORK, w=floats(16, 16, 3, 3) / 12, v=floats(8, 16, 1, 1) / 4)


def rows_of(folder):
    with (folder / "trials.csv").open(newline="") as stream:
        return list(csv.DictReader(stream))


def knobs_of(source, candidate=Candidate(), **options):  # noqa: B008
    with deciding(ranker := Ranker(candidate, {})):
        kernel = irc.compile(source, **options)
    return ranker.knobs, kernel


@pytest.fixture
def no_cache(monkeypatch):
    monkeypatch.setenv("IRC_CACHE_MB", "0")


@pytest.fixture
def rig():
    with closing(LocalRig(Options(threads=1), 60, jobs=1)) as rig:
        yield rig


@pytest.fixture(scope="module")
def task():
    return task_of("matmul", job_of(MATMUL, Options(threads=1)), Options(threads=1), None)


def test_a_grid_is_searched_and_its_winner_is_kept(tool, tmp_path, outside_tool):
    outside_tool("cc")
    (sched := tmp_path / "grid.sched").write_text(GRID)
    out = tmp_path / "a?b#c"
    status, said, _ = tool(f"irc-tune {MATMUL} --schedule {sched} --search grid --out {out} --hat")
    assert status == 0 and "12 points" in said and "7 timed, 6 illegal" in said
    default, *rows = rows_of(out)
    assert default["rows"] == "" and default["final_seconds"]
    assert [(row["rows"], row["along"], row["state"]) for row in rows] == [
        (str(n), *rest) for n in range(1, 7) for rest in (("j_i", "ok"), ("k", "illegal"))
    ]
    assert "cannot run loop 'k' in parallel" in rows[1]["message"]
    (best,) = (row for row in (default, *rows) if row["best"] == "1")
    assert float(best["final_seconds"]) <= float(default["final_seconds"])
    a, b = floats(100, 70), floats(70, 90)
    kernel = irc.compile(MATMUL, tuning=out / "tuning.json")
    np.testing.assert_allclose(kernel(a, b), a @ b, atol=1e-4)
    assert str(kernel.schedule) == (out / "best.sched").read_text()
    assert "default_seconds" in (out / "tuned_matmul.hat").read_text()
    page = (out / "report.html").read_text()
    assert "<html" in page and str(kernel.schedule).splitlines()[-1] in page


def test_a_missing_linker_is_reported_before_the_search(tool, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    status, _, errors = tool(f"irc-tune {MATMUL} --out {tmp_path}/out --hat")
    assert status == 1 and "needs a linker" in errors and not (tmp_path / "out").exists()


def test_a_database_replaces_a_program_s_schedule_unless_one_is_given(tmp_path):
    machine = irc.compile(MATMUL, threads=1).report["machine"]
    entry = {"schedule": "version 1\nmatmul:\n  split k 7"}
    update(path := tmp_path / "db", machine, {program_key(job_of(MATMUL, Options())): entry})
    first = {
        name: irc.compile(source, tuning=path, **options).report["schedule"][0]
        for name, source, options in [
            ("tuned", MATMUL.read_text(), {"threads": 1}),
            ("other threads", MATMUL, {"threads": 3}),
            ("other sizes", MATMUL.read_text().replace("90", "91"), {"threads": 1}),
            ("given", MATMUL, {"threads": 1, "schedule": MATMUL.with_suffix(".sched")}),
        ]
    }
    assert [name for name in first if first[name] == "matmul: split k 7"] == ["tuned"]


@pytest.mark.usefixtures("no_cache")
def test_the_first_rank_is_the_default_and_every_choice_gives_the_same_result():
    proto = model("(float[1, 32, 14, 14] x) => (y) { y = Conv(x, w) }", w=floats(32, 32, 3, 3) / 17)
    knobs, kernel = knobs_of(proto, threads=2)
    assert kernel.schedule == irc.compile(proto, threads=2).schedule
    assert {knob.knob for knob in knobs} >= {"layout", "tile", "block", "slice", "prefetch"}
    schedules = {str(kernel.schedule)}
    for rank in range(1, 5):
        _, kernel = knobs_of(proto, Candidate(ranks={k.name: rank for k in knobs}), threads=2)
        assert_agrees(proto, floats(1, 32, 14, 14), kernel=kernel)
        schedules.add(str(kernel.schedule))
    assert len(schedules) == 5


@pytest.mark.usefixtures("no_cache")
@pytest.mark.slow
def test_what_is_chosen_for_a_piece_holds_in_its_network(tmp_path):
    options = Options(threads=2)
    pieces = pieces_of(job_of(module_of(network()), options), options, cpu_target())
    assert [(piece.name, piece.copies) for piece in pieces] == [("a", 1), ("b", 2), ("y", 1)]
    entries = {}
    for piece in pieces:
        ranks = {f"{piece.name}.{knob}": 1 for knob in ("layout", "tile")}
        knobs, kernel = knobs_of(piece.module, Candidate(ranks=ranks), threads=2)
        entries[knobs[0].kernel] = {"choices": {knob.knob: knob.label for knob in knobs[:2]}}
    update(tmp_path / "db", kernel.report["machine"], entries)
    tuned = irc.compile(network(), threads=2, tuning=tmp_path / "db")
    assert tuned.report["tuned"] == ["a", "b", "c", "y"]
    assert tuned.schedule != irc.compile(network(), threads=2).schedule
    assert_agrees(network(), floats(1, 16, 12, 12), kernel=tuned)


@pytest.mark.slow
def test_a_network_is_tuned_kernel_by_kernel(tool, tmp_path):
    save(network(), path := tmp_path / "=net.onnx")
    assert tool(f"irc-tune {path} --trials 3 --out {tmp_path}")[0] == 0
    names = [row["kernel"] for row in rows_of(tmp_path) if row["state"] == "ok"]
    assert [names.count(name) for name in "aby"] == [3, 3, 3] and names[-1] == "'=net"
    for flag in (f"--tuning {tmp_path}/tuning.json", f"--schedule {tmp_path}/best.sched"):
        assert "matches the reference" in tool(f"irc-run {path} {flag} --check")[1]


@pytest.mark.parametrize("target", ["vta-sim", "nki-sim"])
@pytest.mark.slow
def test_an_accelerator_is_tuned_by_its_model(tool, tmp_path, target):
    kinds = {"dtype": "int8", "wide": "int32"} if target == "vta-sim" else {}
    (path := tmp_path / "p.mlir").write_text(irc.to_text(product(160, 600, 96, **kinds)))
    status, said, _ = tool(f"irc-tune {path} --target {target} --trials 5 --out {tmp_path}")
    assert status == 0 and "modelled" in said
    times = [float(row["seconds"]) for row in rows_of(tmp_path) if row["state"] == "ok"]
    assert len({*times}) > 1
    flags = f"--target {target} --tuning {tmp_path}/tuning.json --report {tmp_path}/r.json"
    assert tool(f"irc-run {path} {flags} --check")[0] == 0
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["microseconds"] / 1e6 == pytest.approx(min(times))


def test_a_gpu_has_tiles_to_choose_from(outside_tool):
    outside_tool("g++")
    source, (a, b) = product(96, 80, 64), (floats(96, 64), floats(64, 80))
    (knob,), kernel = knobs_of(source, target="cuda-sim")
    (other,), changed = knobs_of(source, Candidate(ranks={knob.name: 3}), target="cuda-sim")
    assert other.label != knob.label and changed.schedule != kernel.schedule
    np.testing.assert_allclose(changed(a, b), a @ b, atol=1e-4)


def test_a_wrong_result_is_not_timed(rig, task):
    wrong = replace(task, key="other", expected={"out0": task.expected["out0"] + 1})
    ((_, outcome),) = rig.trials(wrong, [Candidate()], frozenset())
    assert (outcome.state, outcome.seconds) == ("wrong", None)
    assert "differs from the reference" in outcome.message


def test_a_hang_or_a_crash_costs_one_trial(rig, task, monkeypatch):
    candidates = [Candidate(f"matmul: split k {size}") for size in range(2, 7)]
    (worker,), faults = rig.workers, {1: signal.SIGSEGV, 3: signal.SIGSTOP}
    exchange = worker._exchange

    def meddle(message, limit):
        is_build = isinstance(message, tuple) and message[0] == "build"
        if is_build and (fault := faults.pop(candidates.index(message[1]), None)):
            os.kill(worker.pid, fault)
            limit = 0.5 if fault == signal.SIGSTOP else limit
        return exchange(message, limit)

    monkeypatch.setattr(worker, "_exchange", meddle)
    outcomes = dict(rig.trials(task, candidates, frozenset()))
    assert [outcomes[at].state for at in range(5)] == ["ok", "crashed", "ok", "timeout", "ok"]
    worker.stop()
    assert all(rig.race(task, candidates[:2]))


def saved_trials(folder):
    try:
        with closing(sqlite3.connect(f"file:{folder}/trials.sqlite?mode=ro", uri=True)) as db:
            rows = db.execute("select value_json from trial_user_attributes order by trial_id")
            return [json.loads(text) for (text,) in rows][1:]
    except sqlite3.OperationalError:
        return []


def children_of(pid):
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return [int(child) for task in tasks for child in (task / "children").read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def until(condition):
    deadline = monotonic() + 120
    while not condition():
        assert monotonic() < deadline
        sleep(0.05)


@pytest.mark.slow
def test_killing_a_worker_and_then_the_tuner_loses_no_trial(tool, tmp_path):
    flags = f"{MATMUL} --out {tmp_path} --jobs 1 --threads 1"
    main = "import sys, irc.tools.tune as tune; sys.exit(tune.main())"
    with subprocess.Popen([sys.executable, "-c", main, *flags.split(), "--budget=600"]) as tuner:
        try:
            until(lambda: len(saved_trials(tmp_path)) >= 3)
            os.kill(*children_of(tuner.pid), signal.SIGKILL)
            count = len(saved_trials(tmp_path))
            until(lambda: len(saved_trials(tmp_path)) >= count + 4)
            workers = children_of(tuner.pid)
        finally:
            tuner.kill()
    until(lambda: not any(map(is_running, workers)))
    before = saved_trials(tmp_path)
    assert tool(f"irc-tune {flags} --trials {len(before) + 6}")[0] == 0
    rows = rows_of(tmp_path)
    assert [row["seconds"] for row in rows[: len(before)]] == [
        str(trial["outcome"]["seconds"] or "") for trial in before
    ]
    points = [tuple(trial["point"].values()) for trial in saved_trials(tmp_path)]
    assert len({*points}) == len(points) == len(rows) > len(before)
    assert [row["state"] for row in rows].count("crashed") <= 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "irc tuning database", "version": 1, "targets": {', "db:1:61: error: this"),
        ('{"format": "irc tuning database", "version": 2}', "is in format 2, and this irc reads 1"),
        ('{"format": "irc tuning database", "version": 1, "targets": {"m": {"k": 3}}}', "damaged"),
        ('{"name": "package"}', "is not a tuning database"),
        ("", "damaged"),
    ],
)
def test_a_bad_database_is_refused_and_left_as_it_is(tool, tmp_path, content, message):
    (path := tmp_path / "db").write_text(content)
    for command in (f"irc-tune --out {tmp_path}/out --database", "irc-run --tuning"):
        status, _, error = tool(f"{command} {path} {MATMUL}")
        assert status == 1 and message in error
    assert path.read_text() == content and not (tmp_path / "out").exists()


def test_a_kernel_that_got_no_trial_keeps_its_entry():
    def finding(kernels, values, count):
        knobs = [Knob(kernel, kernel, "tile", "x", 2) for kernel in kernels]
        trials = [Trial(n, {}, values, Outcome("ok", 1.0, knobs=knobs)) for n in range(count)]
        return Finding("f", 1, 2, trials, {0: 1.0}, trials[0], {})

    pieces = [finding("a", {"a.tile": "x"}, 2), finding("b", {"b.tile": "x"}, 1)]
    entries = entries_of(job_of(MATMUL, Options()), [*pieces, finding("abc", {}, 2)], False)
    assert entries.keys() & {*"abc"} == {"a"}


def test_an_update_keeps_other_entries(tmp_path):
    update(path := tmp_path / "db", "one", {"a": {"choices": {"tile": "x"}, "note": "mine"}})
    update(path, "one", {"b": {"choices": {}}})
    update(path, "two", {"a": {"schedule": "version 1"}})
    assert Database.load(path).targets == {
        "one": {"a": {"choices": {"tile": "x"}, "note": "mine"}, "b": {"choices": {}}},
        "two": {"a": {"schedule": "version 1"}},
    }


def test_damaged_trials_are_refused_and_left_as_they_are(tool, tmp_path):
    (path := tmp_path / "trials.sqlite").write_bytes(content := b"not SQLite" * 999)
    status, _, error = tool(f"irc-tune {MATMUL} --out {tmp_path}")
    assert status == 1 and "cannot use the trials" in error and path.read_bytes() == content


def test_saved_trials_stay_filed_under_the_same_options():
    others = "gpu=None, vta=None, trainium=None, nki_api=None"
    assert repr(Options()) == f"Options(target='cpu', threads=None, numerics='fast', {others})"
