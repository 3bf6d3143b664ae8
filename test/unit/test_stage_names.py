"""Remembering a function's stages changes no name that `fresh_stage` gives."""

from contextlib import nullcontext

import pytest
from random_convnets import ConvNetwork

import irc
from irc.dialects.affine import StageOp
from irc.dialects.building import Builder, erase
from irc.dialects.functions import entry_of
from irc.passes import cpu
from irc.transforms import editing
from irc.transforms.editing import fresh_stage, remembering_stages


@pytest.mark.parametrize("scope", [nullcontext, remembering_stages])
def test_a_name_is_free_while_no_stage_has_it(scope):
    function = entry_of(irc.parse('func.func @main() { irc_affine.stage "a" {} return }'))
    first, last = function.body.block.ops

    def add(name):
        return Builder.before(last).insert(StageOp(fresh_stage(name, last))).stage.data

    with scope(function):
        assert [*map(add, ["a", "a_1", "b", "b"])] == ["a_1", "a_1_1", "b", "b_1"]
        erase(first)
        assert [fresh_stage("c", last), *map(add, "ca")] == ["c", "c", "a"]


@pytest.mark.parametrize("seed", range(3))
def test_choosing_layouts_names_no_stage_behind_its_back(seed, monkeypatch):
    def checked(recorder, *machine, schedule=cpu.schedule_layouts):
        before = editing._stage_names(recorder.function)
        schedule(recorder, *machine)
        after = editing._stage_names(recorder.function)
        assert after - before and after <= editing._remembered.get()[recorder.function]

    monkeypatch.setattr(cpu, "schedule_layouts", checked)
    module = irc.parse(ConvNetwork(seed, channels=(16, 32), layers=(2, 3)).text)
    irc.run_pipeline(module, "irc-import,irc-fuse,irc-cpu-layouts{cpu=avx2}")
