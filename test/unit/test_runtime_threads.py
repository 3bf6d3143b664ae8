"""The thread pool, and how many threads it is given."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import dedent

import llvm_programs
import pytest

from irc.backends.cpu.runtime import available_threads
from irc.backends.cpu.runtime.cores import cgroup_cores

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PRELUDE = """
import os, signal, threading, time
from pathlib import Path
from llvm_programs import rendezvous, tally

def tasks():
    return set(os.listdir("/proc/self/task"))

def status(task, key):
    lines = Path(f"/proc/self/task/{task}/status").read_text().splitlines()
    return dict(line.split(":", 1) for line in lines)[key].split()[0]
"""


def output_of(script):
    """Runs `script` in a process of its own, where the pool has not started."""
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", PRELUDE + dedent(script)],
        cwd=Path(llvm_programs.__file__).parent,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@pytest.mark.parametrize("callers", [1, 4])
def test_every_index_runs_once_on_a_worker_of_its_own_loop(callers):
    kernels = {threads: llvm_programs.tally(threads, 5000) for threads in (7, 2, 1, 3)}

    def stress(_):
        for count in [0, 1, 2, 3, 8, 61, 5000] * 100:
            for threads, kernel in kernels.items():
                runs, workers = kernel(count)
                assert runs[:count].all()
                assert runs.sum() == workers[:threads].sum() == count

    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(stress, range(callers)))


@linux
def test_workers_start_on_demand_block_signals_sleep_and_wake():
    script = """
        before, mask = tasks(), os.sched_getaffinity(0)
        for threads in (1, 3, 2, 4):
            rendezvous(threads)()
            print(len(tasks() - before))
        workers = tasks() - before
        print(all(int(status(w, "SigBlk"), 16) >> (signal.SIGINT - 1) & 1 for w in workers))
        print(not signal.pthread_sigmask(signal.SIG_BLOCK, []), os.sched_getaffinity(0) == mask)
        print(all(len(os.sched_getaffinity(int(w))) == max(len(mask) - 1, 1) for w in workers))

        def activity():
            time.sleep(0.05)
            return [(status(w, "State"), status(w, "voluntary_ctxt_switches")) for w in workers]

        while {state for state, _ in activity()} != {"S"} or activity() != activity():
            pass
        print(rendezvous(4)())
    """
    assert output_of(script) == ["0", "2", "2", "3", "True", "True", "True", "True", "4"]


def test_forks_and_exits_while_other_threads_call_and_compile():
    script = """
        meet, count = rendezvous(3), tally(3, 100_000)
        meet()

        def repeat(action):
            while True:
                action()

        for action in (lambda: count(100_000), lambda: tally(2, 8)):
            threading.Thread(target=repeat, args=[action], daemon=True).start()
        for _ in range(8):
            time.sleep(0.003)
            if (child := os.fork()) == 0:
                signal.alarm(60)
                right = meet() == 3 and rendezvous(2)() == 2 and (count(100_000)[0] == 1).all()
                os._exit(0 if right else 1)
            print(os.waitpid(child, 0)[1])
    """
    assert output_of(script) == ["0"] * 8


@linux
def test_available_threads_follows_affinity():
    mask = os.sched_getaffinity(0)
    assert 1 <= available_threads() <= len(mask)
    os.sched_setaffinity(0, {min(mask)})
    try:
        assert available_threads() == 1
    finally:
        os.sched_setaffinity(0, mask)


V2 = "30 20 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw"
V1 = "31 20 0:27 /box /cg/c\\040pu rw - cgroup cgroup rw,cpu,cpuacct"
CPUSET = "32 20 0:28 / /cg/set rw - cgroup cgroup rw,cpuset"


def v1_quota(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("groups", "mounts", "files", "cores"),
    [
        ("", [], {}, None),
        ("0::/", [V2], {"cpu.max": "max 100000"}, None),
        ("0::/", [V2], {"cpu.max": "100 0"}, None),
        ("0::/", [V2], {"cpu.max": "250000 100000"}, 2),
        ("0::/", [V2], {"cpu.max": "1000 100000"}, 1),
        ("0::/a/b", [V2], {"a/cpu.max": "300 100", "a/b/cpu.max": "800 100"}, 3),
        ("0::/a/b", [V2], {"a/b/cpu.max": "400 100", "a/c/cpu.max": "100 100"}, 4),
        ("2:cpu,cpuacct:/box", [V1], v1_quota("c pu", "-1"), None),
        ("2:cpu,cpuacct:/box/job\n0::/", [V1, V2], v1_quota("c pu/job", "500000"), 5),
        ("2:cpu,cpuacct:/elsewhere", [V1], v1_quota("c pu", "600000"), 6),
        ("3:cpuset:/\n2:cpu:/box", [CPUSET, V1], v1_quota("set", "100000"), None),
    ],
)
def test_cgroup_quotas(tmp_path, groups, mounts, files, cores):
    tree = {f"cg/{name}": text for name, text in files.items()}
    tree |= {"proc/self/cgroup": groups, "proc/self/mountinfo": "\n".join(mounts)}
    for name, text in tree.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cgroup_cores(tmp_path) == cores
