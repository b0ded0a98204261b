"""A study's data given as a DataFrame, which is kept in its folder as a Parquet file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workbench.data.files.reader import read_table
from workbench.data.files.table import ROW
from workbench.data.selection import EveryColumn, Selection
from workbench.store.folder import parquet_bytes

KEYS = ("data", "file", "test", "values")


class Frames:
    """Each is written to a scratch folder, as the results folder may yet be refused."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.files: dict[str, bytes] = {}

    def as_files(self, table: Any) -> Any:
        """A frame may stand for a `file`, for `values`, or for the whole `data` table."""
        if not isinstance(table, Mapping):
            return table
        found = {}
        for key, value in table.items():
            if not (key in KEYS and hasattr(value, "columns")):
                found[key] = self.as_files(value)
            elif key == "data":
                found[key] = {"file": self._saved(value, {})}
            else:
                found["file" if key == "values" else key] = self._saved(value, table)
        return found

    def _saved(self, frame: Any, table: Mapping[str, Any]) -> str:
        """Where the columns are named, the others stay out of a folder that may be shared."""
        named = Selection.read({k: v for k, v in table.items() if k in Selection.model_fields})
        wanted = [*named.named_columns, *filter(None, [table.get("label")])]
        if named.value_columns and {*wanted} <= {*frame.columns}:
            frame = frame[[name for name in frame.columns if name in wanted]]
        content = parquet_bytes(read_table(frame, EveryColumn()).frame.drop(ROW))
        name = f"data-{len(self.files) + 1}.parquet" if self.files else "data.parquet"
        self.files[name] = content
        (self.scratch / name).write_bytes(content)
        return str(self.scratch / name)

    def in_folder(self, text: str) -> str:
        """With each file's path made relative to the results folder."""
        return text.replace(f"{self.scratch}/", "")
