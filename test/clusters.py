"""Real Dask clusters on the loopback interface."""

import json
import os
import subprocess
import sys
import time
from functools import partial

from distributed import Client, Security

# Dask serves HTTP even without a dashboard, and on every interface unless it is told which.
LOOPBACK = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return answer


def certify(openssl, folder):
    """Makes an authority and a certificate signed by it. Gives them as flags."""
    folder.mkdir()
    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for flags in (
        "-subj /CN=authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign",
        "-subj /CN=member -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key",
    ):
        command = [openssl, *f"{new} {flags}".split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    files = {"ca-file": "ca.pem", "cert": "cert.pem", "key": "key.pem"}
    return " ".join(f"--tls-{flag} {folder / name}" for flag, name in files.items())


class Dask:
    """A `dask scheduler`, and the `dask worker`s that are added to it."""

    def __init__(self, folder, tls=""):
        self.folder, self.tls, self.processes = folder, tls, {}

    def start(self):
        note = self.folder / "scheduler.json"
        protocol = "tls" if self.tls else "tcp"
        self._run("scheduler", f"scheduler --port 0 --protocol {protocol} --scheduler-file {note}")
        text = until(lambda: note.exists() and note.read_text().endswith("}") and note.read_text())
        self.address = json.loads(text)["address"]
        files = zip(
            ("tls_ca_file", "tls_client_cert", "tls_client_key"),
            self.tls.split()[1::2],
            strict=False,
        )
        self.client = Client(self.address, security=Security(**dict(files)), set_as_default=False)
        return self

    def add(self, name, cores=None, preload=None):
        """`preload` is Python that the worker runs first."""
        flags = f"worker {self.address} --name {name} --no-nanny --nthreads 1 --memory-limit 0"
        flags += f" --local-directory {self.folder / name}"
        if preload:
            (self.folder / f"{name}.py").write_text(preload)
            flags += f" --preload {self.folder / name}.py"
        self._run(name, flags, preexec_fn=cores and partial(os.sched_setaffinity, 0, cores))

    def workers(self):
        """Their addresses by name, once the scheduler knows just those that are alive."""

        def settled():
            found = {w["name"]: at for at, w in self.client.scheduler_info(-1)["workers"].items()}
            return found.keys() == self.processes.keys() - {"scheduler"} and [found]

        return until(settled)[0]

    def kill(self, *names):
        for process in map(self.processes.pop, names):
            process.kill()
            process.wait()

    def close(self):
        if hasattr(self, "client"):
            self.client.close()
        self.kill(*self.processes)

    def _run(self, name, flags, **options):
        command = [sys.executable, "-m", "dask", *f"{flags} {LOOPBACK} {self.tls}".split()]
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(command, stdout=log, stderr=log, **options)
