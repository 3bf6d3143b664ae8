"""Results as tables and as a plot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from io import BytesIO
from statistics import geometric_mean

from rich import box
from rich.table import Table

from bench.fusion import FUSED, UNFUSED, Fusion
from bench.measure import OURS, Result
from bench.startup import Startup
from bench.tuning import DEFAULT, TUNED, Tuning
from irc.api.timing import format_seconds

_PEER_STYLES = {
    "ONNX Runtime": ("#0072B2", "o"),
    "OpenVINO": ("#E69F00", "s"),
    "ncnn": ("#CC79A7", "D"),
    "NumPy": ("#009E73", "^"),
}


def race_table(suite: str, results: Sequence[Result]) -> Table:
    peers = [peer for peer in _PEER_STYLES if any(peer in result.seconds for result in results)]
    extra = ["difference"] * any(result.difference is not None for result in results)
    table = _table(suite, OURS, "GFLOP/s", *peers, *extra, "ratio")
    for result in results:
        ours = result.seconds[OURS]
        rate = f"{result.flops / ours / 1e9:.1f}" if result.flops else ""
        times = {peer: format_seconds(seconds) for peer, seconds in result.seconds.items()}
        times[result.best_peer] = f"[bold]{times[result.best_peer]}"
        others = [times.get(peer, "") for peer in peers] + [
            f"{result.difference:.0e}" for _ in extra
        ]
        table.add_row(result.name, times[OURS], rate, *others, _ratio(result.ratio))
    if len(results) > 1:
        table.add_section()
        table.add_row("geometric mean", *[""] * (len(table.columns) - 2), _ratio(_mean(results)))
    return table


def compile_table(startups: Mapping[str, Startup]) -> Table:
    table = _table("a new process", "cold compile", "peak memory", "from the cache")
    for name, startup in startups.items():
        cold, cached = map(format_seconds, (startup.cold_seconds, startup.cached_seconds))
        table.add_row(name, cold, f"{startup.cold_bytes / 1e6:.0f} MB", cached)
    return table


def fusion_table(fusions: Mapping[str, Fusion]) -> Table:
    table = _table("fusion", UNFUSED, FUSED, "ratio", f"workspace, {UNFUSED}", FUSED)
    for name, fusion in fusions.items():
        times = [fusion.seconds[form] for form in (UNFUSED, FUSED)]
        sizes = (f"{fusion.workspace_bytes[form] / 1e6:.1f} MB" for form in (UNFUSED, FUSED))
        table.add_row(name, *map(format_seconds, times), _ratio(times[0] / times[1]), *sizes)
    return table


def tuning_table(tunings: Mapping[str, Tuning]) -> Table:
    table = _table("tuning", "trials", DEFAULT, TUNED, "ratio")
    table.add_column("changes")
    ratios = {name: each.seconds[DEFAULT] / each.seconds[TUNED] for name, each in tunings.items()}
    for name, tuning in tunings.items():
        times = (format_seconds(tuning.seconds[form]) for form in (DEFAULT, TUNED))
        table.add_row(name, str(tuning.trials), *times, _ratio(ratios[name]), tuning.changes)
    if len(ratios) > 1:
        table.add_section()
        table.add_row("geometric mean", "", "", "", _ratio(geometric_mean(ratios.values())))
    return table


def plot(suites: Mapping[str, Sequence[Result]], title: str) -> bytes:
    """A PNG with a bar for each ratio to the fastest peer, and a mark for each peer."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import FuncFormatter, NullLocator

    heights = [len(results) + 0.4 for results in suites.values()]
    figure = Figure(
        figsize=(8.5, 1.5 + 0.26 * sum(heights) + 0.4 * len(suites)), layout="constrained"
    )
    panels = figure.subplots(len(suites), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    ratios, marks = [1.0], {}
    for panel, (suite, results) in zip(panels, suites.items(), strict=True):
        names = [result.name for result in results]
        panel.barh(names, [result.ratio - 1 for result in results], 0.6, left=1, color="#c8c8c8")
        for peer, (color, marker) in _PEER_STYLES.items():
            points = {
                r.name: r.seconds[peer] / r.seconds[OURS] for r in results if peer in r.seconds
            }
            if points:
                marks[peer] = panel.scatter(
                    list(points.values()), list(points), 22, color, marker=marker
                )
                ratios += points.values()
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set_title(f"{suite}: geometric mean {_mean(results):.2f}", loc="left", fontsize=10)
        panel.set_ylim(len(results) - 0.3, -0.7)
        panel.set_axisbelow(True)
        panel.grid(axis="x", color="#e8e8e8")
    last = panels[-1]
    last.set_xscale("log", base=2)
    last.set_xlim(min(0.5, min(ratios) / 1.15), max(2, max(ratios) * 1.15))
    last.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.3g}"))
    last.xaxis.set_minor_locator(NullLocator())
    last.set_xlabel("a peer's time / irc's time (over 1, irc is faster); bars end at the best peer")
    figure.suptitle(title)
    figure.legend(marks.values(), marks, loc="outside lower center", ncols=4, frameon=False)
    image = BytesIO()
    figure.savefig(image, format="png", dpi=130)
    return image.getvalue()


def _table(first: str, *numbers: str) -> Table:
    table = Table(box=box.SIMPLE, padding=(0, 0, 0, 1), pad_edge=False)
    table.add_column(first, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _mean(results: Sequence[Result]) -> float:
    return geometric_mean(result.ratio for result in results)


def _ratio(ratio: float) -> str:
    return f"[{'green' if ratio >= 1 else 'yellow'}]{ratio:.2f}"
