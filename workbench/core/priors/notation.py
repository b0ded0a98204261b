"""A prior as a textbook writes it, such as Beta(20, 20)."""

import ast
import re
from collections.abc import Sequence
from typing import Any

from workbench.core.errors import InputError
from workbench.core.parameters import Parameter


def _spellings(law: str) -> set[str]:
    """InverseGamma is also InvGamma and IG."""
    initials = "".join(filter(str.isupper, law))
    return {each.casefold() for each in (law, law.replace("Inverse", "Inv"), initials)}


def _arguments(text: str) -> tuple[list[Any], dict[str, Any]] | None:
    try:
        call: Any = ast.parse(f"law({text.partition('(')[2]}".strip(), mode="eval").body
        named = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
        return [ast.literal_eval(node) for node in call.args], named
    except (SyntaxError, ValueError, TypeError, AttributeError):
        return None


def written_values(text: str) -> list[Any]:
    values, named = _arguments(text) or ([], {})
    return [*values, *named.values()]


def read_notation(text: str, law: str, keys: Sequence[Parameter]) -> dict[str, Any]:
    """The keys, given in order or by name. A lone vector's entries need no brackets."""
    names = [key.name for key in keys]
    name = text.partition("(")[0]
    if not law:
        raise InputError(f"Give this model's prior as keys: {','.join(f'{n}=…' for n in names)}")
    advice = f"This model's prior is written {law}({', '.join(names)})"
    if re.sub(r"[-_ ]", "", name).casefold() not in _spellings(law):
        raise InputError(f'{advice}, and "{text}" is another kind.')
    if (arguments := _arguments(text)) is None:
        raise InputError(f'{advice}, with numbers, and "{text}" is not of that form.')
    values, named = arguments
    if len(keys) == 1 < len(values):
        values = [values]
    given = dict(zip(names, values, strict=False)) | named
    if len(given) < len(values) + len(named):
        raise InputError(f'{advice}, and "{text}" gives too many numbers, or one twice.')
    return given
