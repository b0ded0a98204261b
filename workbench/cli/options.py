"""Options that several commands share."""

import inspect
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
    "bind": _texts("The column for an argument of a PyMC model.", "ARGUMENT=COLUMN"),
    "sequence": _text("A column that tells separate sequences apart.", "COLUMN"),
    "where": _texts("Keep only these rows.", "COLUMN=VALUE"),
    "weights": _text("A column that says how many times each row was seen.", "COLUMN"),
    "successes": _text("A column of success counts; goes with --trials.", "COLUMN"),
    "trials": _text("A column of trial counts.", "COLUMN"),
    "exposure": _text("For counts, a column of the time or size that each covers.", "COLUMN"),
    "event": _text("For times, a column with 1 if the event was seen, 0 if censored.", "COLUMN"),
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

_PRIOR = 'A preset, the prior\'s keys, or its law, as in "Beta(20,20)".'

Model = Annotated[
    str, Option(help="A name from `workbench list`, or FILE.py:NAME.", metavar="FAMILY")
]
Counts = Annotated[
    list[str] | None,
    Option(
        help="Counts in place of a file. Repeat as GROUP:LABEL=N,... for groups.",
        metavar="LABEL=N,...",
    ),
]
Priors = Annotated[list[str] | None, Option(help=_PRIOR, metavar="PRESET|KEY=VALUE,...")]
Prior = Annotated[str | None, Option(help=_PRIOR, metavar="PRESET|KEY=VALUE,...")]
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
