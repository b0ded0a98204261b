"""The text that CmdStan writes, and the CODA files of BUGS and JAGS."""

import gzip
import math
import re
from pathlib import Path

import numpy as np

from workbench.core import Array, InputError, counted

STAN = re.compile(r'"?# ?stan_version_major|(#.*\n)*(lp|lp_approx|log_p)__,(?!.*chain)')
CODA_INDEX = re.compile(r"(\s*[A-Za-z]\S*[ \t]+\d+[ \t]+\d+[ \t]*(\n|\Z))+\s*")
CODA_CHAIN = re.compile(r"\s*\d+[ \t]+[-+]?[\d.]+([eE][-+]?\d+)?[ \t]*\n")


def text_of(path: Path, encoding: str, characters: int = -1) -> str:
    """Empty if the file is not such text, for the reader of tables to say why."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding=encoding) as file:
            return str(file.read(characters)).removeprefix("\ufeff")
    except (OSError, EOFError, UnicodeError, LookupError):
        return ""


def stan_chains(path: Path, text: str) -> tuple[list[dict[str, Array]], str]:
    """The columns of one chain, or of several where files were joined end to end; and a note."""
    settings = dict(re.findall(r'^"?#\s*(\w+)\s*=\s*(\w+)', text, re.MULTILINE))
    if settings.get("method") in ("optimize", "diagnose", "log_prob"):
        raise InputError(f"{path} holds the output of Stan's {settings['method']}, not draws.")
    header, chains, warm_up = "", list[list[tuple[int, str]]](), 0
    # A spreadsheet that saves the file again may add quotes and pad rows with its own delimiter.
    for row, line in enumerate(text.replace('"', "").split("\n"), 1):
        line = line.rstrip(",;\t ")
        if line.startswith("# Adaptation terminated") and chains:
            warm_up = len(chains[-1])
        elif line and not line.startswith("#"):
            header = header or line
            if line == header:
                chains.append([])
            else:
                chains[-1].append((row, line))
    delimiter = next((mark for mark in ";\t" if mark in header), ",")
    names = [name.strip() for name in re.split(rf"{delimiter}(?![^\[]*\])", header)]
    saved = settings.get("save_warmup") in ("1", "true") and "accept_stat__" in names
    if saved and not warm_up and settings.get("algorithm") != "fixed_param":
        length = settings.get("num_warmup", settings.get("warmup", 0))
        warm_up = math.ceil(int(length) / int(settings.get("thin", 1)))
    skipped, note = warm_up, f"Left out: {counted(warm_up, 'warm-up draw')} of each chain."
    if "log_g__" in names and "lp__" in names:
        skipped, note = 1, "ADVI's first row is its mean, not a draw, and was left out."
    if not chains or any(len(rows) <= skipped for rows in chains):
        raise InputError(f"{path} ends before its first draw. Did the run finish?")
    tables = (_numbers(path, rows[skipped:], len(names), delimiter) for rows in chains)
    return [dict(zip(names, table.T, strict=True)) for table in tables], note if skipped else ""


def coda_partners(path: Path) -> list[Path]:
    """The index beside a chain's file, or the chains' files beside an index."""
    usual = [
        (r"(.*)index(\.\w+)", r"{}chain\d*{}"),
        (r"(.*)index(\.\w+)", r"{}\d+{}"),
        (r"(.*?)(?:chain\d*|\d+)(\.\w+)", "{}index{}"),
        (r"(.*)\.ind()", r"{}\d*\.out{}"),
        (r"(.*?)\d*\.out()", r"{}\d*\.ind{}"),
    ]
    wanted = [
        partner.format(*map(re.escape, parts.groups()))
        for own, partner in usual
        if (parts := re.fullmatch(own, path.name, re.IGNORECASE))
    ]
    return sorted(
        other
        for other in (path.parent.iterdir() if wanted else ())
        if any(re.fullmatch(name, other.name, re.IGNORECASE) for name in wanted)
    )


def coda_chain(index: Path, path: Path, encoding: str) -> dict[str, Array]:
    """The index gives each variable's first and last line in the chain's file."""
    if not CODA_INDEX.fullmatch(listing := text_of(index, encoding)):
        raise InputError(f"{index}: each line of a CODA index must hold a name and two numbers.")
    lines = enumerate(text_of(path, encoding).split("\n"), 1)
    values = _numbers(path, [(row, line) for row, line in lines if line.strip()], 2, None)[:, 1]
    columns = {}
    for name, first, last in re.findall(r"(\S+)\s+(\d+)\s+(\d+)", listing):
        if not 1 <= int(first) <= int(last) <= len(values):
            raise InputError(
                f"{index} puts {name} on lines {first} to {last}, but {path} has "
                f"{counted(len(values), 'line')}. Are they from the same run?"
            )
        columns[name] = values[int(first) - 1 : int(last)]
    return columns


def _numbers(path: Path, rows: list[tuple[int, str]], width: int, delimiter: str | None) -> Array:
    table = np.empty((len(rows), width))
    for at, (row, line) in enumerate(rows):
        try:
            table[at] = np.array(line.split(delimiter), float).reshape(width)
        except ValueError:
            raise InputError(
                f'{path}, row {row}: "{line[:80]}" is not {counted(width, "number")}. If the '
                "run was cut short there, remove the row."
            ) from None
    return table
