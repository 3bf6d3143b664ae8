"""What irc-map makes of Stream's YAML, and how it refuses the rest."""

import pytest
from accelerators import EXAMPLES, copy_examples, edit, problem_for, program_of

import irc
from irc.mapping.reading.hardware import read_hardware
from irc.mapping.reading.tables import read_costs
from irc.mapping.routes import routes_of
from irc.mapping.scheduler import schedule

BUS = "  - {type: bus, cores: [0, 1, 2, 3], bandwidth: 64, unit_energy_cost: 4}"
CORE, ROWS = "cores/pixels.yaml", "    - OY, all"


@pytest.fixture(scope="module")
def chain():
    return program_of(EXAMPLES / "chain.mlir")


@pytest.fixture
def folder(tmp_path):
    return copy_examples(tmp_path)


def read(chain, folder, **more):
    return problem_for(chain, folder / "trio.yaml", folder / "rows.yaml", **more)


MISTAKES = [
    ("trio.yaml", "name: trio", "name: [trio", ":3:6: error: this is not valid YAML"),
    ("trio.yaml", "name: trio", "name: a\nname: b", ":3:1: error: the key 'name' is given twice"),
    ("trio.yaml", "name: trio", "name: \x7f", ":2:7: error: YAML forbids the character U+007F"),
    ("trio.yaml", "name: trio", "name:\xa0trio", ":2:6: error: this is a no-break space"),
    ("trio.yaml", "name: trio", "name: " + "[" * 600, "nested too deeply"),
    ("trio.yaml", "name: trio", "name: a\n---\nname: b", ":4:1: error: expected one YAML"),
    ("trio.yaml", "cores:\n", "cores: &a\n  <<: *a\n", "cores: this mapping is merged into itself"),
    ("trio.yaml", "offchip_core_id", "offchip_id", ":8:1: error: unknown key 'offchip_id'; did"),
    ("trio.yaml", "offchip_core_id: 3\n", "", "the key 'offchip_core_id' is missing"),
    ("trio.yaml", "id: 3", "id: 7", ":8:18: error: offchip_core_id: unknown core 7"),
    ("trio.yaml", "id: 3", "id: 1", "the off-chip core must keep all operands in one"),
    ("trio.yaml", "cores/dram", "cores/lost", ":7:6: error: cores.3: there is no file"),
    ("trio.yaml", "[0, 1, 2, 3]", "[0, 1, 9]", "core_connectivity[0].cores[2]: unknown core 9"),
    ("trio.yaml", "[0, 1, 2, 3]", "[0, 1, 3]", "no link joins the off-chip core 3 and core 2"),
    ("trio.yaml", "type: bus, ", "", "a link joins exactly two cores"),
    ("trio.yaml", "bandwidth: 64", "bandwidth: 0", ":10:49: error: core_connectivity[0].bandwidth"),
    ("trio.yaml", "bandwidth: 64", "bandwidth: .nan", "expected a number of bits per cycle"),
    ("trio.yaml", "bandwidth: 64", "bandwidth: 064", "may read 064 as octal"),
    ("trio.yaml", BUS, f"{BUS}\ncore_memory_sharing: ['0, 1']", "last memories differ"),
    (CORE, "size: 262144", "size: 32 KiB", "memories.weights.size: expected a whole number"),
    (CORE, "r_cost: 5", "r_cost: 5,5", "memories.weights.r_cost: expected a number"),
    (CORE, "r_cost: 5", "r_cost: 5\n    auto_cost_extraction: true", "does not run CACTI"),
    (CORE, "sizes: [32, 16]", "sizes: [32]", "operational_array.sizes: expected 2 sizes"),
    (CORE, "dimensions: [D1]", "dimensions: [D3]", "expected one of D1, D2, got 'D3'"),
    (CORE, "served_dimensions: [D1, D2]", "served_dimensions: [D1]", "must include D2"),
    (CORE, "type: read,", "type: write,", "a write port cannot read"),
    (CORE, '"I2, tl"', '"I1, tl"', "allocation[0]: expected one of I2, got 'I1'"),
    ("rows.yaml", "[0, 1, 2]", "[0, 5]", ":3:24: error: [0].core_allocation[1]: unknown core 5"),
    ("rows.yaml", "[0, 1, 2]", "[3]", "core 3 cannot compute"),
    ("rows.yaml", "[0, 1, 2]", "[]", "expected one core or more"),
    ("rows.yaml", "name: default", "name: head", "no entry names the layer 'widen'"),
    ("rows.yaml", "OY, all", "OW, all", ":5:7: error: [0].intra_core_tiling[0]: expected one of"),
    ("rows.yaml", "OY, all", "OY all", "expected a pair such as 'OY, all'"),
    ("rows.yaml", "OY, all", "OY, 0", "expected a whole number, 1 or more"),
    ("rows.yaml", "OY, all", "C, 2", "the summed axis C cannot be cut"),
    ("rows.yaml", ROWS, f"{ROWS}\n  temporal_ordering: [[K, 2]]", "this key is not supported"),
    ("rows.yaml", ROWS, f"{ROWS}\n  core_allocation_is_fixed: true", "3 fixed cores need"),
    ("rows.yaml", ROWS, f"{ROWS}\n- name: default", "there is already an entry for 'default'"),
    ("rows.yaml", "OY, all", "OY, all\n    - OX, all\n    - K, all", "over 65536 tiles"),
]


