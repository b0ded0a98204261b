"""From the small languages of the options to the arguments of the Python functions."""

import tomllib
from collections.abc import Callable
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
    has_keys = "=" in text and "(" not in text.partition("=")[0]
    return parse_keys(text, "--prior") if has_keys else text


def parse_keys(text: str, option: str) -> dict[str, Any]:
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
    return settings(lists, option)


def parse_models(items: list[str]) -> Any:
    """One model, or a list. A model's own options follow its name: `polynomial,degree=2`."""

    def parsed(text: str) -> Any:
        name, *own = comma_separated(text)
        has_options = own and all("=" in each for each in own)
        return (name, settings(own, "--model")) if has_options else text

    models = [parsed(text) for text in items]
    return models[0] if models == items[:1] else models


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


def _priors(given: str | list[str]) -> Any:
    return parse_prior(given) if isinstance(given, str) else list(map(parse_prior, given))


def _thresholds(items: list[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for item in items:
        for name, value in pairs([item], "--threshold", str.rpartition).items():
            found.setdefault(name, []).append(value)
    return found


def _class_priors(text: str) -> Any:
    if text == "equal":
        return text
    items = comma_separated(text)
    return pairs(items, "--class-priors", str.rpartition) if "=" in text else items


PARSERS: dict[str, Callable[[Any], Any]] = {
    "at": lambda items: [parse_keys(item, "--at") for item in items],
    "categories": comma_separated,
    "figures": comma_separated,
    "over": lambda items: parse_keys(",".join(items), "--over"),
    "steps": comma_separated,
    "class_priors": _class_priors,
    "counts": parse_counts,
    "fix": lambda items: settings(items, "--fix"),
    "option": lambda items: settings(items, "--option"),
    "prior": _priors,
    "bind": lambda items: pairs([x for item in items for x in comma_separated(item)], "--bind"),
    "renames": lambda items: pairs([x for item in items for x in comma_separated(item)], "--map"),
    "threshold": _thresholds,
    "where": lambda items: pairs(items, "--where"),
}
"""An option that is not here is passed on as Typer read it."""
PYTHON_NAMES = {"file": "data", "train": "data", "option": "options", "renames": "map"}


def python_arguments(options: dict[str, Any]) -> dict[str, Any]:
    """From a command's `locals()`. What was not given is left to the function's default."""
    return {
        PYTHON_NAMES.get(name, name): PARSERS[name](value) if name in PARSERS else value
        for name, value in (options | options.get("reading", {})).items()
        if value is not None and name not in ("reading", "as_json")
    }
