"""From the small languages of the options to the arguments of the Python functions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import workbench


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


def _pairs(
    items: list[str], option: str, split: Callable[[str, str], Any] = str.partition
) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in items:
        key, equals, value = (part.strip() for part in split(item, "="))
        if not (key and equals and value):
            raise workbench.InputError(
                f'{option} takes NAME=VALUE, and "{item}" is not of that form.'
            )
        if key in found:
            raise workbench.InputError(f'{option} names "{key}" twice.')
        found[key] = value
    return found


def _toml_value(text: str) -> Any:
    """A number, list or table as TOML reads it; anything else is text."""
    import tomllib

    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _settings(items: list[str], option: str) -> dict[str, Any]:
    return {key: _toml_value(value) for key, value in _pairs(items, option).items()}


def prior(text: str) -> str | dict[str, Any]:
    has_keys = "=" in text and "(" not in text.partition("=")[0]
    return _keys(text, "--prior") if has_keys else text


def _keys(text: str, option: str) -> dict[str, Any]:
    """A vector is written `alpha=[1,2,3]` or `alpha=1,2,3`."""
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
    return _settings(lists, option)


def models(items: list[str]) -> Any:
    """One model, or a list. A model's own options follow its name: `polynomial,degree=2`."""

    def parsed(text: str) -> Any:
        name, *own = comma_separated(text)
        has_options = own and all("=" in each for each in own)
        return (name, _settings(own, "--model")) if has_options else text

    found = [parsed(text) for text in items]
    return found[0] if found == items[:1] else found


def counts(items: list[str]) -> dict[str, Any]:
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
        groups[group] = _pairs([first, *rest], "--counts", str.rpartition)
    return groups.get("", groups)


def thresholds(items: list[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for item in items:
        for name, value in _pairs([item], "--threshold", str.rpartition).items():
            found.setdefault(name, []).append(value)
    return found


def class_priors(text: str) -> Any:
    if text == "equal":
        return text
    items = comma_separated(text)
    return _pairs(items, "--class-priors", str.rpartition) if "=" in text else items


def priors(items: list[str]) -> list[Any]:
    return [prior(item) for item in items]


def at(items: list[str]) -> list[dict[str, Any]]:
    return [_keys(item, "--at") for item in items]


def over(items: list[str]) -> dict[str, Any]:
    return _keys(",".join(items), "--over")


def changes(items: list[str]) -> dict[str, Any]:
    """A list of sizes needs no brackets."""
    return {
        key: _toml_value(f"[{value}]")
        if key.endswith("sizes") and isinstance(value, str)
        else value
        for key, value in _settings(items, "--set").items()
    }


def _names(items: list[str], option: str) -> dict[str, str]:
    return _pairs([pair for item in items for pair in comma_separated(item)], option)


fix, options = partial(_settings, option="--fix"), partial(_settings, option="--option")
bind, renames = partial(_names, option="--bind"), partial(_names, option="--map")
where = partial(_pairs, option="--where")
