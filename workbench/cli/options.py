"""Options that several commands share."""

from . import arguments as read
from .declaring import REQUIRED, TEXTS, Option, setting

DATA_OPTIONS = {
    "column": Option(
        "The column to read, unless there is only one. Repeat it for several.", "NAME", TEXTS
    ),
    "exclude": Option("A column to leave out, where all are read.", "NAME", TEXTS),
    "x": Option("For a curve, the column that y depends on.", "NAME"),
    "y": Option("For a curve, the column to predict.", "NAME"),
    "bind": Option(
        "The column for an argument of a PyMC model.", "ARGUMENT=COLUMN", TEXTS, read.bind
    ),
    "sequence": Option("A column that tells separate sequences apart.", "COLUMN"),
    "where": Option("Keep only these rows.", "COLUMN=VALUE", TEXTS, read.where),
    "weights": Option("A column that says how many times each row was seen.", "COLUMN"),
    "successes": Option("A column of success counts; goes with --trials.", "COLUMN"),
    "trials": Option("A column of trial counts.", "COLUMN"),
    "exposure": Option("For counts, a column of the time or size that each covers.", "COLUMN"),
    "event": Option("For times, a column with 1 if the event was seen, 0 if censored.", "COLUMN"),
    "success": Option("The label that counts as a success, seen or not.", "LABEL"),
    "categories": Option(
        "Every category, in order, seen or not.", "A,B,...", parse=read.comma_separated
    ),
    "missing": Option("A cell value that means missing.", "TEXT", TEXTS),
    "case": Option("Whether Yes and yes are one label or two.", "fold|keep"),
    "summaries": Option("Whether rows such as a total are left out or counted.", "drop|keep"),
    "delimiter": Option("The character between cells, or tab, or space.", "CHAR"),
    "decimal": Option("The decimal mark.", ".|,"),
    "encoding": Option("The file's encoding, if it is not UTF-8.", "NAME"),
    "header": Option("Whether the first row holds names.", kind=bool, flag="--header/--no-header"),
    "sheet": Option("The sheet of a workbook.", "NAME"),
}

MODEL = Option("A name from `workbench list`, or FILE.py:NAME.", "FAMILY", default=REQUIRED)
COUNTS = Option(
    "Counts in place of a file. Repeat as GROUP:LABEL=N,... for groups.",
    "LABEL=N,...",
    TEXTS,
    read.counts,
)
PRIOR = Option(
    'A preset, the prior\'s keys, or its law, as in "Beta(20,20)".',
    "PRESET|KEY=VALUE,...",
    parse=read.prior,
)
FIX = Option("Hold a parameter at a known value.", "PARAMETER=VALUE", TEXTS, read.fix)
OPTIONS = Option("An option of the model.", "KEY=VALUE", TEXTS, read.options, flag="--option")
ALPHA = setting("The chance that a right sampler fails its check.", 0.002)
LEVEL = setting("Of the intervals.", 0.95)
SEED = setting("The same seed gives the same numbers.", 1)
JSON = setting("Print JSON.", False, "--json")
OUT = Option("The folder to write to.", "DIR")
OVERWRITE = setting("Replace what the workbench wrote there before.", False)
