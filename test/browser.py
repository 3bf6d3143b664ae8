"""Opens the tools' pages in Chromium."""

import json
import os
import re
import subprocess
from html import unescape

HOSTILE = '</script><img src=x onerror="document.title=1"><b>%{x}&amp;'

_WATCH = """<script>const faults = []; addEventListener("error", (e) => faults.push(e.message));
addEventListener("unhandledrejection", (e) => faults.push(`${e.reason}`))</script>"""
_PROBE = """<script>addEventListener("load", () => setTimeout(async () => {
  const all = (query) => [...document.querySelectorAll(query)];
  const texts = (query) => all(query).map((each) => each.textContent);
  const pause = () => new Promise((resume) => setTimeout(resume, 200));
  const seen = await (async () => { BODY })().catch((fault) => faults.push(`${fault}`));
  const loaded = document.images.length + performance.getEntriesByType("resource").length;
  document.body.textContent = JSON.stringify({seen, faults, loaded});
}, 500))</script>"""


def browse(chromium, page, script):
    """What `script`, the body of an async function, returns. It has `all`, `texts` and `pause`.

    The page must raise no error, and load nothing.
    """
    probed = page.with_suffix(".probed.html")
    watched = page.read_text().replace("<title>", f"{_WATCH}<title>", 1)
    probed.write_text(watched + _PROBE.replace("BODY", script))
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --virtual-time-budget=5000 --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = [chromium, *flags.split(), f"--user-data-dir={page.parent}/profile", probed.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    answer = json.loads(unescape(re.search(r'<body>(\{"seen.*\})</body>', dom, re.S)[1]))
    assert not answer["faults"] and not answer["loaded"], answer
    return answer["seen"]
