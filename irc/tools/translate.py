"""`irc-translate`: lowers what is left of a function, and emits its code as text or a library."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from irc.api.choices import TARGET_OPTIONS
from irc.files import is_standard_output, write_file, write_files
from irc.tools.command import (
    add_compile_flags,
    add_output_flag,
    add_tuning_flag,
    flag_for,
    job_starter,
    new_parser,
    run_command,
    spare_inputs,
)
from irc.tools.watching import watched

_FORM_FOR = {"cuda": "to_cuda", "vta-sim": "to_vta", "nki-sim": "to_nki"}


def main() -> int:
    parser = _parser()
    return run_command(parser, partial(_translate, parser))


def _parser() -> ArgumentParser:
    parser = new_parser(
        "irc-translate", "Compiles a function and prints its code, or writes a library for C."
    )
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--to-llvm", action="store_true", help="LLVM IR, before LLVM's own passes")
    forms.add_argument("--to-asm", action="store_true", help="assembly")
    forms.add_argument(
        "--to-cuda", action="store_true", help="CUDA C++: the kernels, the weights and a launcher"
    )
    forms.add_argument("--to-vta", action="store_true", help="C that calls VTA's runtime API")
    forms.add_argument(
        "--to-nki",
        action="store_true",
        help="a Python kernel for Trainium; with -o NAME.py, any weights go to NAME.weights.npz",
    )
    forms.add_argument(
        "--to-library",
        action="store_true",
        help="with -o NAME.so or NAME.o: code and weights in that file, and the header NAME.h",
    )
    parser.add_argument(
        "--hat",
        action="store_true",
        help="with --to-library -o NAME.so: also NAME.hat, which makes a package for hatlib",
    )
    parser.add_argument(
        "--name",
        metavar="NAME",
        help="what the C names start with, or an NKI kernel's name "
        "(default: from a library's -o, or else the entry's)",
    )
    parser.add_argument(
        "--mcpu",
        "--cpu",
        dest="cpu",
        metavar="NAME",
        help="host, avx512, avx2, sse, neon, or one of LLVM's, such as znver3 (default: host)",
    )
    parser.add_argument(
        "--target-triple", metavar="TRIPLE", help="another system, such as aarch64-linux-gnu"
    )
    add_output_flag(parser)
    add_compile_flags(parser)
    add_tuning_flag(parser)
    return parser


def _translate(parser: ArgumentParser, flags: Namespace) -> None:
    _check_flags(parser, flags)
    spare_inputs(flags, [flags.output])
    devices = {_to_gpu: flags.to_cuda, _to_vta: flags.to_vta, _to_nki: flags.to_nki}
    next((form for form, is_chosen in devices.items() if is_chosen), _to_cpu)(flags)


def _to_gpu(flags: Namespace) -> None:
    from irc.api.compiler import schedule_of
    from irc.api.cuda import lower
    from irc.backends.c.names import checked_prefix
    from irc.schedule.schedule import Schedule
    from irc.targets.gpu import gpu_target

    name = None if flags.name is None else checked_prefix(flags.name)
    schedule, job = schedule_of(flags.schedule), job_starter(flags)("cuda")
    with watched(flags, job):
        program = lower(job, gpu_target(flags.gpu), schedule, name)
    write_file(flags.output, str(Schedule(job.steps)) if flags.emit_schedule else program.text())


def _to_vta(flags: Namespace) -> None:
    from irc.api.compiler import schedule_of
    from irc.api.vta import to_c
    from irc.backends.c.names import checked_prefix
    from irc.schedule.schedule import Schedule

    name = None if flags.name is None else checked_prefix(flags.name)
    schedule, job = schedule_of(flags.schedule), job_starter(flags)("vta-sim")
    with watched(flags, job):
        text = to_c(job, schedule, name)
    write_file(flags.output, str(Schedule(job.steps)) if flags.emit_schedule else text)


def _to_nki(flags: Namespace) -> None:
    from irc.api.compiler import schedule_of
    from irc.api.nki import lower
    from irc.backends.nki.emitter import checked_name
    from irc.schedule.schedule import Schedule
    from irc.tools.arrays import to_npz

    name = None if flags.name is None else checked_name(flags.name)
    schedule, job = schedule_of(flags.schedule), job_starter(flags)("nki-sim")
    with watched(flags, job):
        program = lower(job, schedule, name)
    output: Path = flags.output
    if flags.emit_schedule or not program.weights:
        write_file(output, str(Schedule(job.steps)) if flags.emit_schedule else program.text)
    elif is_standard_output(output) or (output.exists() and not output.is_file()):
        write_file(output, program.text)
        print("warning: the kernel's weights are saved only with -o NAME.py", file=sys.stderr)
    else:
        weights = output.with_name(f"{output.stem}.weights.npz")
        write_files({output: program.text, weights: to_npz(program.weights)})


def _to_cpu(flags: Namespace) -> None:
    from irc.api.compiler import schedule_of
    from irc.api.cpu import lower, machine_of
    from irc.api.libraries import Destination
    from irc.backends.cpu.processors import processor
    from irc.schedule.schedule import Schedule

    target, schedule = processor(flags.cpu, flags.target_triple), schedule_of(flags.schedule)
    hat: dict[str, object] | None = {} if flags.hat else None
    library = Destination.of(flags.output, flags.name, target, hat) if flags.to_library else None
    job = job_starter(flags)("cpu")
    with watched(flags, job):
        program = lower(job, target, schedule, flags.threads)
    if library:
        write_files(library.files(job, program))
    elif flags.emit_schedule:
        write_file(flags.output, str(Schedule(job.steps)))
    elif flags.to_asm:
        write_file(flags.output, machine_of(target).assembly(program.llvm))
    else:
        write_file(flags.output, machine_of(target).labelled(program.llvm))


def _check_flags(parser: ArgumentParser, flags: Namespace) -> None:
    for_device = flags.to_cuda or flags.to_vta or flags.to_nki
    if not any((flags.to_llvm, flags.to_asm, flags.to_library, for_device, flags.emit_schedule)):
        forms = "--to-llvm --to-asm --to-library --to-cuda --to-vta --to-nki --emit-schedule"
        parser.error(f"one of the arguments {forms} is required")
    for name, option in TARGET_OPTIONS.items():
        form = _FORM_FOR[option.targets[0]]
        if getattr(flags, name) and not getattr(flags, form):
            parser.error(f"{flag_for(name)} goes with {flag_for(form)}")
    if flags.to_nki and (flags.cpu or flags.target_triple):
        parser.error("--mcpu and --target-triple describe a CPU; --to-nki takes --trainium")
    if flags.to_vta and (flags.cpu or flags.target_triple):
        parser.error("--mcpu and --target-triple are for LLVM; a C compiler builds --to-vta's file")
    if flags.to_cuda and (flags.cpu or flags.target_triple):
        parser.error("--mcpu and --target-triple describe a CPU; --to-cuda takes --gpu")
    if flags.to_library and flags.emit_schedule:
        parser.error("--emit-schedule takes the place of the output, so it excludes --to-library")
    if flags.to_library and flags.output.suffix not in (".so", ".o"):
        parser.error("--to-library needs -o NAME.so or -o NAME.o")
    if flags.hat and not (flags.to_library and flags.output.suffix == ".so"):
        parser.error("--hat goes with --to-library -o NAME.so")
    if flags.name is not None and not (flags.to_library or for_device):
        parser.error("--name goes with --to-library, --to-cuda, --to-vta or --to-nki")
