"""Finding families, users' own code and experiments by name."""

import os
import pkgutil
import re
import tomllib
import traceback
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module, metadata, resources
from pathlib import Path
from typing import Any

from workbench.core import InputError, Parametric
from workbench.core.errors import unknown
from workbench.core.model import Model
from workbench.programs.kind import is_plain, kind_of

from .source_code import RUN_NAME, Source, imported_files, run_file, source_of

ENTRY_POINT_GROUP = "workbench.families"

type ModelSpec = Any
"""A name, a family's class, a function that builds a PyMC model, or such a model."""


def _is_family(candidate: object) -> bool:
    return isinstance(candidate, type) and issubclass(candidate, Model)


def _shipped_modules() -> dict[str, str]:
    modules = pkgutil.iter_modules(import_module("workbench.models").__path__)
    return {m.name.replace("_", "-"): m.name for m in modules if not m.name.startswith("_")}


def family_names() -> list[str]:
    return sorted({*_shipped_modules(), *metadata.entry_points(group=ENTRY_POINT_GROUP).names})


@cache
def installed_family(name: str) -> Any:
    """A shipped class or function has its module's name. Others register an entry point."""
    if module := _shipped_modules().get(name):
        defined = vars(import_module(f"workbench.models.{module}"))
        return defined.get(module.title().replace("_", "")) or defined[module]
    for entry in metadata.entry_points(group=ENTRY_POINT_GROUP, name=name):
        return entry.load()
    for own, others in import_module("workbench.models").OTHER_NAMES.items():
        if re.sub(r"[_ ]", "-", name.casefold()) in others:
            raise InputError(
                f'Unknown model "{name}". That model is called "{own}" here, so give that name. '
                "`workbench list` describes them all."
            )
    raise unknown("model", name, [*family_names(), "FILE.py:NAME"])


def names_a_file(name: str) -> bool:
    return ".py:" in name


def files_of(models: object) -> list[Path]:
    """The user's own source files behind a `model` argument."""
    named = models if isinstance(models, list | tuple) else [models]
    named = [each[0] if isinstance(each, tuple) else each for each in named]
    files = [_file_of(name) for name in named if isinstance(name, str) and names_a_file(name)]
    return list(imported_files(files)) if files else []


def _file_of(reference: str) -> Path:
    return Path(reference.rpartition(":")[0]).expanduser()


class Catalogue:
    """Looks names up, and remembers the source that each led to."""

    def __init__(self, given: Mapping[str, ModelSpec] | None = None) -> None:
        self._sources: dict[str, Any] = {}
        self._given = dict(given or {})
        self._files: dict[Path, tuple[dict[str, Any], Source]] = {}

    @property
    def source_hashes(self) -> dict[str, str]:
        """For each name, a hash of its own source, and one of all that this imports."""
        hashes: dict[str, str] = {}
        for name, each in self._sources.items():
            source = each if isinstance(each, Source) else source_of(each)
            hashes |= {name: source.own_hash, f"imports of {name}": source.hash_of_imports()}
        return hashes

    def family(self, name: ModelSpec) -> type[Parametric[Any]]:
        if not issubclass(found := self.model(name), Parametric):
            raise InputError(
                "A parametric family is needed here, not a density estimator or a plain PyMC "
                f"model such as {found.name}."
            )
        return found

    def model(self, name: ModelSpec) -> Any:
        """The class of a family or of a density estimator."""
        model = self._given.get(name, name) if isinstance(name, str) else name
        if isinstance(model, str):
            found = self._from_file(model) if names_a_file(model) else installed_family(model)
        else:
            found = model
        source = found
        if is_plain(found):
            found = kind_of(
                found, model if isinstance(model, str) and not names_a_file(model) else None
            )
        if not _is_family(found):
            raise InputError(
                f"{model} is neither a function that builds a pm.Model nor a subclass of "
                "workbench.core.Family."
            )
        lacking = [
            *found.__abstractmethods__,
            *(a for a in ("name", "layout") if not hasattr(found, a)),
        ]
        if lacking:
            raise InputError(f"{found.__name__} lacks {', '.join(sorted(lacking))}.")
        key = name if isinstance(name, str) else found.name
        if isinstance(model, str) and names_a_file(model):
            self._sources[key] = self._sources.pop(model)
        else:
            self._sources[key] = source
        return found

    def function(self, name: str) -> Callable[..., Any]:
        found: Callable[..., Any] = self._from_file(name)
        if not callable(found):
            raise InputError(f"{name} is not a function.")
        return found

    def _from_file(self, reference: str) -> Any:
        """The file is run, not imported, so its classes travel to workers by value."""
        path, name = _file_of(reference), reference.rpartition(":")[2]
        try:
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None
        if path not in self._files:
            try:
                self._files[path] = run_file(path, content)
            except Exception as error:
                lines = [
                    f.lineno
                    for f in traceback.extract_tb(error.__traceback__)
                    if f.filename == str(path)
                ]
                where = f"{path}, line {lines[-1]}" if lines else path
                raise InputError(f"{where}: {type(error).__name__}: {error}") from error
        defined, self._sources[reference] = self._files[path]
        if name not in defined:
            own = [k for k, v in defined.items() if getattr(v, "__module__", "") == RUN_NAME]
            raise InputError(f"{path}: {unknown('name', name, own)}")
        return defined[name]


