"""How a text file's lines split into cells."""

import csv
import re
from collections.abc import Iterable
from itertools import dropwhile, groupby
from statistics import mode
from typing import Any

from workbench.core import InputError
from workbench.data.selection import Selection

from .header import holds_names, is_headed, is_text
from .sheet import Sheet, is_number

_ONE_COLUMN = "\x1f"
_WIDE_GAP = "  "
"""Between aligned columns whose cells hold single spaces."""
_ONE_NUMBER = re.compile(
    r"NA|[-+−]?(\d+([.,]\d+)?|\d{1,3}([ .]\d{3})+(,\d+)?|\d{1,3}([ ,]\d{3})+(\.\d+)?)"
    r"(e[-+]?\d+|\s?[%€])?",
    re.IGNORECASE,
)


def records(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    if delimiter == " ":  # R's write.table puts a backslash before a quote within quotes
        lines = (line.strip().replace("\t", " ").replace('\\"', '""') + "\n" for line in lines)
    elif delimiter == _WIDE_GAP:
        lines = (re.sub(r"\s{2,}", "\t", line.strip()) + "\n" for line in lines)
    return csv.reader(
        lines, delimiter=delimiter.replace(_WIDE_GAP, "\t"), skipinitialspace=True, strict=strict
    )


def find_delimiter(name: str, lines: list[str], selection: Selection) -> str:
    """The one that splits the longest run of rows alike, unless they are single values."""
    if declared := re.fullmatch(r"sep=(.)\s*", lines[0]):
        return declared[1]
    lines = [line for line in lines if line.strip() and not line.startswith("# ")]
    by_r = lines and re.match(r'"[^"]*" [^\s,;|]', lines[-1])  # write.table's row names
    marks = " " if by_r else (*"\t;,| ", _WIDE_GAP)
    splits = {mark: list(filter(any, records(lines, mark))) for mark in marks}
    mark = max(splits, key=lambda mark: _longest_run(list(map(len, splits[mark]))))
    rows, lines = splits[mark], [line.strip() for line in lines]
    numbers = list(dropwhile(lambda line: not _ONE_NUMBER.fullmatch(line), lines))
    single, titled = numbers and all(map(_ONE_NUMBER.fullmatch, numbers)), numbers != lines
    if not _longest_run(list(map(len, rows))):
        # A comma in some row of labels is reported, not taken for part of a label.
        return _ONE_COLUMN if single and (titled or selection.decimal) else ","
    width = mode(len(row) for row in rows if len(row) > 1)
    at = list(map(len, rows)).index(width)
    # The names given, a header or quotes prove the layout.
    if holds_names([lines[at]], selection):
        return _ONE_COLUMN
    if is_headed(rows[at:], selection) or lines[-1][0] == '"' or (selection.header and not at):
        return mark
    # Failing those, a comma or a space may be part of a number, and a space part of a label.
    if single and len(numbers) >= len(lines) - at:
        if selection.decimal or (titled and mark == ","):
            return _ONE_COLUMN
    elif mark.isspace() and all(map(is_number, rows[-1])):
        return mark
    elif at and holds_names(rows[at - 1], selection):
        return _ONE_COLUMN if len(rows[at - 1]) == 1 else mark  # or a header over row names
    elif mark != " " or at or is_text(rows[-1]):
        return "," if mark == " " else mark
    one, many = "--decimal" if single else "--delimiter ,", mark.replace(" ", "space")
    raise InputError(
        f'{name}: "{lines[at]}" could be one value or {width} columns. Give {one} for one value, '
        f"or --delimiter {many} for columns, with --header if these are their names."
    )


def _longest_run(widths: list[int]) -> int:
    """Of rows split alike; none, unless most rows or the last two are split."""
    mostly = 2 * widths.count(1) <= len(widths) or min(widths[-2:], default=1) > 1
    return mostly * max((len(list(run)) for n, run in groupby(widths) if n > 1), default=0)


def line_up_header(sheet: Sheet, quoted: list[bool], selection: Selection) -> None:
    """Give a header of one cell too few or too many the table's width."""
    width = mode([len(row) for row in reversed(sheet.preview) if any(row)] or [0])
    body = [row for row in sheet.preview if len(row) == width and any(row)]
    if not body or not (at := sheet.preview.index(body[0])):
        return
    above, headed = sheet.preview[at - 1], is_headed(body, selection)
    by_r = quoted[at - 1] and quoted[at] and (not headed or body[0][0] == "1" or width > 2)
    short = len(above) == width - 1 and any(above) and is_text(above) and not headed
    long = len(above) == width + 1 and not headed
    if long and (not above[-1] or re.fullmatch("#|.*:", above[0])):
        del above[0 if above[-1] else -1]
    elif short and not any(row[-1] for row in body):
        above.append("")
    elif len(above) == width - 1 and by_r:
        above.insert(0, "")
    elif short and sheet.delimiter != "," and len({row[0] for row in body}) == len(body):
        above.insert(0, "")
        sheet.notes = (f"Row {at} is one name short, so the first column was read as row names.",)
