"""Runs every case on every target, and writes the page. `make support` runs this."""

import os

from irc.files import write_file
from support.outcomes import FAMILIES, TARGETS, outcomes
from support.page import PAGE, keys_of, page_of

os.environ["IRC_CACHE_MB"] = "0"
cells = {}
for cases in FAMILIES.values():
    for case, *found in zip(cases, *(outcomes(cases, target) for target in TARGETS), strict=True):
        cells |= dict.fromkeys(keys_of(case), tuple(found))
write_file(PAGE, page_of(cells))
