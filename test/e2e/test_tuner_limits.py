"""The tuner where things do not fit: stale entries, a short budget, and another machine."""

import re
import signal
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import stand_in_gpu
from built_operators import product
from onnx_models import floats, model

import irc
from irc.api import cpu, nki
from irc.api.choices import Options
from irc.api.database import Database, update
from irc.api.job import job_of
from irc.api.modules import module_of
from irc.api.scheduling import program_key
from irc.schedule.decisions import deciding
from irc.targets.cpu import cpu_target
from irc.tuning.history import History, Log
from irc.tuning.networks import pieces_of
from irc.tuning.ranking import Ranker
from irc.tuning.records import Candidate, Knob, Outcome
from irc.tuning.search import Settings
from irc.tuning.tasks import code_key, task_of
from irc.tuning.tuner import entries_of, tune
from irc.tuning.worker import Bench

MATMUL = Path(__file__).parents[2] / "examples" / "book" / "matmul.mlir"
TWO_LAYERS = "(float[1, 8, 6, 6] x) => (y) { [a] a = Conv(x, w)  [y] y = Conv(a, v) }"


def two_layers():
    return module_of(model(TWO_LAYERS, w=floats(4, 8, 3, 2), v=floats(16, 4, 1, 1)))


@pytest.mark.parametrize("target", ["cpu", "nki-sim"])
@pytest.mark.parametrize("text", ["gone: split i 4", "matmul: parallelize k", "version 99"])
def test_a_stale_schedule_is_left_out(tool, tmp_path, target, text):
    plain = irc.compile(MATMUL, target)
    entries = {program_key(job_of(MATMUL, Options())): {"schedule": text}}
    update(path := tmp_path / "db", plain.report["machine"], entries)
    kernel = irc.compile(MATMUL, target, tuning=path)
    assert kernel.report["tuned"] == [] and kernel.schedule == plain.schedule
    status, said, remarks = tool(
        f"irc-run {MATMUL} --target {target} --tuning {path} --check --remarks"
    )
    assert status == 0 and "matches the reference" in said and "is left out" in remarks


def test_choices_that_fail_after_the_passes_are_left_out(tmp_path, monkeypatch):
    with deciding(ranker := Ranker(Candidate(), {})):
        plain = irc.compile(MATMUL, "nki-sim")
    entries = {knob.kernel: {"choices": {"columns": "128"}} for knob in ranker.knobs}
    update(path := tmp_path / "db", plain.report["machine"], entries)
    timed = nki._timed

    def overflowing(job, program):
        if job.report["tuned"]:
            raise irc.Error("SBUF is full")
        return timed(job, program)

    monkeypatch.setattr(nki, "_timed", overflowing)
    assert irc.compile(MATMUL, "nki-sim", tuning=path).schedule == plain.schedule


def test_a_mistake_in_a_given_schedule_is_still_an_error(tmp_path):
    with deciding(ranker := Ranker(Candidate(), {})):
        machine = irc.compile(MATMUL, "nki-sim").report["machine"]
    update(path := tmp_path / "db", machine, {k.kernel: {"choices": {}} for k in ranker.knobs})
    with pytest.raises(irc.Error, match="gone"):
        irc.compile(MATMUL, schedule=irc.Schedule.parse("gone: split i 4"), tuning=path)


class Pretender:
    """A rig with its own clock. A trial takes a second, and rank n is n + 1 times as slow."""

    machine, width, cpu = "pretended", 1, cpu_target()

    def __init__(self):
        self.now, self.races = 0.0, []

    def trials(self, task, candidates, known):
        for at, candidate in enumerate(candidates):
            self.now += 1
            rank = sum(candidate.ranks.values())
            seconds = (1 + rank) * (0.011 if task.name == "a" else 0.01)
            knobs = [Knob(task.name, task.name, "tile", str(rank), 10)]
            yield at, Outcome("ok", seconds, "", str(candidate), knobs, self.machine)

    def race(self, task, candidates):
        self.now += 2
        self.races.append(candidates)
        return [0.01] * len(candidates)


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    rig = Pretender()
    for module in ("search", "tuner"):
        monkeypatch.setattr(f"irc.tuning.{module}.monotonic", lambda: rig.now)

    def run(source, budget):
        job = job_of(source, Options())
        with closing(History(tmp_path / "trials")) as history:
            settings = Settings(rig, history, "grid", 0, None, lambda *_: None)
            return job, tune(job, task_of("all", job, Options(), None), None, budget, settings), rig

    return run


def test_a_short_budget_goes_to_the_dearest_kernel(pretend):
    _, (dearest, cheapest, _), rig = pretend(two_layers(), 7.5)
    assert dearest.name == "a" and len(dearest.trials) > 1 and len(cheapest.trials) == 1
    assert rig.now <= 7.5


def test_a_slow_trial_that_cannot_win_is_not_raced(pretend):
    _, (finding,), rig = pretend(MATMUL, 60)
    assert len(finding.trials) == 10 and [len(race) for race in rig.races] == [2]


