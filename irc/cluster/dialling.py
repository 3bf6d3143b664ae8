"""Connecting to a Dask scheduler, or saying soon why not."""

from __future__ import annotations

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from irc.errors import Error
from irc.extras import require_extra
from irc.files import read_file

_CONNECTING_SECONDS = 4
_CLOSING_SECONDS = 2


@dataclass(frozen=True)
class Tls:
    """What is left out comes from Dask's own configuration."""

    ca_file: Path | None = None
    cert: Path | None = None
    key: Path | None = None

    @property
    def settings(self) -> Mapping[str, Path]:
        """By their names in Dask's `Security`."""
        pairs = {"ca_file": self.ca_file, "client_cert": self.cert, "client_key": self.key}
        return {f"tls_{name}": path for name, path in pairs.items() if path}


@asynccontextmanager
async def connected(address: str, tls: Tls) -> AsyncIterator[Any]:
    """Gives a `Client`. The time limit is ours, since Dask's leaves out the handshake."""
    client = None
    try:
        try:
            client = _client_of(address, tls)
            async with asyncio.timeout(_CONNECTING_SECONDS):
                await client
        except (OSError, ValueError, TypeError, RuntimeError) as fault:
            silence = f"no scheduler answered in {_CONNECTING_SECONDS} s"
            reason = silence if isinstance(fault, TimeoutError) else reason_of(fault)
            raise Error(f"cannot reach the cluster at '{address}': {reason}") from None
        yield client
    finally:
        if client is not None:
            with suppress(OSError):
                await client.close(_CLOSING_SECONDS)
            client.status = "closed"  # Or its finaliser would try again.


def reason_of(fault: BaseException) -> str:
    """Dask wraps the system's error in its own."""
    first = fault
    while cause := fault.__cause__:
        fault = cause
    if isinstance(fault, ssl.SSLError):
        return f"TLS failed: {fault}"
    if isinstance(fault, ConnectionResetError) or "convert to SSL" in str(fault):
        return "the connection broke; do both ends use TLS, with the same authority, or neither?"
    return str(fault) or str(first) or type(first).__name__


def _client_of(address: str, tls: Tls) -> Any:
    require_extra("cluster", "a cluster", "distributed")
    from distributed import Client, Security

    # Dask would log, with tracebacks, what an `Error` is about to say in a line.
    for name in ("distributed", "distributed.client", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    for path in tls.settings.values():
        read_file(path)  # OpenSSL's errors do not name the file.
    security = Security(**{name: str(path) for name, path in tls.settings.items()})
    if "://" not in address:
        address = f"{'tls' if security.require_encryption else 'tcp'}://{address}"
    if address.startswith("tls://") and not (security.tls_ca_file and security.tls_client_cert):
        raise Error("TLS needs --tls-ca-file and --tls-cert, or Dask's settings for them")
    return Client(address, security=security, asynchronous=True, set_as_default=False)
