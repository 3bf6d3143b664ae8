"""The syntax of `scf`."""

from __future__ import annotations

from typing import Any

from xdsl.ir import Region

from irc.dialects.elements import INDEX
from irc.dialects.upstream.attributes import dense_array
from irc.dialects.upstream.scf import FORALL_BOUNDS
from irc.syntax.forms.directives import Mixed, carried_text, listed, read_arrow, read_carried
from irc.syntax.forms.template import Piece, directive
from irc.syntax.reader import Argument, Draft, read_value
from irc.syntax.tokens import Cursor
from irc.syntax.writer import Writer

_BOUNDS = {"lower": "=", "upper": "to", "step": "step"}
"""Each group of operands, with the word before it."""


@directive("branches")
class Branches(Piece):
    """`{ ... } else { ... }`. The argument is the terminator."""

    def read(self, op: Draft, text: Cursor) -> None:
        op.reader.region(op, text, (), self.name)
        if text.accept("else"):
            op.reader.region(op, text, (), self.name)
        else:
            op.regions.append(Region())

    def write(self, out: Writer, op: Any) -> str:
        return " else ".join([out.region(r, terminator=self.name) for r in op.regions if r.blocks])


@directive("scf_for")
class For(Piece):
    def read(self, op: Draft, text: Cursor) -> None:
        name = read_value(text)
        for group, word in _BOUNDS.items():
            text.expect(word)
            op.operands[group] = [read_value(text)]
        arguments = read_carried(op, text, "iter_args")
        type = op.reader.type(text) if text.accept(":") else INDEX
        op.types |= {group: [type] for group in _BOUNDS}
        op.reader.region(op, text, [Argument(name, type), *arguments], "scf.yield")

    def write(self, out: Writer, op: Any) -> str:
        bounds = " ".join(f"{word} {out.uses(op.group(group))}" for group, word in _BOUNDS.items())
        variable = op.regions[0].block.args[0]
        with out.scope():
            text = f"{out.define(variable)} {bounds}{carried_text(out, op, 'iter_args')}"
            text += f" : {out.attribute(variable.type)}" * (variable.type != INDEX)
            return f"{text} {out.region(op.regions[0], terminator='scf.yield')}"


@directive("scf_parallel")
class Parallel(Piece):
    def read(self, op: Draft, text: Cursor) -> None:
        variables = [Argument(name, INDEX) for name in text.list_in("(", read_value)]
        for group, word in _BOUNDS.items():
            text.expect(word)
            op.operands[group] = text.list_in("(", read_value)
        op.operands["initial"] = text.list_in("(", read_value) if text.accept("init") else []
        op.types["initial"] = op.types["result"] = read_arrow(op, text)
        op.reader.region(op, text, variables, "scf.reduce")

    def write(self, out: Writer, op: Any) -> str:
        text = " ".join(f"{word} ({out.uses(op.group(group))})" for group, word in _BOUNDS.items())
        if op.results:
            text += (
                f" init ({out.uses(op.group('initial'))}) -> {out.result_types(op.result_types)}"
            )
        with out.scope():
            variables = listed(map(out.define, op.regions[0].block.args))
            return f"({variables}) {text} {out.region(op.regions[0])}"


@directive("reductions")
class Reductions(Piece):
    """A region for each operand."""

    def read(self, op: Draft, text: Cursor) -> None:
        if op.operands.get("values"):
            text.several(lambda text: op.reader.region(op, text, ()))

    def write(self, out: Writer, op: Any) -> str:
        return listed([out.region(region, labelled=True) for region in op.regions])


@directive("scf_forall")
class Forall(Piece):
    SHOWS = tuple(FORALL_BOUNDS.values())

    def read(self, op: Draft, text: Cursor) -> None:
        variables = [Argument(name, INDEX) for name in text.list_in("(", read_value)]
        op.properties[FORALL_BOUNDS["lower"]] = dense_array([0] * len(variables))
        op.properties[FORALL_BOUNDS["step"]] = dense_array([1] * len(variables))
        for group, word in ({"upper": "in"} if text.at("in") else _BOUNDS).items():
            text.expect(word)
            Mixed(FORALL_BOUNDS[group], group).read(op, text.enter("("))
        arguments = read_carried(op, text, "shared_outs")
        op.reader.region(op, text, variables + arguments, "scf.forall.in_parallel")

    def write(self, out: Writer, op: Any) -> str:
        lower, step = op.integers(FORALL_BOUNDS["lower"]), op.integers(FORALL_BOUNDS["step"])
        words = {"upper": "in"} if {*lower} <= {0} and {*step} <= {1} else _BOUNDS
        bounds = " ".join(
            f"{words[g]} ({Mixed(FORALL_BOUNDS[g], g).write(out, op)})" for g in words
        )
        with out.scope():
            variables = listed(map(out.define, op.regions[0].block.args[: len(step)]))
            text = f"({variables}) {bounds}{carried_text(out, op, 'shared_outs')}"
            return f"{text} {out.region(op.regions[0])}"


TEMPLATES = {
    "scf.for": " {flag unsignedCmp unsigned} {scf_for} {attributes}",
    "scf.if": " $condition {arrow} {branches scf.yield} {attributes}{infer condition i1}",
    "scf.execute_region": " {arrow} {flag no_inline} {body} {attributes}",
    "scf.yield": " {attributes} <?$values : {types values}?>",
    "scf.parallel": " {scf_parallel} {attributes}",
    "scf.reduce": "<?($values : {types values})?> {reductions} {attributes}",
    "scf.reduce.return": " $values {attributes} : {type values}",
    "scf.forall": " {scf_forall} {attributes}",
    "scf.forall.in_parallel": " {region} {attributes}",
}
