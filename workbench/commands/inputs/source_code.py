"""All the code behind a family or a sampler, so that a change in any of it is noticed."""

import ast
import inspect
import runpy
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from workbench import core
from workbench.core import InputError
from workbench.programs.structure.built import in_full, is_built
from workbench.store.checksums import checksum

RUN_NAME = "workbench_user_code"
CORE = Path(core.__file__).parent
"""All of it counts, as do the shipped families that are imported. The rest of the workbench counts
by its version."""

_STANDARD_LIBRARY = Path(ast.__file__).resolve().parent
_first_seen: dict[str, tuple[ModuleSpec | None, str]] = {}


@dataclass(frozen=True)
class Source:
    own_hash: str
    files: tuple[Path, ...]
    """Where the search for its imports starts."""
    packages: tuple[str, ...] = ()
    """Installed packages that it is part of, which are searched though libraries are not."""

    def hash_of_imports(self) -> str:
        """By name and content, not by place, so that a project can be moved."""
        found = imported_files(self.files, self.packages)
        hashes = {path: checksum(path.read_bytes()) for path in [*found, *CORE.rglob("*.py")]}
        for path, module in found.items():
            _refuse_stale(module, path, hashes[path])
        named = sorted((path.name, digest) for path, digest in hashes.items())
        return checksum(repr(named).encode())


def run_file(path: Path, content: bytes) -> tuple[dict[str, Any], Source]:
    """Modules that it imports from its own folder are then forgotten, like the file itself. So
    the next run reads them anew, and they travel to workers by value."""
    before, beside = set(sys.modules), []
    try:
        defined = runpy.run_path(str(path), run_name=RUN_NAME)
    finally:
        for name in sys.modules.keys() - before:
            file = _file_of(sys.modules[name])
            top = path.resolve().parent / name.partition(".")[0]
            if file and _is_users(name, file) and file.with_suffix("").is_relative_to(top):
                beside.append(file)
                del sys.modules[name]
    used = _files_behind(defined.values())
    return defined, Source(checksum(content), (path, *beside, *used))


def source_of(model: Any) -> Source:
    """A function counts by what it is made of, as two in one module are different models."""
    if isinstance(model, type):
        return source_of_class(model)
    if is_built(model):
        return Source(checksum(repr(in_full(model)).encode()), ())
    met: list[Any] = []
    home = getattr(inspect.unwrap(getattr(model, "func", model)), "__module__", "")
    described = repr(_described(model, home, met))
    return Source(checksum(described.encode()), tuple(_files_behind([model, *met])))


def source_of_class(family: type) -> Source:
    modules = [m for base in family.__mro__ if (m := sys.modules.get(base.__module__))]
    modules = [m for m in modules if m.__name__.partition(".")[0] not in sys.stdlib_module_names]
    files = [file for m in modules if m.__name__ != "__main__" and (file := _file_of(m))]
    packages = tuple(m.__name__.partition(".")[0] for m in modules)
    home = sys.modules.get(family.__module__)
    if family.__module__ != "__main__" and (file := _file_of(home)):
        return Source(checksum(file.read_bytes()), tuple(files), packages)
    met: list[Any] = []
    described = repr(_described(family, family.__module__, met))
    imported = [name for code in met if isinstance(code, CodeType) for name in code.co_names]
    inside = [f for name in imported for _, f in _resolved(name, {}) if _is_users(name, f)]
    return Source(checksum(described.encode()), (*files, *_files_behind(met), *inside), packages)


def imported_files(files: Iterable[Path], packages: tuple[str, ...] = ()) -> dict[Path, str]:
    """These files and all that they import, in functions too, each with its module's name.

    Nothing is run. Installed libraries are left out."""
    # Asking a lazily loaded module for anything in the usual way would load it.
    loaded = {
        object.__getattribute__(module, "__dict__").get("__file__"): name
        for name, module in list(sys.modules.items())
        if issubclass(type(module), ModuleType)
    }
    waiting = [(loaded.get(str(file), ""), file) for file in files]
    found: dict[Path, str] = {}
    specs: dict[str, ModuleSpec | None] = {}
    while waiting:
        module, file = waiting.pop()
        # A file that was met without its name is read again with it, for its relative imports.
        if found.get(file := file.resolve()) or not file.is_file():
            continue
        found[file] = module
        package = module if file.stem == "__init__" else module.rpartition(".")[0]
        for level, name in _imports(file.read_bytes()) if file.suffix == ".py" else ():
            base = package.rsplit(".", level - 1)[0] + "." if level else ""
            waiting += [each for each in _resolved(base + name, specs) if _counts(*each, packages)]
    return found


