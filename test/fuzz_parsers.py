"""Feeds irc's parsers with texts that coverage guides, and keeps those that break a check.

    python test/fuzz_parsers.py [ir] [pipeline] [schedule] [--seconds N] [--folder DIR]

The checks are in parser_checks.py. The folder keeps each parser's corpus, so a run goes on from the
last, and in `faults` one text and its traceback for each line that failed. All times are CPU time,
so a run may be slowed or stopped.
"""

import argparse
import gc
import os
import re
import resource
import signal
import sys
import traceback
from multiprocessing import Process
from pathlib import Path
from random import Random
from time import process_time

PARSERS = ("ir", "pipeline", "schedule")
LONGEST_TEXT = 2000
HANG_SECONDS = 10
REPORT_SECONDS = 30
MEMORY_BYTES = 6 << 30

TOKEN = re.compile(rb"[%@#!^$]?[A-Za-z_][\w.-]*|%?[0-9]+|\s+|.", re.S)
EDGES = [str(n).encode() for n in (*range(-1, 10), 17, 4097, 2**31, 2**63 - 1, -(2**63), 10**30)]


class Hang(BaseException):
    pass


class Mutator:
    """Edits whole tokens and lines, since few texts with a random byte get past the lexer."""

    def __init__(self, samples, mutate_bytes):
        self.mutate_bytes = mutate_bytes
        self.lines = sorted({line for text in samples for line in text.splitlines(keepends=True)})
        self.tokens = {}
        for token in sorted({token for text in samples for token in TOKEN.findall(text)}):
            self.tokens.setdefault(self.kind_of(token), []).append(token)
        self.tokens[b"0"] = EDGES

    @staticmethod
    def kind_of(token):
        return b"a" if token[:1].isalpha() else b"0" if token.isdigit() else token[:1]

    def __call__(self, data, longest, seed):
        random = Random(seed)
        if not data or random.random() < 0.15:
            return self.mutate_bytes(data, longest)
        by_lines = random.random() < 0.2
        parts = data.splitlines(keepends=True) if by_lines else TOKEN.findall(data)
        at = random.choice([n for n, part in enumerate(parts) if part.strip()] or [0])
        kind, end = self.kind_of(parts[at]), at + random.choice([1, 1, 2, 3, 5])
        own = parts if by_lines else [part for part in parts if self.kind_of(part) == kind]
        others = self.lines if by_lines else self.tokens.get(kind, own)
        match random.randrange(8):
            case 0:
                del parts[at:end]
            case 1:
                parts[at:end] *= random.choice([2, 2, 2, 3, 70, 1100])
            case 2:
                parts.insert(at, random.choice(self.lines if by_lines else parts))
            case 3 | 4:
                parts[at] = random.choice(own)
            case _:
                parts[at] = random.choice(others)
        return b"".join(parts)[:longest]


def fuzz(parser, seconds, folder):
    import atheris
    from atheris.import_hook import HookManager

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    # `instrument_imports` also traces comparisons, which is slow and guides only edits of bytes.
    with HookManager({"irc"}, set(), enable_loader_override=True, trace_dataflow=False):
        from parser_checks import CHECKS, SAMPLES
    samples = [text.encode() for text in SAMPLES[parser]()]
    (corpus := folder / parser).mkdir(exist_ok=True)
    for number, sample in enumerate(samples):
        if len(sample) <= LONGEST_TEXT:
            (corpus / f"sample-{number}").write_bytes(sample)

    def hang(*_):
        raise Hang

    def check(data):
        nonlocal tried, next_report
        if (now := process_time()) > min(seconds, next_report):
            print(f"{parser}: {tried} texts in {now:.0f} s", flush=True)
            next_report += REPORT_SECONDS
        if now > seconds:
            Path(running.name).unlink()
            os._exit(0)
        tried += 1
        os.pwrite(running.fileno(), data, 0)
        running.truncate(len(data))
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
        signal.setitimer(signal.ITIMER_PROF, 6 * HANG_SECONDS)  # Ends a hang outside Python.
        try:
            CHECKS[parser](data)
        except (Exception, Hang) as fault:
            keep(data, fault, folder / "faults", parser)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    os.chdir(folder)
    tried, next_report = 0, REPORT_SECONDS
    running = Path("faults", f"{parser}-ended").open("wb")  # noqa: SIM115
    signal.signal(signal.SIGVTALRM, hang)
    flags = [f"-max_len={LONGEST_TEXT}", "-artifact_prefix=faults/", "-verbosity=0", "-reload=0"]
    flags += [f"-{limit}={10**6}" for limit in ("timeout", "report_slow_units")]  # On the clock.
    # `Fuzz` replaces `atheris.Mutate`, so it is looked up at each call.
    mutator = Mutator(samples, lambda data, longest: atheris.Mutate(data, longest))
    atheris.Setup([sys.argv[0], str(corpus), *flags], check, custom_mutator=mutator)
    gc.freeze()
    gc.set_threshold(50_000)
    atheris.Fuzz()


def keep(data, fault, folder, parser):
    """Keeps the shortest text for each line that raises, and each message without its names."""
    last = traceback.extract_tb(fault.__traceback__)[-1]
    words = re.findall(r"(?<= )[a-z]+(?= )", str(fault).rpartition("error:")[2].split("\n")[0])
    name = "-".join([parser, type(fault).__name__, Path(last.filename).stem, str(last.lineno)])
    path = folder / "-".join([name, *words[:4]])
    if not path.exists() or len(data) < path.stat().st_size:
        path.write_bytes(data)
        told = "".join(traceback.format_exception(fault, limit=-12))
        path.with_suffix(".txt").write_text(told, errors="backslashreplace")


def main():
    arguments = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    arguments.add_argument("parsers", nargs="*", metavar="|".join(PARSERS), default=PARSERS)
    arguments.add_argument("--seconds", type=int, default=60, help="for each parser (default: 60)")
    arguments.add_argument("--folder", type=Path, default=Path("build/fuzz"))
    flags = arguments.parse_args()
    if unknown := set(flags.parsers) - set(PARSERS):
        arguments.error(f"there is no parser {unknown.pop()!r}")
    (faults := flags.folder / "faults").mkdir(parents=True, exist_ok=True)

    def saved():
        return sorted(path for parser in flags.parsers for path in faults.glob(f"{parser}-*"))

    for path in saved():
        path.unlink()
    statuses = []
    for parser in flags.parsers:
        # libFuzzer ends the process that it runs in.
        child = Process(target=fuzz, args=(parser, flags.seconds, flags.folder.resolve()))
        child.start()
        child.join()
        statuses.append(child.exitcode)
        if child.exitcode:
            print(f"the fuzzer of {parser} ended with status {child.exitcode}", file=sys.stderr)
    found = [path for path in saved() if path.suffix != ".txt"]
    print(f"{len(found)} faults", *found, sep="\n")
    return int(bool(found) or any(statuses))


if __name__ == "__main__":
    sys.exit(main())
