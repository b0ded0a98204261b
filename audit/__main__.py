"""`python -m audit [SECTION ...]` prints each claim's worst cell, and fails if any cell misses."""

import argparse
import math
import sys
from itertools import groupby

from .cells import Cell, cells_of, sections


def row(cell: Cell, cells: int) -> str:
    def shown(value: float) -> str:
        return f"{100 * value:.3g}%" if cell.is_share else f"{value:.2g}"

    bound = (
        f"at least {shown(cell.at_least)}"
        if math.isfinite(cell.at_least)
        else f"at most {shown(cell.at_most)}"
    )
    error = f"{100 * cell.error:.1f}" if cell.is_share else f"{cell.error:.1g}"
    found = f"{shown(cell.value)} ± {error}{'' if cell.holds else ' MISSED'}"
    return f"| {cell.claim} | {bound} | {cells} | {found} | {cell.where} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m audit", description=__doc__)
    parser.add_argument("sections", nargs="*", choices=sections())
    parser.add_argument("--quick", action="store_true", help="the part that the tests run")
    parser.add_argument("--all", action="store_true", help="print every cell")
    asked, missed = parser.parse_args(), False
    print("| Claim | Bound | Cells | Worst | Where |\n| --- | --- | --- | --- | --- |")
    for section in asked.sections or sections():
        found = sorted(cells_of(section, asked.quick), key=lambda cell: cell.claim)
        for _, group in groupby(found, lambda cell: cell.claim):
            cells = sorted(group, key=lambda cell: (cell.holds, cell.margin))
            for cell in cells if asked.all else cells[:1]:
                print(row(cell, len(cells)), flush=True)
            missed |= not cells[0].holds
    sys.exit(missed)


if __name__ == "__main__":
    main()
