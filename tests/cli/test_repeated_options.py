"""An option that takes one value never keeps the last of two in silence."""

import pytest
import typer

from workbench import InputError
from workbench.cli.main import app

COMMANDS = typer.main.get_command(app).commands
SINGLE = [
    (command, option.opts[0])
    for command in COMMANDS.values()
    for option in command.params
    if option.param_type_name == "option" and not (option.multiple or option.is_flag)
]


def test_every_option_of_one_value_is_refused_twice():
    assert {"--x", "--model", "--seed", "--out"} <= {name for _, name in SINGLE}
    for command, name in SINGLE:
        with pytest.raises(InputError, match=f"{name} is given 2 times"):
            command.make_context(command.name, [name, "1", f"{name}=2"])


def test_a_switch_cannot_be_set_both_ways():
    with pytest.raises(InputError, match="--header/--no-header"):
        COMMANDS["fit"].make_context("fit", ["--header", "--no-header"])


def test_lists_and_plain_flags_may_repeat():
    given = ["--model", "gaussian", "--column", "a", "--column", "b", "--json", "--json"]
    assert list(COMMANDS["fit"].make_context("fit", given).params["column"]) == ["a", "b"]
