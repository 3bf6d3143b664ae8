"""What `irc-map` does once its flags are read."""

from __future__ import annotations

import json
import sys
from argparse import Namespace

from irc.api.modules import Source, parse_verified
from irc.backends.engines.trace import trace
from irc.errors import Diagnostic
from irc.files import STANDARD_STREAM, make_folders, write_files
from irc.mapping.importing import import_program
from irc.mapping.page import page
from irc.mapping.problem import problem_of
from irc.mapping.reading.hardware import read_hardware
from irc.mapping.reading.mappings import read_mapping
from irc.mapping.reading.tables import read_costs
from irc.mapping.replay import check
from irc.mapping.report import report_of, summary
from irc.mapping.study import Options, study
from irc.mapping.timeline import timeline_of
from irc.mapping.workload import Precision
from irc.tools.command import read_input
from irc.tools.comparison import describe_check
from irc.tools.models import source_of


def run_mapping(flags: Namespace) -> None:
    machine = read_hardware(flags.hardware, _warn)
    program = import_program(_source(flags), flags.entry, Precision(*flags.bits))
    workload = program.workload
    directives = flags.mapping and read_mapping(flags.mapping, workload, machine, _warn)
    given = read_costs(flags.tile_costs, workload, machine) if flags.tile_costs else {}
    problem = problem_of(workload, machine, directives, given, _warn)

    search = flags.allocation, flags.objective, flags.evaluations, flags.seed
    found = study(problem, Options(*search, flags.lag, fused=not flags.layer_by_layer))
    report, best = report_of(found, flags.input.name), found.chosen.best
    lines = [summary(report)]
    if flags.check:
        report["check"], results = check(program, best, flags.seed)
        lines.append(describe_check(report["check"], results))

    files = {
        "report.json": json.dumps(report, indent=1) + "\n",
        "schedule.json": trace(timeline_of(best), f"{report['workload']} on {machine.name}"),
        "schedule.html": page(found, report),
    }
    make_folders([flags.out])
    write_files({flags.out / name: text for name, text in files.items()})
    encoding = sys.stdout.encoding or "utf-8"
    print("\n".join(lines).encode(encoding, "replace").decode(encoding))


def _source(flags: Namespace) -> Source:
    source = source_of(flags, sketch=True)
    return parse_verified(*read_input(flags.input)) if flags.input == STANDARD_STREAM else source


def _warn(warning: Diagnostic) -> None:
    print(warning, file=sys.stderr)
