from dataclasses import dataclass

import pytest
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

import irc
from irc.passes.manager import InternalError, run_passes, verify_after
from irc.passes.options import build_passes, summary_of, usage_of
from irc.passes.pipeline import Pipeline
from irc.passes.registry import PASSES


@dataclass(frozen=True)
class Plain(ModulePass):
    """Does nothing.

    And does it well.
    """

    name = "plain"

    def apply(self, ctx, op):
        pass


@dataclass(frozen=True)
class Tile(Plain):
    name = "tile"
    sizes: tuple[int, ...]
    max_depth: int | None = None
    peel: bool = False
    loop: str = ""

    def __post_init__(self):
        if min(self.sizes) < 1:
            raise ValueError("sizes must be positive")


@dataclass(frozen=True)
class Both(Pipeline):
    name = "both"

    def passes(self):
        return [Plain(), Tile((2,))]


@dataclass(frozen=True)
class DropsReturn(ModulePass):
    name = "drops-return"

    def apply(self, ctx, op):
        next(found for found in op.walk() if found.name == "func.return").detach()


REGISTRY = {kind.name: kind for kind in (Plain, Tile, Both)}


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("", []),
        ("builtin.module()", []),
        (" plain ,\n plain{} ", [Plain(), Plain()]),
        ("tile{sizes=1,2 max-depth=-3},plain", [Tile((1, 2), -3), Plain()]),
        ("tile{peel sizes={4, 8} loop='a b'}", [Tile((4, 8), None, True, "a b")]),
        ("tile{sizes=4 peel=false loop=i.0}", [Tile((4,), loop="i.0")]),
        ("builtin.module(func.func(plain,tile{sizes=1}),both)", [Plain(), Tile((1,)), Both()]),
        pytest.param("any(" * 3000 + "plain" + ")" * 3000, [Plain()], id="deep"),
    ],
)
def test_a_pipeline_builds_its_passes(text, passes):
    assert build_passes(text, REGISTRY) == passes


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("plain,tlie", 7, "unknown pass 'tlie'; did you mean 'tile'?"),
        ("tile{size=1}", 6, "'tile' has no option 'size'; did you mean 'sizes'?"),
        ("plain{x=1}", 7, "'plain' has no option 'x'"),
        ("tile", 1, "'tile' needs the option 'sizes'; write tile{sizes=INT,..."),
        ("tile{sizes}", 6, "option 'sizes' needs a value"),
        ("tile{sizes=1,2.5}", 14, "expected an integer, got '2.5'"),
        pytest.param(f"tile{{sizes={'9' * 5000}}}", 12, "too large", id="huge"),
        ("tile{sizes=1 max-depth=1,2}", 26, "takes one value"),
        ("tile{sizes=1 peel=yes}", 19, "expected true or false, got 'yes'"),
        ("tile{sizes=1 sizes=2}", 14, "given twice"),
        ("plain,tile{sizes=0}", 7, "sizes must be positive"),
        ("tile{sizes=1, peel=true}", 19, "spaces separate options"),
        ("tile{sizes=1", 13, "'}', got the end"),
        ("tile{sizes=}", 12, "expected a value, got '}'"),
        ("plain,", 7, "expected a name, got the end"),
        ("plain plain", 7, "expected ',', got 'p'"),
        ("plain;plain", 6, "got ';'"),
        ("func.fnuc(plain)", 1, "did you mean 'func.func'?"),
    ],
)
def test_a_mistake_is_pointed_at(text, column, message):
    with pytest.raises(irc.Error) as caught:
        build_passes(text, REGISTRY)
    assert str(caught.value).startswith(f"<pipeline>:1:{column}: error: ")
    assert message in str(caught.value)


def test_a_pass_describes_itself():
    assert usage_of(Tile) == "tile{sizes=INT,... [max-depth=INT] [peel=BOOL] [loop=NAME]}"
    assert (usage_of(Plain), summary_of(Plain)) == ("plain", "Does nothing.")


def test_every_registered_pass_can_be_described():
    for name, kind in PASSES.items():
        assert kind.name == name
        assert usage_of(kind).startswith(name) and summary_of(kind).endswith(".")


def test_only_vta_takes_a_config():
    with pytest.raises(irc.Error, match="config goes with the machine 'vta', not 'trn2'"):
        build_passes("irc-tensorize{machine=trn2 config=c.json}", PASSES)


def test_hooks_see_the_members_of_a_pipeline():
    seen = []
    run_passes(ModuleOp([]), [Both(), Plain()], [lambda member, *_: seen.append(member.name)])
    assert seen == ["plain", "tile", "plain"]


def test_a_pass_that_breaks_the_ir_is_blamed_and_the_user_is_not(monkeypatch):
    monkeypatch.setattr(DropsReturn, "__module__", "irc.passes.faulty")
    module = irc.parse("func.func @f() {\n %0 = arith.constant 1 : i32\n return\n}")
    with pytest.raises(InternalError, match="pass 'drops-return' produced invalid IR") as caught:
        run_passes(module, [Plain(), DropsReturn()], [verify_after])
    assert not isinstance(caught.value, irc.Error)
