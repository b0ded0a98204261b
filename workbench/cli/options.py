"""Options that several commands share, and the parsing of their small languages."""

import inspect
import tomllib
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option
from typer.core import TyperCommand

import workbench


def _text(help: str, metavar: str, *names: str) -> Any:
    return Annotated[str | None, Option(*names, help=help, metavar=metavar)]


def _texts(help: str, metavar: str) -> Any:
    return Annotated[list[str] | None, Option(help=help, metavar=metavar)]


DATA_OPTIONS = {
    "column": _texts(
        "The column to read, unless there is only one. Repeat it for several.", "NAME"
    ),
    "exclude": _texts("A column to leave out, where all are read.", "NAME"),
    "x": _text("For a curve, the column that y depends on.", "NAME", "--x"),
    "y": _text("For a curve, the column to predict.", "NAME", "--y"),
    "sequence": _text("A column that tells separate sequences apart.", "COLUMN"),
    "where": _texts("Keep only these rows.", "COLUMN=VALUE"),
    "weights": _text("A column that says how many times each row was seen.", "COLUMN"),
    "successes": _text("A column of success counts; goes with --trials.", "COLUMN"),
    "trials": _text("A column of trial counts.", "COLUMN"),
    "success": _text("The label that counts as a success, seen or not.", "LABEL"),
    "categories": _text("Every category, in order, seen or not.", "A,B,..."),
    "missing": _texts("A cell value that means missing.", "TEXT"),
    "case": _text("Whether Yes and yes are one label or two.", "fold|keep"),
    "summaries": _text("Whether rows such as a total are left out or counted.", "drop|keep"),
    "delimiter": _text("The character between cells, or tab, or space.", "CHAR"),
    "decimal": _text("The decimal mark.", ".|,"),
    "encoding": _text("The file's encoding, if it is not UTF-8.", "NAME"),
    "header": Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row holds names.")
    ],
    "sheet": _text("The sheet of a workbook.", "NAME"),
}

Model = Annotated[
    str, Option(help="A name from `workbench list`, or FILE.py:CLASS.", metavar="FAMILY")
]
Counts = Annotated[
    list[str] | None,
    Option(
        help="Counts in place of a file. Repeat as GROUP:LABEL=N,... for groups.",
        metavar="LABEL=N,...",
    ),
]
Priors = Annotated[
    list[str] | None, Option(help="A preset, or the prior's keys.", metavar="PRESET|KEY=VALUE,...")
]
Prior = Annotated[
    str | None, Option(help="A preset, or the prior's keys.", metavar="PRESET|KEY=VALUE,...")
]
Fix = Annotated[
    list[str] | None, Option(help="Hold a parameter at a known value.", metavar="PARAMETER=VALUE")
]
Options = Annotated[list[str] | None, Option(help="An option of the model.", metavar="KEY=VALUE")]
Compare = Annotated[
    str | None,
    Option(help="What groups are ranked by; by default the mean or rate.", metavar="PARAMETER"),
]
LowerIsBetter = Annotated[
    bool, Option("--lower-is-better", help="The best group is the lowest, not the highest.")
]
Alpha = Annotated[float, Option(help="The chance that a right sampler fails its check.")]
Level = Annotated[float, Option(help="Of the intervals.")]
Seed = Annotated[int, Option(help="The same seed gives the same numbers.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Out = Annotated[str | None, Option(help="The folder to write to.", metavar="DIR")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace what the workbench wrote there before.")
]


class EachOptionOnce(TyperCommand):
    """Refuses a repeat of an option that takes one value, where Typer would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            # A plain flag says the same thing twice; --header/--no-header may not.
            plain_flag = getattr(option, "is_flag", False) and not option.secondary_opts
            if times > 1 and not (option.multiple or plain_flag):
                names = "/".join(option.opts + option.secondary_opts)
                raise workbench.InputError(
                    f"{names} is given {times} times, but takes one value. Give it once."
                )
        return super().parse_args(ctx, args)


def with_data_options[F: Callable[..., Any]](command: F) -> F:
    """Show Typer the data options in place of the command's `**reading`."""
    signature = inspect.signature(command)
    own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in DATA_OPTIONS.items()
    ]
    command.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
    command.__annotations__ |= DATA_OPTIONS
    return command


def data_arguments(reading: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in reading.items() if value is not None}
    if "where" in given:
        given["where"] = pairs(given["where"], "--where")
    if "categories" in given:
        given["categories"] = comma_separated(given["categories"])
    return given


def comma_separated(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    items, depth, quoted = [""], 0, False
    for character in text:
        quoted ^= character == '"'
        depth += 0 if quoted else (character in "[{") - (character in "]}")
        if character == "," and not depth and not quoted:
            items.append("")
        else:
            items[-1] += character
    return [item.strip().replace('"', "") for item in items]


def pairs(
    items: list[str] | None, option: str, split: Callable[[str, str], Any] = str.partition
) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in items or []:
        key, equals, value = (part.strip() for part in split(item, "="))
        if not (key and equals and value):
            raise workbench.InputError(
                f'{option} takes NAME=VALUE, and "{item}" is not of that form.'
            )
        if key in found:
            raise workbench.InputError(f'{option} names "{key}" twice.')
        found[key] = value
    return found


def toml_value(text: str) -> Any:
    """A number, list or table as TOML reads it; anything else is text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def settings(items: list[str] | None, option: str) -> dict[str, Any]:
    return {key: toml_value(value) for key, value in pairs(items, option).items()}


def parse_prior(text: str) -> str | dict[str, Any]:
    """A vector is written `alpha=[1,2,3]` or `alpha=1,2,3`."""
    if "=" not in text:
        return text
    keys: list[list[str]] = []
    for item in comma_separated(text):
        if "=" in item or not keys:
            keys.append([item])
        else:
            keys[-1].append(item)
    lists = [
        first.replace("=", "=[", 1) + f",{','.join(rest)}]" if rest else first
        for first, *rest in keys
    ]
    return settings(lists, "--prior")


def parse_counts(items: list[str] | None) -> dict[str, Any] | None:
    if not items:
        return None
    groups: dict[str, dict[str, str]] = {}
    for item in items:
        first, *rest = comma_separated(item)
        # Labels such as 10:30 hold a colon too, but then all of them do.
        has_group = ":" in first.partition("=")[0] and not (
            rest and all(":" in cell for cell in rest)
        )
        group, _, first = first.partition(":") if has_group else ("", "", first)
        if group in groups or (len(items) > 1 and not group):
            raise workbench.InputError("Give each --counts its own group, as in A:yes=120,no=2280.")
        groups[group] = pairs([first, *rest], "--counts", str.rpartition)
    return groups.get("", groups)