@pytest.mark.parametrize(("file", "old", "new", "message"), MISTAKES, ids=lambda text: text[:24])
def test_a_mistake_is_named(chain, folder, file, old, new, message):
    edit(folder / file, old, new)
    with pytest.raises(irc.Error) as caught:
        read(chain, folder)
    assert message in str(caught.value)
    assert "tiles" in message or str(caught.value).startswith(str(folder / file))


def test_a_tag_runs_no_code(folder):
    made = folder / "made"
    edit(folder / "trio.yaml", "name: trio", f"name: !!python/object/apply:os.mkdir ['{made}']")
    with pytest.raises(irc.Error, match=r"trio.yaml:2:7: error: name: the tag .* is not allowed"):
        read_hardware(folder / "trio.yaml", print)
    assert not made.exists()


def test_a_tile_that_fits_no_memory_names_the_memory(chain, folder):
    edit(folder / CORE, "size: 524288", "size: 8192")
    warnings = []
    assert read(chain, folder, warn=warnings.append).graph.parts[1].cores == (0,)
    assert "'widen' will not run on core 1" in str([*map(str, warnings)])
    edit(folder / "rows.yaml", "[0, 1, 2]", "[1]")
    with pytest.raises(irc.Error, match="a tile of 'widen' fits no memory") as caught:
        read(chain, folder)
    assert f"needs {(16 * 3 + 1) * 64 * 8} bits of core 1 activations" in str(caught.value)


def test_other_spellings_mean_the_same(chain, folder):
    before = schedule(read(chain, folder), (1, 1, 0, 2))
    edit(folder / CORE, "size: 524288", "size: 5.24288e5")
    edit(folder / CORE, "size: 262144", "<<: {size: 0x40000, r_cost: 99, area: 3}")
    edit(folder / "trio.yaml", "cores/pixels.yaml", "pixels.yaml")
    edit(folder / "trio.yaml", "cores/dram.yaml", ".\\cores\\dram.yaml")
    edit(folder / "rows.yaml", "OY, all", "[D, '64']")
    text = (folder / CORE).read_text()
    (folder / CORE).write_bytes(f"---\n{text}---\n".replace("\n", "\r\n").encode("utf-16"))
    after = schedule(read(chain, folder), (1, 1, 0, 2))
    assert (after.runs, after.energy) == (before.runs, before.energy)


def test_the_form_of_november_2024(folder):
    (folder / "old.yaml").write_text("""
name: old
cores: {0: ./cores/pixels.yaml, 1: ./cores/pixels.yaml, 2: ./cores/pixels.yaml}
offchip_core: ./old_dram.yaml
core_connectivity: ["0, 1, 2"]
bandwidth: 16
unit_energy_cost: 1
""")
    (folder / "old_dram.yaml").write_text("""
name: dram
operational_array: {dimensions: [D1], sizes: [0], unit_energy: 0, unit_area: 0}
memories:
  dram: {size: 1e9, r_bw: 64, w_bw: 32, min_r_granularity: 16, r_cost: 8, w_cost: 9, rw_port: 1,
         operands: [I1, I2, O], served_dimensions: [D1],
         ports: [{tl: rw_port_1}, {tl: rw_port_1}, {tl: rw_port_1, fl: rw_port_1}]}
""")
    machine = read_hardware(folder / "old.yaml", print)
    routes, homes, dram = routes_of(machine, [0, 1]), machine.homes, machine.offchip
    assert machine.computing == (0, 1, 2)
    assert routes[homes[0]["O"], homes[1]["I1"]].bandwidth == 16
    load, store = routes[dram, homes[0]["I1"]], routes[homes[1]["O"], dram]
    assert (load.bandwidth, store.bandwidth, load.channels) == (64, 32, store.channels)
    assert load.energy(16) == 8 / 4 + 14 / 8 + 1


