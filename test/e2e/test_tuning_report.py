"""irc-tune's page, in a browser."""

from dataclasses import replace

from browser import HOSTILE

from irc.tuning.records import Finding, Outcome, Result, Trial
from irc.tuning.report import report_html


def trial(number, tile, order, outcome):
    outcome = outcome if isinstance(outcome, Outcome) else Outcome("ok", outcome, "", HOSTILE)
    return Trial(number, {}, {"tile": tile, HOSTILE: order} if number else {}, outcome)


TRIALS = [
    trial(0, None, None, 4e-3),
    trial(1, 16, "i j", 5e-3),
    trial(2, 4, HOSTILE, Outcome("crashed", message=HOSTILE)),
    trial(3, 4, "i j", 3e-3),
    trial(4, 8, HOSTILE, 2e-3),
    trial(5, 8, "i j", Outcome("illegal")),
    trial(6, 16, HOSTILE, 2.5e-3),
]
FINDING = Finding(
    HOSTILE, 3, 6, TRIALS, {0: 4e-3, 4: 2.2e-3, 6: 2e-3}, TRIALS[6], {"tile": 0.25, HOSTILE: 0.75}
)
UNTUNED = Finding("net", 1, 1, TRIALS[:1], {0: 4e-3}, TRIALS[0], {})

SEARCH = """
  const chart = document.getElementById("trials-0"), menu = document.querySelector("select");
  const dots = "#trials-0 .subplot.xy .trace:has(.point)";
  const colouring = () => ({
    key: texts("#trials-0 .colorbar text"),
    fills: [...all(dots)[0].querySelectorAll(".point")].map((dot) => dot.style.fill),
  });
  const first = colouring();
  menu.selectedIndex = 1;
  menu.dispatchEvent(new Event("change"));
  await pause();
  Plotly.Fx.hover(chart, [{curveNumber: 4, pointNumber: 0}], "xy2");
  return {
    title: document.title, first, second: colouring(), menu: texts("option"),
    hover: texts(".hovertext .line"), legend: texts(".legendtext"), axis: texts(".ytitle"),
    states: texts(".y2tick"), crosses: all(".subplot.xy2 .point").length,
    lines: all(".scatterlayer .js-line").length,
    heights: chart.data.slice(1, 4).map((trace) => trace.y),
    finalists: texts("#finalists-0 td:first-child"), chosen: texts("#finalists-0 .chosen"),
    importances: texts("#importances-0 td"), schedule: texts("pre"), words: document.body.innerText,
  };
"""
NETWORK = """return {
  overview: all("#overview tr").map((row) => [...row.cells].map((cell) => cell.textContent)),
  linked: all("#overview a").map((link) => texts(`${link.hash} h2`)[0]),
  dots: all("section").map((view) => view.querySelectorAll(".scatterlayer .point").length),
  menus: all("section").map((view) => view.querySelectorAll("select").length),
  axes: texts(".ytitle"), words: document.body.innerText,
}"""


def opened(browse, tmp_path, result, script):
    (tmp_path / "report.html").write_text(report_html(result))
    return browse(tmp_path / "report.html", script)


def pattern(fills):
    return [fills.index(fill) for fill in fills]


def test_a_search_is_drawn_and_recoloured_and_names_stay_text(browse, tmp_path):
    seen = opened(browse, tmp_path, Result(HOSTILE, HOSTILE, False, [FINDING]), SEARCH)
    assert seen["title"] == f"Tuning {HOSTILE}" and seen["schedule"] == [HOSTILE]
    assert seen["menu"] == [HOSTILE, "tile"]
    assert seen["first"]["key"] == [f"{HOSTILE[:39]}…", "i j"]
    assert pattern(seen["first"]["fills"]) == [0, 1, 1, 3, 3]
    assert seen["second"]["key"] == ["4", "8", "16"]
    assert pattern(seen["second"]["fills"]) == [0, 1, 2, 3, 1]

    assert seen["legend"] == ["default", "best so far", "chosen"] and seen["lines"] == 2
    assert seen["heights"] == [[4, 4], [4, 4, 3, 2, 2, 2], [2.5]] and seen["axis"] == ["time (ms)"]
    assert (seen["states"], seen["crosses"]) == (["crashed", "illegal"], 2)
    assert seen["hover"] == ["trial 2: crashed", "tile = 4", f"{HOSTILE} = {HOSTILE}", HOSTILE]

    assert seen["finalists"] == ["6", "4", "0 (default)"]
    assert seen["chosen"] == ["6", "2.00 ms", "2.50 ms", "2.00", "16", HOSTILE]
    assert seen["importances"] == [HOSTILE, "75%", "", "tile", "25%", ""]
    assert f"Measured on {HOSTILE}." in seen["words"] and "modelled" not in seen["words"]


def test_a_network_has_an_overview_and_modelled_times_say_so(browse, tmp_path):
    findings = [FINDING, replace(FINDING, name="second", best=TRIALS[0]), UNTUNED]
    seen = opened(browse, tmp_path, Result("net", "the model of vta-sim", True, findings), NETWORK)
    heads, whole, first, _ = seen["overview"]
    assert "default, modelled" in heads and whole[0] == "net (the whole)"
    assert first == [HOSTILE, "3", "6", "7", "4.00 ms", "2.00 ms", "6.00 ms", "2.00"]
    assert seen["linked"] == ["net", HOSTILE, "second"]
    assert (seen["dots"], seen["menus"]) == ([2, 8, 8], [0, 1, 1])
    assert seen["axes"] == ["modelled time (ms)"] * 3 and "measured" not in seen["words"].lower()
    assert seen["words"].count("The default stays, at 4.00 ms (modelled)") == 2


def test_a_logarithmic_axis_spells_out_its_numbers(browse, tmp_path):
    finding = replace(UNTUNED, trials=[TRIALS[0], trial(1, 4, "i j", 0.09)])
    ticks = opened(browse, tmp_path, Result("p", "m", False, [finding]), 'return texts(".ytick")')
    numbers = [*map(float, ticks)]
    assert len(numbers) > 3 and numbers == sorted({*numbers})
