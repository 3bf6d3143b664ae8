"""`--cluster` and the TLS flags that go with it."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from irc.cluster.connection import Cluster

_TLS_FLAGS = {
    "--tls-ca-file": "the certificate of the cluster's authority",
    "--tls-cert": "this client's certificate",
    "--tls-key": "its private key, unless that is in the same file",
}


def add_cluster_flags(parser: ArgumentParser, help: str) -> None:
    group = parser.add_argument_group("a Dask cluster")
    group.add_argument("--cluster", metavar="ADDRESS", type=_address, help=help)
    for flag, meaning in _TLS_FLAGS.items():
        group.add_argument(flag, metavar="FILE", type=Path, help=f"{meaning}, in PEM")


def check_cluster_flags(parser: ArgumentParser, flags: Namespace) -> None:
    for flag in _TLS_FLAGS:
        is_given = getattr(flags, flag[2:].replace("-", "_"))
        if is_given and (not flags.cluster or flags.cluster.startswith("tcp://")):
            parser.error(f"{flag} goes with --cluster tls://HOST:PORT")


def connect(flags: Namespace) -> Cluster:
    from irc.cluster.connection import Cluster
    from irc.cluster.dialling import Tls

    return Cluster(flags.cluster, Tls(flags.tls_ca_file, flags.tls_cert, flags.tls_key))


def print_note(message: str) -> None:
    print(f"note: {message}", file=sys.stderr, flush=True)


def _address(text: str) -> str:
    """Dask would take a missing host for this one."""
    host, _, port = text.rpartition("://")[2].partition("/")[0].rpartition(":")
    if not (host and port.isascii() and port.isdecimal() and 0 < int(port) < 2**16):
        raise ArgumentTypeError(
            f"expected a scheduler's address like tcp://HOST:PORT, got {text!r}"
        )
    return text
