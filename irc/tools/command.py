"""What the commands share: common flags, their input, and how they end."""

from __future__ import annotations

import errno
import os
import signal
import sys
import traceback
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from irc import __version__
from irc.api.choices import TARGET_OPTIONS, TARGETS, Options
from irc.collector import collecting_rarely, skip_last_collection
from irc.errors import Error
from irc.files import STANDARD_STREAM, read_file
from irc.limits import MAX_THREADS
from irc.tools.models import add_dimension_flag, source_of
from irc.tools.watching import print_remark

if TYPE_CHECKING:
    from irc.api.job import Job
    from irc.api.modules import Source

USER_ERROR = 1
INTERNAL_ERROR = 70
"""`EX_SOFTWARE`, so that a script can tell a fault in irc from a fault in its input."""

_BROKEN_PIPE = 128 + 13
_INTERRUPTED = 128 + signal.SIGINT
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_ONLY_WITH = {
    **{name: option.targets for name, option in TARGET_OPTIONS.items()},
    "dump": ("vta-sim",),
    "trace": ("vta-sim", "nki-sim"),
}
_READ = ("input", "inputs", "schedule", "tuning", *TARGET_OPTIONS)
"""The flags that may name a file to read."""
_SWITCHES = {
    "--emit-schedule": "print every step that is applied, in place of the usual output",
    "--remarks": "print what each pass did or declined to standard error",
    "--check-each": "run the program after every pass, and name the first that changes its result",
}


def input_parser(name: str, description: str, *, needs_input: bool = True) -> ArgumentParser:
    """With the flags that name a program."""
    parser = ArgumentParser(name, description=description, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.add_argument(
        "input",
        metavar="IN",
        type=Path,
        nargs=None if needs_input else "?",
        default=STANDARD_STREAM,
        help="a file of IR, an .onnx model, or - for standard input",
    )
    add_dimension_flag(parser)
    return parser


def new_parser(name: str, description: str, *, needs_input: bool = True) -> ArgumentParser:
    """With the flags of a command that runs a pipeline."""
    parser = input_parser(name, description, needs_input=needs_input)
    add_numerics_flag(parser)
    parser.add_argument(
        "--schedule", metavar="FILE", type=Path, help="a .sched file of steps to apply first"
    )
    for flag, help in _SWITCHES.items():
        parser.add_argument(flag, action="store_true", help=help)
    return parser


def add_numerics_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--numerics",
        choices=("fast", "strict"),
        default="fast",
        help="strict keeps every rounding as it is written (default: fast)",
    )


def add_tuning_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--tuning", metavar="FILE", type=Path, help="a database from irc-tune, to take choices from"
    )


def check_target_flags(
    parser: ArgumentParser, flags: Namespace, offered: Collection[str] = TARGETS
) -> None:
    for name, targets in _ONLY_WITH.items():
        if getattr(flags, name, None) and flags.target not in targets:
            fitting = " or ".join(target for target in targets if target in offered)
            parser.error(f"{flag_for(name)} goes with --target {fitting}")


def flag_for(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def add_output_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        dest="output",
        metavar="OUT",
        type=Path,
        default=STANDARD_STREAM,
        help="the file to write (default: standard output)",
    )


def add_entry_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--entry",
        metavar="NAME",
        help="the function to compile (default: main, or the only public one)",
    )


def add_compile_flags(parser: ArgumentParser) -> None:
    add_entry_flag(parser)
    parser.add_argument(
        "--threads",
        metavar="N",
        type=integer_in(1, MAX_THREADS),
        help="the CPU's threads to use (default: as many as can run at once)",
    )
    for name, (_, choices, help) in TARGET_OPTIONS.items():
        if choices is None:
            parser.add_argument(flag_for(name), metavar="FILE", type=Path, help=help)
        else:
            parser.add_argument(flag_for(name), choices=choices, help=help)


def integer_in(lowest: int, highest: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not lowest <= int(text) <= highest:
            raise ArgumentTypeError(f"must be from {lowest} to {highest}, got {text}")
        return int(text)

    return integer


def read_input(path: Path) -> tuple[str, str]:
    """The text, and the name that errors call it by."""
    from irc.syntax.source import decode

    name = "<stdin>" if path == STANDARD_STREAM else str(path)
    return decode(read_file(path), name), name


def spare_inputs(flags: Namespace, outputs: Iterable[Path], *, but: str | None = None) -> None:
    """Raises if writing one of `outputs` would replace a file that a flag gives to be read."""
    given = (getattr(flags, name, None) for name in _READ if name != but)
    sources = [path for path in given if isinstance(path, Path) and path != STANDARD_STREAM]
    for output, source in product(outputs, sources):
        with suppress(OSError):
            if source.is_file() and output.samefile(source):
                raise Error(f"will not replace '{output}', which is an input")


def options_of(flags: Namespace, target: str) -> Options:
    """Of a command that has `add_compile_flags`."""
    if flags.threads is not None and target != "cpu":
        print(f"warning: --threads is for the CPU, and {target} ignores it", file=sys.stderr)
    return Options.of(target, flags.threads, flags.numerics, vars(flags))


def job_starter(flags: Namespace) -> Callable[[str], Job]:
    """Starts jobs for the input, given a target. Standard input is read once."""
    path, remarks = flags.input, print_remark if flags.remarks else None

    @cache
    def source() -> Source:
        from irc.api.modules import parse_verified

        given = source_of(flags)
        return parse_verified(*read_input(path)) if path == STANDARD_STREAM else given

    def start(target: str) -> Job:
        from irc.api.compiler import database_of
        from irc.api.job import job_of

        if target == "reference":  # It takes no options, and a pipe cannot be read again.
            return job_of(source(), Options(target, numerics=flags.numerics), flags.entry, remarks)
        job = job_of(source(), options_of(flags, target), flags.entry, remarks)
        return replace(job, tuning=database_of(flags.tuning))

    return start


def run_command(parser: ArgumentParser, command: Callable[[Namespace], None]) -> int:
    """Runs `command` on the process's flags, and gives the exit status."""
    skip_last_collection()
    try:
        with collecting_rarely():  # From the start, since imports make many objects too.
            command(parser.parse_args())
        sys.stdout.flush()
    except Error as error:
        print(error, file=sys.stderr)
        return USER_ERROR
    except MemoryError:
        print("error: not enough memory", file=sys.stderr)
        return USER_ERROR
    except BrokenPipeError:
        _drop_output()
        return _BROKEN_PIPE
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as fault:
        if isinstance(fault, OSError) and fault.errno in _NO_ROOM:
            _drop_output()
            name = fault.filename or STANDARD_STREAM
            print(f"error: cannot write '{name}': {fault.strerror}", file=sys.stderr)
            return USER_ERROR
        traceback.print_exc()
        print(f"{parser.prog}: internal error: this is a bug in irc", file=sys.stderr)
        return INTERNAL_ERROR
    return 0


@contextmanager
def ending_at_ctrl_c() -> Iterator[None]:
    """For native code that leaves nothing to tidy up. Python's handler would wait for its end."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _drop_output() -> None:
    """Python flushes once more on its way out, and would complain then."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
