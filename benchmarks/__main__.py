"""Prints Markdown tables. Name sections to run only those: `make bench ONLY="fit exact"`.

`headline` is the dozen rows that a user would choose by, and runs only when it is named.
"""

import sys
from compileall import compile_dir

from . import explore, jobs
from .headline import headline
from .plain import plain
from .studies import calls, discrete, exact, fit, scale, standard
from .timing import ROOT

HEADER = "Work", "Workbench", "Against", "That takes", "Ratio"
SECTIONS = {
    each.__name__: (HEADER, each) for each in (standard, discrete, fit, exact, scale, calls, plain)
}
SECTIONS |= {
    each.__name__: (jobs.HEADER, each) for each in (jobs.families, jobs.sampling, jobs.commands)
}
SECTIONS["explore"] = explore.HEADER, explore.explore

chosen = sys.argv[1:] or list(SECTIONS)
SECTIONS["headline"] = HEADER, headline

for folder in ("workbench", "models"):  # as installing does, for the peers' libraries too
    compile_dir(ROOT / folder, quiet=1)
last_header = None
for header, section in map(SECTIONS.__getitem__, chosen):
    if header != last_header:
        aligned = ["---" if name in ("Work", "Against") else "---:" for name in header]
        print(f"\n| {' | '.join(header)} |\n| {' | '.join(aligned)} |")
    last_header = header
    for row in section():
        print(f"| {' | '.join(row)} |", flush=True)