def test_an_automatic_search_replaces_a_written_winner(pretend, tmp_path):
    job, findings, rig = pretend(MATMUL, 0)
    update(path := tmp_path / "db", rig.machine, {program_key(job): {"schedule": "version 1"}})
    update(path, rig.machine, entries_of(job, findings, is_written=False))
    assert Database.load(path).schedule(rig.machine, program_key(job)) is None


def elsewhere(family):
    """As a worker describes its processor."""
    return replace(cpu_target(family), name="host")


def test_a_schedule_is_planned_for_the_processor_of_the_worker():
    def steps(target):
        cpu.lower(job := job_of(MATMUL, Options()), target, None, 1)
        return job.report["schedule"]

    narrow, wide = (steps(elsewhere(family)) for family in ("sse", "avx512"))
    assert narrow == steps(cpu_target("sse")) != wide == steps(cpu_target("avx512"))


def test_a_network_is_cut_up_for_the_processor_of_the_workers():
    def input_of_last(family):
        *_, last = pieces_of(job_of(two_layers(), Options()), Options(), elsewhere(family))
        return job_of(last.module, Options()).signature.arguments[0].shape

    assert (input_of_last("sse"), input_of_last("avx512")) == ((1, 4, 5, 4), (1, 4, 4, 5))


@pytest.mark.parametrize("has_memrefs", [False, True])
def test_a_gpu_is_timed_without_copies(monkeypatch, outside_tool, has_memrefs):
    outside_tool("g++")
    device = stand_in_gpu.Device()
    monkeypatch.setattr("irc.api.cuda.open_device", lambda: device)
    source = """func.func @add(%x: f32, %y: memref<4xf32>) -> f32 {
      affine.for %i = 0 to 4 {
        %0 = affine.load %y[%i] : memref<4xf32>
        %1 = arith.addf %0, %x : f32
        affine.store %1, %y[%i] : memref<4xf32>
      }
      %2 = affine.load %y[0] : memref<4xf32>
      return %2 : f32
    }"""
    options = Options("cuda")
    job = job_of(source if has_memrefs else product(8, 8, 8), options)
    bench = Bench(task := task_of("gpu", job, options, None))
    before = [array.copy() for array in task.arguments]
    outcome = bench.build(Candidate(), frozenset(), frozenset())
    assert outcome.target == "cuda sm_80" and bench.check(code_key(outcome)) is None
    launches = [name for name, _ in device.calls].count("launch")
    device.calls.clear()
    assert bench.time(code_key(outcome), 0) > 0
    calls = [name for name, _ in device.calls]
    assert calls.count("launch") == 4 * 10 * launches > 0
    assert "upload" not in calls[calls.index("launch") :] and calls[-1] == "wait"
    assert all(map(np.array_equal, before, task.arguments))


def test_a_grid_with_no_legal_point_says_why(tool, tmp_path):
    (path := tmp_path / "typo.sched").write_text("version 2\nparam n=2,4\nmatmol: split i $n\n")
    status, _, errors = tool(f"irc-tune {MATMUL} --schedule {path} --jobs 1 --out {tmp_path}")
    assert status == 1 and "among the 2 of 2" in errors
    assert re.search("commonest refusal, 2 times, as at n=.*matmol", errors)
    assert not (tmp_path / "best.sched").exists() and not (tmp_path / "tuning.json").exists()


def test_a_huge_grid_with_no_legal_point_is_given_up(tool, tmp_path, monkeypatch):
    monkeypatch.setattr("irc.tools.tuning._MOST_REFUSALS", 6)
    (path := tmp_path / "s.sched").write_text("version 2\nparam n=1..999999\nsplit gone $n\n")
    status, _, errors = tool(
        f"irc-tune {MATMUL} --schedule {path} --trials 3 --jobs 1 --out {tmp_path}"
    )
    assert status == 1 and "among the 6 of 999,999" in errors and "gone" in errors


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_keeps_the_best_so_far_unless_it_comes_twice(tool, tmp_path, monkeypatch, presses):
    add = Log.add

    def interrupting(log, trial, sizes):
        add(log, trial, sizes)
        for _ in range(presses * (trial.number == 1)):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Log, "add", interrupting)
    (path := tmp_path / "s.sched").write_text("version 2\nparam n=1..999999\nsplit i $n\n")
    flags = f"--schedule {path} --search grid --budget 600 --jobs 1 --out {tmp_path}"
    status, _, notes = tool(f"irc-tune {MATMUL} {flags}")
    assert status == 130 and ("best so far" in notes) == (presses == 1)
    for name in ("best.sched", "report.html", "trials.csv", "tuning.json"):
        assert (tmp_path / name).exists() == (presses == 1)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_stopped_network_tries_nothing_more_for_any_kernel(tmp_path):
    job, rig, seen = job_of(two_layers(), Options()), Pretender(), []
    with closing(History(tmp_path / "trials")) as history:
        settings = Settings(
            rig, history, "grid", 0, None, lambda *_: seen.append(0), lambda: len(seen) > 1
        )
        findings = tune(job, task_of("all", job, Options(), None), None, 1e12, settings)
    assert [len(finding.trials) for finding in findings] == [2, 1, 1]
