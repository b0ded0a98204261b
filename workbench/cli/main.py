"""The `workbench` command. Each subcommand is a thin call of the Python function of its name."""

import gc
import io
import sys

import typer

import workbench
from workbench.commands.outputs.typed import typed_as

from . import data_commands, study_commands
from .declaring import Command, EachOptionOnce
from .output import BAD_INPUT, FAILED, complain

app = typer.Typer(
    help="Maximum likelihood, exact Bayes and MCMC, side by side as the data grow.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

COMMANDS: dict[str, Command] = {
    "fit": data_commands.fit,
    "gof": data_commands.gof,
    "classify": data_commands.classify,
    "check": data_commands.check,
    "explore": data_commands.explore,
    "run": study_commands.run,
    "report": study_commands.report,
    "diagnose": study_commands.diagnose,
    "list": study_commands.list_available,
    "new": study_commands.new,
}
for name, command in COMMANDS.items():
    app.command(name, cls=EachOptionOnce)(command)


def main() -> None:
    # Imports make millions of objects that live to the end; collecting among them is wasted time.
    gc.set_threshold(300_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        with typed_as(sys.argv[1:]):
            app(prog_name="workbench")
    except SystemExit:
        raise  # before the clauses below load NumPy to name their errors
    except workbench.InputError as error:
        complain(error)
        sys.exit(BAD_INPUT)
    except (workbench.UnfinishedRun, OSError) as error:
        complain(error)
        sys.exit(FAILED)
    finally:
        gc.freeze()
