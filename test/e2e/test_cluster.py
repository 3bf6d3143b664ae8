"""irc-tune and irc-run with --cluster, against real schedulers and workers."""

import csv
import json
import os
import platform
import socket
import sys
import time
from contextlib import closing
from pathlib import Path

import dask
import numpy as np
import psutil
import pytest
from clusters import Dask, certify, until

from irc.api.choices import Options
from irc.api.job import job_of
from irc.cluster.connection import Cluster
from irc.cluster.dialling import Tls
from irc.errors import Error
from irc.tuning.cluster import ClusterRig
from irc.tuning.history import Log
from irc.tuning.records import Candidate, Task
from irc.tuning.seats import Seat, _core_of
from irc.tuning.tasks import task_of

DOUBLE = """
func.func @main(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %y = irc_tensor.compute "double" [%i: 64, %j: 64] -> tensor<64x64xf32> {
    %0 = irc_tensor.read %x[%i, %j] : tensor<64x64xf32>
    %1 = arith.addf %0, %0 : f32
    irc_tensor.yield %1 : f32
  }
  return %y : tensor<64x64xf32>
}
"""
PICK = """func.func @main(%m: memref<4xf32>, %at: index) -> f32 {
  %v = memref.load %m[%at] : memref<4xf32>
  %table = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %w = tensor.extract %table[%at] : tensor<4xf32>
  memref.store %w, %m[%at] : memref<4xf32>
  return %v : f32
}
"""
GRID = "version 2\nparam size=2..9\ndouble:\n  split i $size\n"
WITHOUT_IRC = "import sys; sys.modules['irc'] = None"
ANOTHER_IRC = "import sys; sys.version += ' and a half'"
BROKEN = "from irc.tuning.seats import Seat; Seat.begin = lambda *_: 1 / 0"
OLD_CPU = "import irc.targets.cpu as cpu; cpu._host = lambda: cpu.CPUS['sse']"


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with closing(Dask(tmp_path_factory.mktemp("dask"))) as started:
        yield started.start()


@pytest.fixture
def cluster(scheduler):
    """Without workers."""
    scheduler.workers()
    yield scheduler
    scheduler.kill(*scheduler.processes.keys() - {"scheduler"})


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"double.mlir": DOUBLE, "pick.mlir": PICK, "grid.sched": GRID}.items():
        Path(name).write_text(text)


def children(cluster, name):
    return psutil.Process(cluster.processes[name].pid).children()


@pytest.mark.slow
def test_a_search_outlives_a_worker(cluster, files, tool, monkeypatch):
    cluster.add("one"), cluster.add("two")
    (first, used), (second, spare) = sorted(cluster.workers().items(), key=lambda pair: pair[1])
    add, orphans, before = Log.add, [], []

    def add_and_kill(log, trial, sizes):
        add(log, trial, sizes)
        if trial.number == 3:
            assert children(cluster, second) == []
            orphans.extend(children(cluster, first))
            before.extend(each.outcome.seconds for each in log.trials)
            cluster.kill(first)

    monkeypatch.setattr(Log, "add", add_and_kill)
    flags = f"--schedule grid.sched --search grid --trials 9 --jobs 1 --cluster {cluster.address}"
    status, _, errors = tool(f"irc-tune double.mlir {flags} --out out")
    assert status == 0, errors
    notes = [line.split(":")[1:4] for line in errors.splitlines() if line.startswith("note:")]
    assert [":".join(each).split(",")[0].strip() for each in notes] == [
        f"{spare} stands by",
        f"using {used}",
        f"lost {used}",
        f"using {spare}",
    ]
    rows = list(csv.DictReader(Path("out/trials.csv").read_text().splitlines()))
    assert sorted(row["size"] for row in rows) == ["", *"23456789"]
    assert {row["state"] for row in rows} == {"ok"}
    assert [float(row["seconds"]) for row in rows[:4]] == before
    assert sum(bool(row["final_seconds"]) for row in rows) == 5
    assert len(orphans) == 1 and children(cluster, second) == []
    until(lambda: not orphans[0].is_running() or orphans[0].status() == "zombie")


