"""`report.html`."""

from __future__ import annotations

from html import escape

from irc.tuning.records import Result


def report_html(result: Result) -> str:
    return f"<!doctype html><pre>{escape(result.findings[-1].best.outcome.schedule)}</pre>"
