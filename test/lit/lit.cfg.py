"""Runs every `.mlir` file here with the tools of the Python that runs lit."""

import os
import shlex
import shutil
import sysconfig
from pathlib import Path

import lit.formats

here = Path(__file__).resolve().parent
root = here.parents[1]

config.name = "irc"
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest()  # lit's own shell, which has `not` built in.
config.test_source_root = str(here)
config.test_exec_root = str(root / "build" / "lit")

config.environment["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
config.environment["IRC_CACHE_MB"] = "0"
config.environment["OPENBLAS_NUM_THREADS"] = "1"
config.substitutions.append(("%examples", shlex.quote(str(root / "examples"))))

if shutil.which("g++"):  # cuda-sim needs it.
    config.available_features.add("host-compiler")
elif os.environ.get("CI"):
    lit_config.fatal("g++ is not installed")