def shipped_experiments() -> dict[str, Path]:
    files = Path(str(resources.files("workbench.experiments"))).glob("*.toml")
    return {file.stem: file for file in sorted(files)}


def read_config(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text("utf-8-sig")
        table = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.{_cause(text, error)}") from None
    if not table:
        raise InputError(
            f"{path} holds no settings. `workbench new` writes a config to start from."
        )
    return table


def _cause(text: str, error: Exception) -> str:
    """The line that TOML stopped at, and what came in with it if it was pasted from a page."""
    if not (place := re.search(r"at line (\d+), column (\d+)", str(error))):
        return ""
    line = text.split("\n")[int(place[1]) - 1]
    character = line[int(place[2]) - 1 :][:1]
    if line.lstrip().startswith("```"):
        return " Remove the lines of ``` around the config."
    if not character.isascii():
        name = unicodedata.name(character, "unknown").lower()
        return f" The character there is U+{ord(character):04X}, {name}. Type it again in ASCII."
    return f" That line is: {line.strip()[:80]}"


def find_experiment(experiment: str | os.PathLike[str]) -> Path:
    path = Path(experiment).expanduser()
    if path.is_file() or path.suffix == ".toml" or len(path.parts) > 1:
        return path
    shipped = shipped_experiments()
    if str(experiment) not in shipped:
        raise unknown("experiment", str(experiment), [*shipped, "FILE.toml"])
    return shipped[str(experiment)]


def anchored(node: Any, base: Path, key: str = "") -> Any:
    """A config with the files that it names made absolute, so that it runs from anywhere."""
    if isinstance(node, Mapping):
        return {
            name: anchored(value, base, str(name).rpartition(".")[2])
            for name, value in node.items()
        }
    if isinstance(node, list | tuple):
        return [anchored(value, base, key) for value in node]
    if key == "samplers" and isinstance(node, str) and "," in node:
        return anchored([name.strip() for name in node.split(",")], base, key)
    if (
        key in ("file", "test")
        and isinstance(node, str | os.PathLike)
        and not str(node).startswith(("sklearn:", "-"))
    ):
        return os.path.normpath(base.absolute() / Path(node).expanduser())
    if key in ("family", "samplers") and isinstance(node, str) and names_a_file(node):
        return os.path.normpath(base.absolute() / Path(node).expanduser())
    return node.tolist() if hasattr(node, "tolist") else node
