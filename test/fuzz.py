"""Applies random steps and passes to random programs. Each is refused or keeps the result.

    python test/fuzz.py FIRST LAST [--jobs N] [--gpu | --vta | --nki | --layers | ...]

runs the seeds from FIRST to just under LAST. The tests run a few of them. With `--gpu` the steps
are those of a GPU, and what is compiled runs on cuda-sim. With `--vta`, layers of bytes run on
vta-sim, for several builds, under the automatic schedule and under random ones. With `--nki`,
programs of floats run on nki-sim, under the automatic schedule and then with slips in it. With
`--layers`, chains of layers are fused. With `--guards`, CPU code for each instruction set that the
host has runs with every buffer against a guard page, on one side and then the other. With
`--stencils`, so do reads through padding, in every element type.
"""

import argparse
import os
import re
import sys
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
from cuda_runs import simulate
from guard_pages import THREADS, assert_in_bounds
from nki_programs import assert_like_reference, random_program, with_slip
from random_chains import LayerChain, fusing_step
from random_convnets import ConvNetwork
from random_programs import Network
from random_schedules import (
    SIDE,
    LoopProgram,
    Reduction,
    gpu_steps,
    loop_step,
    tensor_step,
    vta_steps,
)
from random_stencils import stencil
from vta_layers import random_layer, write_config

import irc
from irc.analysis.verify import verify
from irc.api import cpu
from irc.api.arguments import random_arguments
from irc.api.job import start_job
from irc.backends.cpu.runtime import load
from irc.backends.reference.interpreter import run_function
from irc.backends.signature import signature_of
from irc.dialects.functions import entry_of
from irc.dialects.tensor import ComputeOp
from irc.passes.manager import run_passes
from irc.passes.options import build_passes
from irc.passes.registry import PASSES
from irc.schedule.apply import apply_step
from irc.schedule.lookup import stages_in
from irc.schedule.schedule import Step
from irc.targets.cpu import cpu_target

LOOP_PASSES = [
    *("irc-tile{sizes=2,3}", "irc-tile{sizes=4}", "irc-interchange{order=1,0}", "irc-fuse-loops"),
    *("irc-vectorize{width=4}", "irc-parallelize", "irc-unroll{factor=3}", "irc-simplify"),
]
GPU_PASSES = ["irc-virtual-threads", "irc-virtual-threads{count=2}", "irc-guard-tails"]
BEYOND_A_GPU = "over the limit of|directly nested|may not reach|several threads use|cannot outlive"
"""Why steps that are right in order may still make no kernel."""
BEFORE_VTA_LOOPS = "irc-import,irc-simplify,irc-fuse,irc-vta-layers{},irc-lower-to-loops"
BEYOND_VTA = r"needs \d+ (bytes|micro-ops)|accumulator hazard|no instruction|two loops|the limit"
BEYOND_NKI = "live tiles"


def run(module, inputs, target):
    """The results, and the arguments afterwards."""
    arguments = [array.copy() for array in inputs]
    if target == "cpu":
        results = irc.compile(module, threads=2)(*arguments)
        return [*([results] if isinstance(results, np.ndarray) else results or []), *arguments]
    if target == "cuda-sim":
        return [*simulate(module, arguments).results, *arguments]
    return [*run_function(entry_of(module), arguments), *arguments]


def run_pipeline(module, pipeline):
    """Without the verifier, which takes most of the time and runs once at the end."""
    run_passes(module, build_passes(pipeline, PASSES))


def try_step(module, step, log):
    before = module.clone()
    try:
        apply_step(entry_of(module), step)
    except irc.Error:
        assert module.is_structurally_equivalent(before), f"refusing `{step}` changed the IR"
    else:
        log.append(step)


def program_for(seed):
    """Its results are exact, but for those of a network in f64."""
    if seed % 4 == 0:
        return Network(seed, sizes=(1, 2, 3, 4), element="i32")
    if seed % 8 == 2:
        return ConvNetwork(seed, channels=(1, 2, 4), sides=(1, 3, 5), layers=(1, 2), element="f64")
    return LoopProgram(seed)


def check(seed, target=None):
    """Gives the names of the steps that were applied. Every fifth seed is compiled."""
    random, program = Random(seed), program_for(seed)
    target = target or ("cpu" if seed % 5 == 0 else "reference")
    module, log = irc.parse(program.text), []
    fuses = isinstance(program, ConvNetwork) and random.random() < 0.7
    run_pipeline(module, "irc-import,irc-fuse" if fuses else "irc-import")
    with keeping_result(module, seed, target, log, SIDE if isinstance(program, LoopProgram) else 2):
        for _ in range(random.randint(0, 3) * ("irc_tensor.compute" in program.text)):
            try_step(module, tensor_step(entry_of(module), random), log)
        run_pipeline(module, "irc-lower-to-loops")
        for number in range(random.randint(2, 12), -3, -1):
            try_step(module, loop_step(entry_of(module), random, marks=number < 1), log)
        for name in random.sample(LOOP_PASSES, random.choice((0, 0, 1, 2))):
            log.append(name)
            run_pipeline(module, name)
    return [step.primitive for step in log if not isinstance(step, str)]


