"""The base of irc's own ops."""

from __future__ import annotations

from abc import ABCMeta

from xdsl.irdl import IRDLOperation


class _Nominal(ABCMeta):
    """No op is registered as a virtual subclass, and looking for one makes `isinstance` slow."""

    __instancecheck__ = type.__instancecheck__
    __subclasscheck__ = type.__subclasscheck__


class Op(IRDLOperation, metaclass=_Nominal):
    """An ordinary xDSL op, whose class is quick to test."""
