"""`report.html`: what each search tried, and what it chose."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape

from irc.api.timing import format_seconds
from irc.pages import cell, chart, document, table
from irc.tuning.figures import colourings, trials_figure
from irc.tuning.records import Finding, Result

_STYLE = """
h3 { font-size: 1em; margin: 1.2em 0 .2em } td { white-space: nowrap } meter { width: 12em }
pre { background: #f5f5f5; padding: .8em; margin: 0; max-height: 32em; overflow: auto }
section + section, .scrolls + section { border-top: 2px solid #bbb; margin-top: 2em }
select { font: inherit; max-width: 100% }
"""
_MEASURED_AGAIN = "<p>The fastest trials and the default, measured again in turns.</p>"
_SCRIPT = """<script>
function recolour(menu) {
  const marker = JSON.parse(menu.value);
  Plotly.restyle(menu.dataset.chart, {marker: [marker]}, [0]);
}
</script>"""


def report_html(result: Result) -> str:
    *kernels, whole = result.findings
    origin = "All times are modelled, by" if result.is_modelled else "Measured on"
    parts = [_SCRIPT, f"<p>{origin} {escape(result.machine)}.</p>"]
    findings = [whole, *kernels]
    if kernels:
        parts.append(_overview(findings, result.is_modelled))
    parts += [_view(at, finding, result.is_modelled) for at, finding in enumerate(findings)]
    return document(f"Tuning {result.program}", "\n".join(parts), _STYLE)


def _overview(findings: Sequence[Finding], is_modelled: bool) -> str:
    def row(at: int, finding: Finding) -> str:
        default, best = finding.finals[0], finding.finals[finding.best.number]
        name = f'<a href="#view-{at}">{escape(finding.name)}</a>{" (the whole)" * (not at)}'
        counts = f"{finding.copies}", f"{finding.points:,}", f"{len(finding.trials):,}"
        saved = finding.copies * (default - best)
        times = (format_seconds(each) if each else "" for each in (default, best, saved))
        return _row([name, *counts, *times, f"{finding.speedup:.2f}"], not at)

    times = (f"{name}{', modelled' * is_modelled}" for name in ("default", "chosen", "saved"))
    heads = ["kernel", "copies", "points", "trials", *times, "speedup"]
    return f"""<h2>Overview</h2>
<p>Each distinct kernel was tuned alone, and then the whole program with their choices. The saving
is that of all copies.</p>
{table("overview", heads, (row(at, finding) for at, finding in enumerate(findings)))}"""


def _view(at: int, finding: Finding, is_modelled: bool) -> str:
    again = "" if is_modelled or len(finding.finals) == 1 else _MEASURED_AGAIN
    return f"""<section id="view-{at}"><h2>{escape(finding.name)}</h2>
<p>{_summary(finding, is_modelled)}</p>
{_menu(f"trials-{at}", finding)}
{chart(f"trials-{at}", trials_figure(finding, is_modelled))}
<h3>Finalists</h3>{again}
{_finalists(f"finalists-{at}", finding, is_modelled)}
<h3>Importance of the parameters</h3>
{_importances(f"importances-{at}", finding)}
<h3>Best schedule</h3>
<pre>{escape(finding.best.outcome.schedule)}</pre></section>"""


def _summary(finding: Finding, is_modelled: bool) -> str:
    states = Counter(trial.outcome.state for trial in finding.trials)
    others = "".join(f", {count:,} {state}" for state, count in states.items() if state != "ok")
    default, best = (format_seconds(finding.finals[n]) for n in (0, finding.best.number))
    modelled = " (modelled)" * is_modelled
    verdict = f"<b>The default stays</b>, at {default}{modelled}."
    if finding.best.number:
        verdict = f"<b>Trial {finding.best.number} is {finding.speedup:.2f} times as fast</b> as "
        verdict += f"the default: {best} against {default}{modelled}."
    counts = f"Points in the space: {finding.points:,}. Trials: {states['ok']:,} timed{others}."
    return f"{verdict} {counts}"


def _menu(chart_name: str, finding: Finding) -> str:
    options = "".join(
        f'<option value="{escape(json.dumps(marker))}">{escape(name)}</option>'
        for name, marker in colourings(finding).items()
    )
    # Without autocomplete="off", a reloaded page would show the last choice over the first colours.
    menu = f'<select data-chart="{chart_name}" onchange="recolour(this)" autocomplete="off">'
    return options and f"<label>Colour by {menu}{options}</select></label>"


def _finalists(name: str, finding: Finding, is_modelled: bool) -> str:
    trials = [finding.trials[n] for n in sorted(finding.finals, key=finding.finals.__getitem__)]
    parameters = dict.fromkeys(each for trial in trials for each in trial.values)
    rows = []
    for trial in trials:
        final = finding.finals[trial.number]
        times = [final] if is_modelled else [final, trial.outcome.seconds or 0]
        cells = [f"{trial.number}{' (default)' * (not trial.number)}", *map(format_seconds, times)]
        cells.append(f"{finding.finals[0] / final:.2f}")
        cells += [escape(str(trial.values.get(each, ""))) for each in parameters]
        rows.append(_row(cells, trial.number == finding.best.number))
    heads = ["modelled time"] if is_modelled else ["time", "in its trial"]
    return table(name, ["trial", *heads, "speedup", *parameters], rows)


def _importances(name: str, finding: Finding) -> str:
    if not finding.importances:
        return "<p>There are too few different trials to tell.</p>"
    rows = (
        _row([escape(parameter), f"{share:.0%}", f'<meter value="{share:.4f}"></meter>'])
        for parameter, share in sorted(finding.importances.items(), key=lambda pair: -pair[1])
    )
    return f"""<p>Each one's share of what tells the fastest trials from the rest, by PED-ANOVA.</p>
{table(name, ["parameter", "share", ""], rows)}"""


def _row(markups: Iterable[str], is_chosen: bool = False) -> str:
    return "".join(cell(markup, is_chosen) for markup in markups)