def check_fused(seed, target=None):
    """Fuses layers, takes steps inside the bands, and rolls. Every third seed is compiled."""
    random, target = Random(seed), target or ("cpu" if seed % 3 == 0 else "reference")
    module, log = irc.parse(LayerChain(seed).text), []
    layouts = "irc-fuse,irc-cpu-layouts,irc-fold-constants,irc-lower-layouts,irc-fuse"
    with keeping_result(module, seed, target, log):
        run_pipeline(module, random.choice(("irc-import", "irc-fuse", layouts, layouts)))
        if "conv" in (name := random.choice(stages_in(entry_of(module), ComputeOp))[0]):
            try_step(module, Step("winograd", name, (random.choice((2, 4)),)), log)
        run_pipeline(module, "irc-lower-to-loops")
        for _ in range(random.randint(1, 3)):
            try_step(module, fusing_step(entry_of(module), random), log)
        for number in range(random.choice((0, 0, 6)), 0, -1):
            try_step(module, loop_step(entry_of(module), random, marks=number < 2), log)
        if target == "reference":
            run_pipeline(module, "irc-roll-buffers")
    return [step.primitive for step in log]


def check_for_gpu(seed, target=None):
    """The same for the steps and passes of a GPU. Every fifth seed is simulated."""
    random, target = Random(seed), target or ("cuda-sim" if seed % 5 == 0 else "reference")
    program = LoopProgram(seed, static=True) if seed % 3 == 0 else Reduction(seed)
    module, log = irc.parse(program.text), []
    run_pipeline(module, "irc-import,irc-fuse,irc-inline-pads,irc-lower-to-loops")
    try:
        with keeping_result(module, seed, target, log):
            for step in gpu_steps(entry_of(module), random):
                try_step(module, step, log)
            for name in random.sample(GPU_PASSES, random.randint(0, 2)):
                verify(module)
                log.append(name)
                run_pipeline(module, name)
    except irc.Error as error:
        if target == "reference" or not re.search(BEYOND_A_GPU, str(error)):
            raise
        return ["no kernel"]
    return [step.primitive for step in log if not isinstance(step, str)]


def check_for_vta(seed):
    """The automatic schedule must compile. A random one may be refused, but then before it runs."""
    net, result, build, description = random_layer(seed)
    module, log = net.build(result), [description]
    expected = irc.compile(module, "reference")(*net.inputs)
    with TemporaryDirectory() as folder:
        config = write_config(Path(folder), build)
        try:
            if by_hand := seed % 2:
                run_pipeline(module, BEFORE_VTA_LOOPS.format(f'{{config="{config}"}}'))
                for step in list(vta_steps(entry_of(module), Random(seed))):
                    try_step(module, step, log)
                verify(module)
            try:
                kernel = irc.compile(module, "vta-sim", vta_config=config)
            except irc.Error as refusal:
                if not by_hand or not re.search(BEYOND_VTA, refusal.diagnostics[0].message):
                    raise
                return ["refused"]
            np.testing.assert_array_equal(kernel(*net.inputs), expected, strict=True)
        except Exception as error:
            error.add_note("\n  ".join([f"seed {seed}:", *map(str, log)]))
            raise
    where = "on VTA" if kernel.report["on_vta"] else "on the CPU"
    return [f"{where}, {'by hand' if by_hand else 'automatic'}"]


def check_for_nki(seed, slips=2):
    """The automatic schedule must compile. A slip may be refused, but then by irc's own checks."""
    random, source, outcomes = Random(seed), random_program(seed), []
    options = {"trainium": random.choice(("trn1", "trn2", "trn2"))}
    options["nki_api"] = random.choice(("current", "current", "legacy"))
    schedule = None
    try:
        automatic = irc.compile(source, "nki-sim", **options)
        assert_like_reference(automatic, source, seed)
        for _ in range(slips * bool(automatic.schedule.steps)):
            schedule = with_slip(automatic.schedule, random)
            try:
                kernel = irc.compile(source, "nki-sim", schedule=schedule, **options)
            except irc.Error as refusal:
                assert "in NKI" not in str(refusal) or re.search(BEYOND_NKI, str(refusal)), refusal
                outcomes.append("refused")
            else:
                assert_like_reference(kernel, source, seed)
                outcomes.append("by hand")
    except Exception as error:
        error.add_note(f"seed {seed}, with {options}:\n{schedule or 'automatic'}")
        raise
    return ["automatic", *outcomes]


