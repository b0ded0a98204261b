import json
import os
import shutil
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from workbench.cli.main import main

SHARED = Path(os.environ.get("WORKBENCH_DATA", Path(__file__).parents[2] / "shared" / "data"))

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the runs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

WITHOUT_BROWSER = not shutil.which("chromium") and os.environ.get("WORKBENCH_BROWSER") != "required"


def pytest_collection_modifyitems(config, items):
    if WITHOUT_BROWSER:
        config.hook.pytest_deselected(items=[i for i in items if "browser_page" in i.fixturenames])
        items[:] = [item for item in items if "browser_page" not in item.fixturenames]


def pytest_terminal_summary(terminalreporter):
    if WITHOUT_BROWSER:
        terminalreporter.write_line(
            "NOT TESTED: the pages in a real browser. Install chromium to run those tests.",
            yellow=True,
            bold=True,
        )


@pytest.fixture
def published():
    """Public data with published answers, which the project may not redistribute."""
    if not SHARED.is_dir():
        pytest.skip("the published data sets are absent; set WORKBENCH_DATA to their folder")
    return SHARED


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1, 3), self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def cli(capsys, monkeypatch):
    monkeypatch.setattr("gc.freeze", lambda: None)

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["workbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Ran(stopped.value.code or 0, *capsys.readouterr())

    return run