def test_the_last_connection_counts_and_routes_take_the_fewest_hops(folder):
    links = "\n".join(f"  - {{cores: [{a}, {a + 1}], bandwidth: {8 << a}}}" for a in range(3))
    edit(folder / "trio.yaml", BUS, f"  - {{cores: [0, 1], bandwidth: 99}}\n{links}")
    warnings = []
    machine = read_hardware(folder / "trio.yaml", warnings.append)
    route = routes_of(machine, [0])[machine.offchip, machine.homes[0]["I1"]]
    assert [channel.name for channel in route.channels][:3] == ["link 3→2", "link 2→1", "link 1→0"]
    assert route.cycles(65) == 9
    assert [(each.severity, each.position.line) for each in warnings] == [("warning", 10)]


def test_cores_that_share_a_memory_move_nothing(chain, folder):
    edit(folder / "trio.yaml", BUS, f"{BUS}\ncore_memory_sharing: ['1, 2']")
    assert schedule(read(chain, folder), (1, 2, 1, 2)).traffic()["on_chip"] == 0


def test_an_entry_is_matched_by_name_then_operator_then_default(chain, folder):
    (folder / "rows.yaml").write_text("""
- {name: default, core_allocation: [0], intra_core_tiling: ["OY, 5"]}
- {name: Conv, core_allocation: [1, 2], inter_core_tiling: ["K, *"]}
- {name: tail, core_allocation: [2, 1], inter_core_tiling: ["K, 2"], intra_core_tiling: ["OX, 2"]}
- {name: haed}
""")
    warnings = []
    problem = read(chain, folder, warn=warnings.append)
    assert [part.cores for part in problem.graph.parts] == [(1, 2)] * 6 + [(2,), (1,)]
    assert [tiling.within for tiling in problem.tilings] == [{"OY": 5}] * 3 + [{"OX": 2}]
    assert [len(tile.box[2]) for tile in problem.graph.tiles[:5]] == [13, 13, 13, 13, 12]
    assert [each.message for each in warnings] == [
        "no layer is called 'haed'; did you mean 'head'?"
    ]


@pytest.mark.parametrize(
    ("key", "unrolling"),
    [
        ("", "OX 32, K 16"),
        ("spatial_mapping: {D1: ['OX, 4'], D2: ['K, 2']}", "OX 4, K 2"),
        ("spatial_mapping_hint: {D1: [OX], D2: [OX]}", "OX 32, OX 2"),
        ("memory_operand_links: {O: O, I: I2, W: I1}", "K 16, OX 16"),
    ],
)
def test_a_mapping_steers_the_array(chain, folder, key, unrolling):
    edit(folder / "rows.yaml", ROWS, f"{ROWS}\n  {key}")
    assert read(chain, folder).costs[0][1].unrolling == unrolling


def test_given_costs_replace_those_of_the_model(chain, folder):
    machine, table = read_hardware(folder / "trio.yaml", print), folder / "costs.yaml"
    table.write_text(
        "- {name: tail, core: 1, cycles: 7, energy_pj: 1}\n"
        "- {name: Conv, core: 1, cycles: 1000, energy_pj: 2}\n"
    )
    problem = read(chain, folder, given=read_costs(table, chain.workload, machine))
    found = schedule(problem, (1, 1, 1, 1))
    assert sum(run.end - run.start for run in found.runs) == 64 * 3007
    assert found.energies["tiles"] == 64 * 7
    edit(table, "tail", "tale")
    with pytest.raises(irc.Error, match=r"costs.yaml:1:10: .* no layer is called 'tale'"):
        read_costs(table, chain.workload, machine)
