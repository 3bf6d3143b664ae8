"""The custom syntax of each op. One entry serves both the parser and the printer."""

from irc.syntax.forms import (
    accel,
    affine,
    functions,
    gpu,
    linalg,
    own,
    scalars,
    scf,
    shaped,
    tm_tensor,
    vta,
)
from irc.syntax.forms.template import Template

FORMS: dict[str, Template] = {
    name: Template(text)
    for family in (functions, scalars, shaped, linalg, affine, scf, tm_tensor, own, gpu, accel, vta)
    for name, text in family.TEMPLATES.items()
}
