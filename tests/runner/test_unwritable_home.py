import os
import subprocess
import sys
from pathlib import Path

from support import write

SCRIPT = "import workbench, matplotlib.font_manager, pytensor; print(pytensor.config.compiledir)"


def test_caches_move_to_a_private_temporary_folder():
    """A file stands in for the home folder, since root can write to a read-only one."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("XDG", "PYTENSOR", "MPL"))}
    places = {"HOME": str(write("home", "").absolute()), "TMPDIR": str(Path.cwd())}
    ran = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=kept | places, capture_output=True, text=True
    )
    assert (ran.returncode, "Traceback" in ran.stderr) == (0, False), ran.stderr
    (spare,) = Path.cwd().glob("bayes-workbench-*")
    assert Path(ran.stdout.strip()).is_relative_to(spare)
    assert spare.stat().st_mode & 0o077 == 0
