"""The errors that a user is meant to read, and helpers for their wording."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message says what is wrong, where, and what to do."""


class NotTaken(InputError):
    """An option that this model has no use for. Of several models, another may take it."""

    def __init__(self, message: object, argument: str = "", key: str = "") -> None:
        """`argument` is `prior`, `fix`, `options` or `reading`, and `key` an entry of it."""
        super().__init__(str(message))
        self.argument, self.key = argument, key

    @property
    def flag(self) -> str:
        name = {"reading": "--", "options": "--option "}.get(self.argument, f"--{self.argument} ")
        return (name + self.key).strip()


class NotFixable(NotTaken):
    """A model has no version with just these parameters fixed. It may still be given them all."""


class UnfinishedRun(RuntimeError):
    """Some tasks did not finish. Those that did are kept, and the same call resumes."""


def listed(names: Iterable[object], most: int = 12) -> str:
    shown = [str(name) for name in names]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, suggesting the nearest."""
    choices = list(known)
    folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(name.casefold(), folded, n=1)
    hint = f' Did you mean "{folded[nearest[0]]}"?' if nearest else ""
    offer = f"Choose from: {listed(choices, 30)}." if choices else "There are none here."
    return InputError(f'Unknown {what} "{name}".{hint} {offer}')


def missing_extra(what: str, extra: str) -> InputError:
    return InputError(
        f'{what} needs the {extra} extra. Run: pip install "bayes-workbench[{extra}]"'
    )


def counted(count: float, noun: str, plural: str | None = None) -> str:
    return f"{count:,.15g} {noun if count == 1 else plural or noun + 's'}"
