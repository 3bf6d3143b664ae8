"""Small accelerators for the tests of irc-map, and a way to map a program onto one."""

import shutil
from pathlib import Path
from random import Random

import numpy as np
import onnx
from onnx_models import model

from irc.api.models import load_model
from irc.mapping.importing import import_program
from irc.mapping.problem import problem_of
from irc.mapping.reading.hardware import read_hardware
from irc.mapping.reading.mappings import read_mapping
from irc.mapping.replay import check
from irc.mapping.scheduler import schedule
from irc.mapping.workload import Precision

EXAMPLES = Path(__file__).parents[1] / "examples" / "mapping"


def copy_examples(folder):
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    return folder


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def sketch(path, text, **shapes):
    """Saves a model whose weights have these shapes, and no data."""
    proto = model(text)
    for name, shape in shapes.items():
        proto.graph.initializer.add(name=name, dims=shape, data_type=onnx.TensorProto.FLOAT)
    onnx.save(proto, path)
    return path


def program_of(source):
    if isinstance(source, Path) and source.suffix == ".onnx":
        source = load_model(source, sketch=True).bind_symbols({})
    return import_program(source, None, Precision())


def problem_for(program, hardware, mapping=None, given=None, warn=lambda _: None):
    machine = read_hardware(hardware, warn)
    directives = mapping and read_mapping(mapping, program.workload, machine, warn)
    return problem_of(program.workload, machine, directives, given or {}, warn)


def random_machine(folder, seed):
    """Writes three cores that are short of memory, and a mapping. Gives the two files."""
    random = Random(seed)
    copy_examples(folder)
    for number in range(3):
        core = folder / f"{number}.yaml"
        shutil.copy(folder / "cores" / random.choice(("pixels.yaml", "channels.yaml")), core)
        text = core.read_text()
        for size in ("2097152", "262144", "524288"):
            while f"size: {size} " in text:
                text = text.replace(f"size: {size} ", f"size: {random.randint(3, 40)}000 ", 1)
        core.write_text(text)
    links = random.choice(
        (
            "[{type: bus, cores: [0, 1, 2, 3], bandwidth: 24}]",
            "[{cores: [0, 1], bandwidth: 8}, {cores: [1, 2], bandwidth: 64},"
            " {cores: [2, 3], bandwidth: 16}]",
            "[{cores: [0, 3], bandwidth: 8}, {cores: [1, 3], bandwidth: 7.5},"
            " {type: bus, cores: [1, 2], bandwidth: 16}]",
        )
    )
    (folder / "h.yaml").write_text(
        "name: random\ncores: {0: 0.yaml, 1: 1.yaml, 2: 2.yaml, 3: dram.yaml}\n"
        f"offchip_core_id: 3\ncore_connectivity: {links}\n"
    )
    within = random.choice(([], [], ["OY, all", "OX, 2"], ["K, 2", "B, all", "OY, 5", "OX, 3"]))
    across = random.choice(([], [], ["K, 2"], ["OY, 3"], ["OX, *"]))
    (folder / "m.yaml").write_text(
        f"- {{name: default, core_allocation: [0, 1, 2], intra_core_tiling: {within},"
        f" inter_core_tiling: {across}}}"
    )
    return folder / "h.yaml", folder / "m.yaml"


def check_random_allocation(program, problem, seed):
    """Executes a schedule, which raises if it is wrong."""
    random = Random(seed)
    allocation = tuple(random.choice(part.cores) for part in problem.graph.parts)
    found = schedule(problem, allocation, fused=seed % 3 > 0, lag=random.choice((0, 0, 3)))
    _, results = check(program, found, seed)
    return found, [np.asarray(result) for result in results.values()]
