"""A reader's terminal: commands in one folder, some of which go on in the background."""

import os
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

_BASH = ["/bin/bash", "-e", "-o", "pipefail", "-c"]


class Shell(ExitStack):
    """On leaving it, all that it started is ended."""

    def __init__(self, folder, variables, seconds=300):
        super().__init__()
        self.folder, self.variables, self.seconds = folder, dict(variables), seconds

    def prefer(self, folder):
        """Its programs come first from now on."""
        self.variables["PATH"] = os.pathsep.join([str(folder), self.variables["PATH"]])

    def run(self, script):
        """Gives its status, output and errors."""
        process = self._start(script, subprocess.PIPE, subprocess.PIPE)
        output, errors = process.communicate(timeout=self.seconds)
        return process.returncode, output, errors

    def output_of(self, script):
        status, output, errors = self.run(script)
        assert status == 0, f"{script}\n{output[-4000:]}{errors[-4000:]}"
        return output

    def serve(self, command, is_ready):
        """Leaves it running, once `is_ready` holds of what it has printed."""
        log = self.enter_context(NamedTemporaryFile())  # noqa: SIM115
        process, deadline = self._start(command, log, log), time.monotonic() + self.seconds
        while not is_ready(printed := Path(log.name).read_text()):
            assert process.poll() is None and time.monotonic() < deadline, printed
            time.sleep(0.05)

    def _start(self, script, output, errors):
        process = subprocess.Popen(
            [*_BASH, script],
            cwd=self.folder,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            text=True,
            process_group=0,
        )
        self.callback(_end, self.enter_context(process))
        return process


def _end(process):
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
