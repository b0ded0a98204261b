"""How long `workbench explore` keeps a lecturer waiting, as a real browser sees it."""

import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from .timing import ROOT

HEADER = "Work", "Median", "Slowest", "Goal"
STARTS, CHANGES = 3, 20
# From the event until the frame that shows its answer has been painted.
TIMED_CHANGE = """async ([id, step]) => {
  const control = document.getElementById(id), start = performance.now();
  if (step) {
    control.stepUp(step);
    control.dispatchEvent(new Event("input", { bubbles: true }));
  } else control.click();
  const busyMark = { attributeFilter: ["aria-busy"] };
  await new Promise((done) => new MutationObserver(done).observe(document.body, busyMark));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


@contextmanager
def first_page(browser):
    """The page, and the seconds from starting the command until it shows its pictures."""
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    command = [sys.executable, "-m", "workbench", "explore", "--port", "0", "--no-browser"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as server:
        try:
            page.goto(re.search(r"http\S+", server.stdout.readline())[0])
            page.wait_for_selector("#lower svg")
            yield page, time.perf_counter() - start
        finally:
            page.close()
            server.send_signal(signal.SIGINT)


def explore() -> Iterator[tuple[str, str, str, str]]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser, starts = playwright.chromium.launch(executable_path=shutil.which("chromium")), []
        for _ in range(STARTS):
            with first_page(browser) as (_, seconds):
                starts.append(seconds)
        yield "`explore`, first page", f"{median(starts):.2f} s", f"{max(starts):.2f} s", "3 s"
        with first_page(browser) as (page, _):
            for place, name in enumerate(["coin", "die", "Gaussian"], 1):
                for control in (f"subject-{place}", "reveal", "pin"):
                    page.evaluate(TIMED_CHANGE, [control, 0])
                for work, *change in [
                    ("one more observation", "draw-1", 0),
                    ("the prior moved", "dial-1", 1),
                    ("1,000 more, up to 10,000", "draw-1000", 0),
                ]:
                    times = []
                    for _ in range(CHANGES // 2 if "1,000" in work else CHANGES):
                        times.append(page.evaluate(TIMED_CHANGE, change))
                        time.sleep(0.3)  # long enough that MCMC starts, as it would in a lecture
                    typical, worst = f"{median(times):.0f} ms", f"{max(times):.0f} ms"
                    yield f"`explore`, {name}: {work}", typical, worst, "150 ms"