@pytest.mark.slow
def test_workers_of_one_kind_share_the_trials(cluster, files, tool, monkeypatch):
    cores = [*{_core_of(cpu): cpu for cpu in os.sched_getaffinity(0)}.values()]
    if len(cores) < 2:
        pytest.skip("needs two cores")
    cluster.add("left", cores[:1]), cluster.add("right", cores[1:2]), cluster.add("wide", cores[:2])
    workers, notes, sent, call = cluster.workers(), [], [], Cluster.call

    def spy(self, resident, method, *arguments):
        if method in (Seat.begin, Seat.race):
            sent.append((resident.worker, isinstance(arguments[0], Task)))
        return call(self, resident, method, *arguments)

    monkeypatch.setattr(Cluster, "call", spy)
    monkeypatch.setattr("irc.tuning.cluster._RESTART_SECONDS", 0)
    task = task_of("double", job_of(DOUBLE, Options()), Options(), None)
    splits = [Candidate(f"version 1\ndouble:\n  split i {size}\n") for size in (2, 4, 2, 8)]
    connection = Cluster(cluster.address, Tls())
    with closing(ClusterRig(connection, Options(), 60, 1, notes.append)) as rig:
        assert rig.machine.endswith(", 1 thread") and rig.width == 4
        assert notes[0].startswith(f"left out {workers['wide']}: it is of another kind")
        outcomes = dict(rig.trials(task, splits, frozenset()))
        assert sorted(outcomes[at].state for at in (0, 2)) == ["ok", "repeat"]
        assert all(f"split i {n}" in outcomes[at].schedule for at, n in enumerate((2, 4, 2, 8)))
        assert sorted(sent) == sorted([(workers["left"], True), (workers["right"], True)])
        assert all(seconds > 0 for seconds in rig.race(task, splits[:2]))
        assert [is_whole for _, is_whole in sent[2:]] == [False]

        status, _, errors = tool(
            f"irc-tune double.mlir --hat --out out --cluster {cluster.address}"
        )
        assert status == 1 and "--hat compiles for this machine" in errors
        assert not Path("out").exists()

        cluster.kill("left", "right")
        with pytest.raises(Error, match="has no worker left of the kind"):
            list(rig.trials(task, splits, frozenset()))


def test_a_cluster_of_no_use_says_why(cluster, files, tool, monkeypatch):
    monkeypatch.setattr("irc.cluster.survey._JOINING_SECONDS", 0)
    status, _, errors = tool(f"irc-tune double.mlir --out out --cluster {cluster.address}")
    assert status == 1 and "has no workers; start one with dask worker" in errors

    cluster.add("bare", preload=WITHOUT_IRC), cluster.add("other", preload=ANOTHER_IRC)
    workers = cluster.workers()
    status, _, errors = tool(f"irc-run double.mlir --cluster {cluster.address}")
    assert status == 1 and errors.startswith("error: no worker of the cluster")
    assert f"note: left out {workers['bare']}: it lacks irc" in errors
    assert f"note: left out {workers['other']}: its irc, Python or libraries differ" in errors


def test_work_that_fails_every_worker_is_given_up(cluster):
    cluster.add("broken", preload=BROKEN)
    lost, notes = f"lost {cluster.workers()['broken']}: division by zero", []
    task, connection = Task("t", "key", DOUBLE, Options(), [], {}), Cluster(cluster.address, Tls())
    with closing(ClusterRig(connection, Options(), 60, 1, notes.append)) as rig:
        ((_, outcome),) = rig.trials(task, [Candidate()], frozenset())
    assert outcome.state == "crashed" and notes.count(lost) == 3
    until(lambda: not children(cluster, "broken"))