def check_guarded(seed):
    """Networks under the automatic schedule, and loops or small networks under a random one."""
    random, log = Random(seed), []
    kind = (Network, LoopProgram, Network, Network, ConvNetwork)[seed % 5]
    module = irc.parse((kind(seed, layers=(1, 3)) if kind is ConvNetwork else kind(seed)).text)
    if by_hand := seed % 5 in (1, 3):
        run_pipeline(module, "irc-import,irc-lower-to-loops")
        for number in range(random.randint(2, 8), -3, -1):
            try_step(module, loop_step(entry_of(module), random, marks=number < 1), log)
    target = cpu_target(name := random.choice(instruction_sets()))
    try:
        job = start_job(module, "cpu", None, "fast")
        cpu.lower(job, target, None, THREADS)
        size = SIDE if kind is LoopProgram else random.randint(1, 3)
        arguments = random_arguments(job.signature.arguments, seed, size)
        assert_in_bounds(job.function, target, arguments)
    except Exception as error:
        error.add_note("\n  ".join([f"seed {seed}, on {name}, after:", *map(str, log)]))
        raise
    return [name, "by hand" if by_hand else "automatic"]


def check_stencil(seed):
    name = Random(~seed).choice(["host", *instruction_sets()])
    try:
        check_padded(stencil(seed), name)
    except Exception as error:
        error.add_note(f"seed {seed}, on {name}")
        raise
    return [name]


def check_padded(text, instruction_set):
    target, job = cpu_target(instruction_set), start_job(text, "cpu", None, "fast")
    (parameter,) = job.signature.arguments
    x = np.random.default_rng(0).integers(-2, 3, parameter.shape).astype(parameter.dtype)
    kernel = load(cpu.lower(job, target, None, THREADS), cpu.machine_of(target), THREADS)
    np.testing.assert_array_equal(kernel(x), irc.compile(text, "reference")(x))
    assert_in_bounds(job.function, target, [x])


def instruction_sets():
    """The host's, and those of x86 with narrower vectors, whose tails are masked in other ways."""
    host = cpu_target("host")
    others = {name: cpu_target(name) for name in ("avx2", "sse") if "x86" in host.triple}
    return ["host", *(name for name, it in others.items() if it.vector_bits < host.vector_bits)]


@contextmanager
def keeping_result(module, seed, target, log, open_size=None):
    """Holds the module as it is afterwards, on `target`, to what the reference gives before."""
    draw = np.random.default_rng(seed).integers
    arguments = signature_of(entry_of(module)).arguments
    shapes = [[size or open_size for size in argument.shape] for argument in arguments]
    inputs = [np.asarray(draw(0, 10, s), a.dtype) for s, a in zip(shapes, arguments, strict=True)]
    expected = run(module, inputs, "reference")
    try:
        yield
        verify(module)
        for got, want in zip(run(module, inputs, target), expected, strict=True):
            np.testing.assert_allclose(got, want, rtol=0, atol=1e-9)
    except Exception as error:
        error.add_note("\n  ".join([f"seed {seed}, on {target}, after:", *map(str, log)]))
        raise


def _outcome(seed, checker):
    try:
        return checker(seed)
    except Exception:
        print(traceback.format_exc(limit=-3), flush=True)
        return ["FAILED"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("first", type=int, nargs="?", default=0)
    parser.add_argument("last", type=int, nargs="?", default=10_000)
    parser.add_argument("--jobs", type=int, help="processes; by default, one for each core")
    parser.add_argument("--gpu", action="store_true", help="bind, cache and simulate")
    parser.add_argument("--vta", action="store_true", help="compile layers of bytes for VTA")
    parser.add_argument("--nki", action="store_true", help="compile programs for Trainium")
    parser.add_argument("--layers", action="store_true", help="fuse chains of layers")
    parser.add_argument("--guards", action="store_true", help="run CPU code against guard pages")
    parser.add_argument("--stencils", action="store_true", help="read through padding")
    flags = parser.parse_args()
    os.environ["IRC_CACHE_MB"] = "0"
    seeds, applied = range(flags.first, flags.last), Counter()
    modes = {check_for_gpu: flags.gpu, check_for_vta: flags.vta, check_for_nki: flags.nki}
    modes |= {check_fused: flags.layers, check_guarded: flags.guards, check_stencil: flags.stencils}
    checker = next((mode for mode, is_chosen in modes.items() if is_chosen), check)
    outcome = partial(_outcome, checker=checker)
    with ProcessPoolExecutor(flags.jobs) as pool:
        for done, names in enumerate(pool.map(outcome, seeds, chunksize=10), 1):
            applied.update(names)
            if done % 500 == 0 or done == len(seeds):
                print(f"{done} of {len(seeds)} programs, {applied['FAILED']} failed", flush=True)
    print("steps applied:", ", ".join(f"{name} {n}" for name, n in applied.most_common()))
    return bool(applied["FAILED"])


if __name__ == "__main__":
    sys.exit(main())
