"""One running `workbench explore`, as a browser and other callers meet it."""

import http.client
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass

import psutil
import pytest
from support import ROOT

pytestmark = pytest.mark.xdist_group("explore")


@dataclass
class Server:
    process: psutil.Popen
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    def ask(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


@pytest.fixture(scope="module")
def server():
    command = [sys.executable, "-m", "workbench", "explore", "--port", "0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with psutil.Popen(command, cwd=ROOT, text=True, start_new_session=True, **pipes) as process:
        yield Server(process, int(re.search(r"127\.0\.0\.1:(\d+)/", process.stdout.readline())[1]))
        if process.poll() is None:
            process.kill()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def browser_page(browser, server):
    context, troubles = browser.new_context(viewport={"width": 1280, "height": 720}), []
    context.set_default_timeout(240_000)  # the sampler may have to compile, at low priority
    context.on("weberror", lambda error: troubles.append(error.error))
    context.on("dialog", lambda dialog: troubles.append(dialog.message) or dialog.dismiss())
    context.on("request", lambda r: r.url.startswith(server.url) or troubles.append(r.url))
    yield opened(context.new_page(), server.url)
    context.close()
    assert not troubles


def opened(page, url):
    page.goto(url)
    page.wait_for_selector("#verdict")
    return settled(page)


def settled(page):
    page.wait_for_selector("body:not([aria-busy])")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    return settled(page)


def estimates(page, method):
    cells = page.locator(f"#{method} data")
    cells.first.wait_for()
    return [float(cell.get_attribute("value")) for cell in cells.all()]


def test_a_lecture_gives_the_numbers_of_fit(browser_page, cli):
    page = browser_page
    page.click("text=heads >> nth=0")
    press(page, *"hhtt", "u")
    page.focus("#dial-2")
    press(page, "ArrowRight", "ArrowRight")  # from 2 observations' worth to 4
    page.focus("#dial-1")
    press(page, *["ArrowLeft"] * 25)
    assert page.input_value("#value-1") == "0.25"
    page.reload()
    page.wait_for_selector("#verdict")
    assert page.inner_text("#verdict") == "ML and Bayes do not agree at n = 4."
    assert page.input_value("#value-2") == "4"

    words = "--counts heads=3,tails=1 --model beta-bernoulli --prior alpha=1,beta=3 --json"
    fitted = cli("fit", *words.split()).json
    assert estimates(page, "bayes") == [0.5]
    for method in ("ml", "bayes", "mcmc"):
        summary = fitted[method]["parameters"]["p"]
        assert estimates(page, method) == pytest.approx([summary["estimate"]], rel=1e-12)
        assert f"[{summary['lower']:.3f}, {summary['upper']:.3f}]" in page.inner_text(f"#{method}")
    health = (
        f"R-hat {summary['r_hat']:.3f}, ESS {min(summary['ess_bulk'], summary['ess_tail']):,.0f}"
    )
    assert f"{health}, check: pass" in page.inner_text("#mcmc")
    assert "MCMC draws" in page.inner_text("#upper")

    page.click("#command")
    page.wait_for_selector("dialog[open]")
    again = cli(*shlex.split(page.input_value("dialog textarea"))[1:], "--json").json
    assert [again[key] for key in ("ml", "bayes")] == [fitted[key] for key in ("ml", "bayes")]
    press(page, "Escape")
    with page.expect_download() as download:
        page.click("#report")
    assert "ML and Bayes do not agree at n = 4." in download.value.path().read_text()


def test_two_tabs_keep_their_own_lectures(browser_page, server):
    first, second = browser_page, opened(browser_page.context.new_page(), server.url)
    for page, keys in [(first, "hh"), (second, "t"), (first, "ht"), (second, "tth")]:
        press(page, *keys)
    assert [estimates(page, "ml") for page in (first, second)] == [[0.75], [0.25]]
    first.click("#subject-2")
    press(settled(first), "6")
    first.click("#subject-1")
    assert estimates(settled(first), "ml") == [0.75]
    first.go_back()
    first.wait_for_selector("#outcome-6")
    assert estimates(first, "ml") == [1]


def test_bad_input_is_answered_in_place_and_loses_nothing(browser_page):
    page = browser_page
    page.click("#subject-3")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", "height\n170\n174\n\n181\n")
    press(settled(page), "ControlOrMeta+v")
    assert "heading" in page.inner_text("#message")
    page.fill("#typed", "1.7m")
    press(page, "Enter")
    assert '"1.7m"' in page.inner_text("section:has(#typed) #message")
    assert page.input_value("#typed") == "1.7m"
    page.fill("#value-2", "-1")
    press(page, "Enter")
    assert "must be above 0" in page.inner_text("section:has(#prior) #message")
    assert estimates(page, "ml")[0] == 175
    page.click("#lower [data-value='171']")
    assert estimates(settled(page), "ml")[0] == 174


def test_it_fits_a_projector_and_needs_no_mouse(browser_page):
    page = browser_page
    page.focus("#subject-3")
    press(press(page, "Enter"), "b", "k", "r")
    page.focus("#subject-1")
    reached = set()
    for _ in range(30):
        reached.add(page.evaluate("document.activeElement.id"))
        page.keyboard.press("Tab")
    controls = page.locator("#page :is(button, input, select, textarea)").all()
    assert {each.get_attribute("id") for each in controls} <= reached
    for part in ("#upper", "#lower", "#estimates", "#exports"):
        box = page.locator(part).bounding_box()
        assert box["x"] + box["width"] <= 1280
        assert box["y"] + box["height"] <= 720
    assert (
        min(
            page.eval_on_selector_all(
                "svg text", "all => all.map(t => t.getBoundingClientRect().height)"
            )
        )
        >= 13
    )

    page.focus("#play")
    page.keyboard.press("p")
    page.wait_for_selector("#count:text-is('n = 10')")
    page.wait_for_selector("#play[aria-pressed=false]")
    assert settled(page).inner_text("#count") == "n = 10"


def test_labels_and_addresses_stay_text(browser_page, server):
    page, labels = browser_page, ["<img src=x onerror=alert(1)>", "</text><script>$x^$"]
    page.fill("#labels", ", ".join(labels))
    press(page, "Enter").click("#outcome-1")
    assert labels[0] in settled(page).inner_text("#outcome-1")
    assert estimates(page, "ml") == [0]
    assert not page.locator("#page :is(img, script)").count()
    page.goto(f"{server.url}#<script>alert(1)</script>")
    page.wait_for_selector("#message:has-text('damaged')")


def test_only_its_own_page_may_ask(server):
    own = server.url.rstrip("/")
    assert server.ask("/change", "{}", Origin=own, Sec_Fetch_Site="same-origin")[0] == 200
    for origin in ("http://example.test", "null", f"http://127.0.0.1:{server.port + 1}"):
        assert server.ask("/change", "{}", Origin=origin)[0] == 403
    assert server.ask("/change", "{}", Sec_Fetch_Site="same-site")[0] == 403
    assert server.ask("/explore.js", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="script")[0] == 403
    rebound = f"example.test:{server.port}"
    assert server.ask("/change", "{}", Host=rebound, Origin=f"http://{rebound}")[0] == 400
    status, _, headers = server.ask("/", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document")
    assert status == 200
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert server.ask("/../pyproject.toml")[0] == 404
    for body in ("[", '{"address": 1}', '{"file": "x"}'):
        assert json.loads(server.ask("/change", body)[1])["refused"]
    listening = [each for each in server.process.net_connections() if each.status == "LISTEN"]
    assert [each.laddr for each in listening] == [("127.0.0.1", server.port)]


def test_a_busy_port_is_named(server, cli):
    ran = cli("explore", "--port", server.port, "--no-browser")
    assert ran.status == 2
    assert f"Port {server.port} is in use" in ran.err


def test_ctrl_c_ends_it_and_its_sampler_quietly(server):
    """It stops the server, so it comes last."""
    drawn = json.loads(server.ask("/change", '{"action": "draw", "value": "10"}')[1])
    waiting = http.client.HTTPConnection("127.0.0.1", server.port)
    waiting.request("POST", "/report", json.dumps({"address": drawn["address"]}))
    server.ask("/change", "{}")
    children = server.process.children(recursive=True)
    os.killpg(server.process.pid, signal.SIGINT)  # as a terminal does
    assert server.process.communicate(timeout=60) == ("", "")
    assert server.process.returncode == 0
    assert children
    left = psutil.wait_procs(children, timeout=0.5)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in left)