def test_a_silent_client_loses_its_processes(cluster):
    cluster.add("one", preload="import irc.cluster.residents as r; r.LEASE_SECONDS = 1")
    with closing(Cluster(cluster.address, Tls())) as connection:
        connection.settle(cluster.workers()["one"], Seat, Options(), 60, 1).result()
        assert len(children(cluster, "one")) == 1
        until(lambda: not children(cluster, "one"))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the worker poses as an old x86")
@pytest.mark.slow
def test_a_kernel_runs_on_a_worker_over_tls(files, tool, outside_tool, tmp_path):
    ours, theirs = (
        certify(outside_tool("openssl"), tmp_path / name) for name in ("ours", "theirs")
    )
    with closing(Dask(tmp_path, ours)) as cluster:
        cluster.start().add("old", [min(os.sched_getaffinity(0))], OLD_CPU)
        worker, run = cluster.workers()["old"], f"irc-run --cluster {cluster.address}"
        np.savez("in.npz", arg0=np.float32([5, 6, 7, 8]), arg1=2)
        flags = "--inputs in.npz --check --benchmark --outputs out.npz --report r.json"
        status, output, errors = tool(f"{run} pick.mlir {flags} {ours}")
        assert (status, errors) == (0, "") and f"(x86-64-v2, 1 thread) at {worker}" in output
        outputs, report = np.load("out.npz"), json.loads(Path("r.json").read_text())
        assert (outputs["out0"], outputs["arg0"].tolist()) == (7, [5, 6, 3, 8])
        assert report["worker"] == worker and report["benchmark"]["seconds"] > 0
        assert report["check"].keys() == {"out0", "arg0"}

        np.savez("in.npz", arg0=np.float32([5, 6, 7, 8]), arg1=4)
        ca, cert, key = ours.split()[1::2]
        settings = {"ca-file": ca, "client.cert": cert, "client.key": key}
        with dask.config.set({f"distributed.comm.tls.{k}": v for k, v in settings.items()}):
            status, _, errors = tool(f"{run} pick.mlir --inputs in.npz")
        assert status == 1 and errors.startswith("pick.mlir:2:") and "memref.load" in errors

        status, _, errors = tool(f"{run} pick.mlir {theirs}")
        assert status == 1 and "TLS failed" in errors and "CERTIFICATE_VERIFY_FAILED" in errors

        with closing(Cluster(cluster.address, Tls(*map(Path, (ca, cert, key))))) as connection:
            sleeping = connection.ask(worker, time.sleep, 60)
            cluster.client.close()
            cluster.kill("scheduler")
            with pytest.raises(Error, match="lost the connection to the cluster"):
                sleeping.result(30)


def test_an_unreachable_cluster_is_an_error(files, tool, monkeypatch):
    monkeypatch.setattr("irc.cluster.dialling._CONNECTING_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        status, _, errors = tool(f"irc-tune double.mlir --out out --cluster {address}")
        assert (status, errors.count("\n")) == (1, 1) and not Path("out").exists()
        assert f"cannot reach the cluster at '{address}': no scheduler answered" in errors

        run = f"irc-run double.mlir --cluster {address}"
        reserved.listen()  # It takes the connection, and says nothing.
        assert "no scheduler answered" in tool(run)[2]
        assert "cannot read 'lost.pem'" in tool(f"{run} --tls-ca-file lost.pem")[2]
        assert "needs --tls-ca-file and --tls-cert" in tool(f"{run} --tls-cert grid.sched")[2]
        assert "TLS failed" in tool(f"{run} --tls-ca-file grid.sched --tls-cert grid.sched")[2]
        for flags in ("--target vta-sim", "--profile", "--cluster :", "--cluster nonsense"):
            assert tool(f"{run} {flags}")[0] == 2
        assert tool("irc-run double.mlir --tls-cert grid.sched")[0] == 2
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "to install the extra 'cluster', run: " in tool(run)[2]
