"""The custom syntax of each op. One entry serves both the parser and the printer."""

from irc.syntax.forms import (
    accel,
    affine,
    functions,
    gpu,
    linalg,
    nki,
    own,
    scalars,
    scf,
    shaped,
    tm_tensor,
    vta,
)
from irc.syntax.forms.template import Template

_UPSTREAM = (functions, scalars, shaped, linalg, affine, scf, tm_tensor)
FORMS: dict[str, Template] = {
    name: Template(text)
    for family in (*_UPSTREAM, own, gpu, accel, vta, nki)
    for name, text in family.TEMPLATES.items()
}
