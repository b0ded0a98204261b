"""An option is declared once, with its help and with what makes it a Python argument."""

import inspect
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperCommand

import workbench

REQUIRED = inspect.Parameter.empty
TEXTS = list[str]
"""The kind of an option that may be repeated."""

type Command = Callable[..., None]


class Option(NamedTuple):
    help: str | None = None
    metavar: str | None = None
    kind: Any = str
    parse: Callable[[Any], Any] = lambda value: value
    default: Any = None
    flag: str = ""
    """Where it is not the name of the Python argument."""

    def for_typer(self, name: str) -> Any:
        flag = self.flag or f"--{name.replace('_', '-')}"
        return typer.Option(flag, help=self.help, metavar=self.metavar)


class Argument(Option):
    def for_typer(self, name: str) -> Any:
        return typer.Argument(help=self.help, metavar=self.metavar)


def setting(help: str, default: float, flag: str = "") -> Option:
    """A number or a switch, of its default's kind."""
    return Option(help, kind=type(default), default=default, flag=flag)


def takes(**options: Option) -> Callable[[Command], Command]:
    """The function gets those that have a value, parsed. Typer sees them all in its signature."""

    def declared(function: Command) -> Command:
        def command(**given: Any) -> None:
            function(**{k: options[k].parse(v) for k, v in given.items() if v is not None})

        parameters = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=option.default,
                annotation=Annotated[option.kind, option.for_typer(name)],
            )
            for name, option in options.items()
        ]
        vars(command)["__signature__"] = inspect.Signature(parameters)
        command.__doc__ = function.__doc__
        return command

    return declared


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
