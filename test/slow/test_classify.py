"""The pretrained ResNet-18 of `examples/classify.py` knows what is in a photograph."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/classify.py"
FILES = [
    ("timm/resnet18.a1_in1k", "config.json"),
    ("timm/resnet18.a1_in1k", "model.safetensors"),
    ("microsoft/resnet-50", "config.json"),
]


@pytest.mark.slow
def test_a_portrait_of_an_admiral_is_classed_by_her_clothes(tmp_path):
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    for package in ("huggingface_hub", "matplotlib", "PIL", "safetensors"):
        if find_spec(package) is None:
            stop(f"{package} is not installed")
    environment = os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"}

    def python(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    fetch = f"import huggingface_hub as hub\nfor file in {FILES}: hub.hf_hub_download(*file)"
    if (fetched := python("-c", fetch)).returncode:
        stop(f"the Hugging Face Hub cannot be reached: {fetched.stderr[-300:]}")

    samples = Path(find_spec("matplotlib").origin).with_name("mpl-data") / "sample_data"
    done = python(EXAMPLE, samples / "grace_hopper.jpg")
    assert done.returncode == 0, done.stderr
    *classes, _ = done.stdout.splitlines()
    assert len(classes) == 5
    # As a float64 NumPy version of the network has them. JPEG decoders differ a little.
    shares, names = zip(*(line.split("%  ") for line in classes[:3]), strict=True)
    assert [name.partition(",")[0] for name in names] == ["bow tie", "suit", "military uniform"]
    assert list(map(float, shares)) == pytest.approx([60.9, 19.8, 4.0], abs=2)