@cache
def _imports(code: bytes) -> list[tuple[int, str]]:
    """Each dotted name that may be a module, and how many packages up it starts."""
    found = []
    with suppress(SyntaxError, ValueError):  # running it will say so
        statements: list[Any] = [ast.parse(code)]
        for node in statements:
            if isinstance(node, ast.Import):
                found += [(0, each.name) for each in node.names]
            elif isinstance(node, ast.ImportFrom):
                prefix = f"{node.module}." if node.module else ""
                found += [(node.level, prefix + each.name) for each in node.names]
            else:
                statements += [n for n in ast.iter_child_nodes(node) if not isinstance(n, ast.expr)]
    return found


def _resolved(dotted: str, specs: dict[str, ModuleSpec | None]) -> Iterator[tuple[str, Path]]:
    """The name and file of each package and module along a dotted name, but for those that `specs`
    already has. It gains the others."""
    places: list[str] = []
    for name in accumulate(dotted.split("."), "{}.{}".format):
        if name not in specs:
            specs[name] = spec = _spec_of(name, places)
            if spec and spec.has_location and spec.origin:
                yield name, Path(spec.origin)
        if not (places := list(getattr(specs[name], "submodule_search_locations", None) or ())):
            return


def _spec_of(name: str, places: list[str]) -> ModuleSpec | None:
    """Given a name with a dot that is not loaded, `find_spec` would import its parent."""
    with suppress(ImportError, ValueError):
        if "." not in name or name in sys.modules:
            return find_spec(name)
        return PathFinder.find_spec(name.rpartition(".")[2], places)
    return None


def _counts(module: str, file: Path, packages: tuple[str, ...]) -> bool:
    top = module.partition(".")[0]
    if top == "workbench":
        return module.startswith("workbench.models")
    return top in packages or _is_users(module, file)


def _is_users(module: str, file: Path) -> bool:
    return not (
        module.partition(".")[0] in ("workbench", "__main__")
        or {"site-packages", "dist-packages"} & set(file.parts)
        or file.resolve().is_relative_to(_STANDARD_LIBRARY)
    )


def _file_of(module: ModuleType | None) -> Path | None:
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file).resolve() if file and file.endswith(".py") else None


def _files_behind(values: Iterable[Any]) -> list[Path]:
    """The user's modules that these came from, however they were imported."""
    modules = [
        value if inspect.ismodule(value) else sys.modules.get(value.__module__)
        for value in values
        if inspect.ismodule(value) or inspect.isclass(value) or inspect.isfunction(value)
    ]
    return [f for m in modules if m and (f := _file_of(m)) and _is_users(m.__name__, f)]


def _refuse_stale(name: str, file: Path, digest: str) -> None:
    """Results of the code in memory must not be stored under the hash of other code on disk."""
    if (module := sys.modules.get(name)) is None or not _is_users(name, file):
        return
    if name not in _first_seen or _first_seen[name][0] is not module.__spec__:
        _first_seen[name] = module.__spec__, digest
    elif _first_seen[name][1] != digest:
        raise InputError(
            f"{file} has changed since Python imported it, so the model's source in memory is "
            "out of date. Reload it, or restart Python."
        )


def _described(value: Any, home: str, met: list[Any]) -> Any:
    """A class from a script or a notebook has no file of its own. It counts by its compiled
    methods and its attributes, and by the functions and constants there that these use."""

    def each(values: Iterable[Any]) -> list[Any]:
        return [_described(item, home, met) for item in values]

    if isinstance(value, str | bytes | int | float | complex | np.generic | None):
        return repr(value)
    if isinstance(value, np.ndarray):
        return value.shape, each(value.flat) if value.dtype == object else checksum(value.tobytes())
    if isinstance(value, set | frozenset):
        return sorted(map(repr, each(value)))
    if isinstance(value, tuple):
        return each(value)
    if any(value is earlier for earlier in met):
        return "again"
    met.append(value)
    if isinstance(value, list | Mapping):
        return each(value.items() if isinstance(value, Mapping) else value)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, each(value.co_consts)
    if isinstance(value, property):
        return each([value.fget])
    if inspect.isfunction(value) and value.__globals__.get("__name__") == home:
        used = [value.__globals__.get(name) for name in _names_in(value.__code__)]
        held = [cell.cell_contents for cell in value.__closure__ or ()]
        return each([value.__code__, value.__defaults__, value.__kwdefaults__, *used, *held])
    if inspect.isclass(value) and value.__module__ == home:
        own = {k: v for k, v in vars(value).items() if callable(v) or not k.startswith("__")}
        return each([*value.__bases__, *own.items()])
    if inspect.ismodule(value) or inspect.isclass(value):
        return value.__name__
    wrapped = [getattr(value, name, None) for name in ("__wrapped__", "func", "args", "keywords")]
    fields = [getattr(value, name) for name in getattr(value, "__dataclass_fields__", ())]
    return getattr(value, "__qualname__", type(value).__qualname__), each(wrapped + fields)


def _names_in(code: CodeType) -> list[str]:
    inner = [name for c in code.co_consts if isinstance(c, CodeType) for name in _names_in(c)]
    return [*code.co_names, *inner]
