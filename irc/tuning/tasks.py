"""Making a task of a program: its text, its arguments, and the reference's results."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from irc.api.arguments import outputs_of, random_arguments
from irc.api.choices import Options
from irc.api.compiler import build
from irc.api.digests import digest_of
from irc.api.job import Job, job_of
from irc.api.modules import to_text
from irc.arrays import Array
from irc.errors import Error
from irc.tuning.records import Outcome, Task


def task_of(name: str, job: Job, options: Options, arguments: Sequence[Array] | None) -> Task:
    """Without `arguments`, they are drawn at random."""
    signature = job.signature
    if arguments is None:
        if any(None in argument.shape for argument in signature.arguments):
            raise Error("this function has run-time sizes; give the ones to tune for by --inputs")
        arguments = random_arguments(signature.arguments, 0)
    text, reference = to_text(job.module), job_of(job.module, replace(options, target="reference"))
    expected = outputs_of(build(reference), signature, arguments)
    contents = [sha256(text.encode(errors="surrogatepass")).digest()]
    contents += [sha256(array.tobytes()).digest() for array in arguments]
    key = digest_of(contents, [array.shape for array in arguments], options)
    return Task(name, key, text, options, arguments, expected)


def code_key(outcome: Outcome) -> str:
    """Two trials of a task that took the same steps have the same code."""
    return digest_of(outcome.schedule)[:16]
