"""Drives the dashboard of the real program in headless Chromium.

Usage: python test_dashboard.py PATH_TO_LEVEE [SCREENSHOT_FOLDER]
"""

import contextlib
import json
import queue
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import unittest
import urllib.parse
import urllib.request
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

TOKEN = "a-token-for-the-test"
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
ODD_KEYS = [
    f"note:{MARKUP}",
    "note:a+b &c=%41#",
    "note:\u202eabc\a",
    "note:" + "w" * 900,
]
SOME = r"[1-9][\d,.]*K?"

CONFIGURATION = f"""
[server]
listen = "127.0.0.1:0"
admin = "127.0.0.1:0"
admin_token = "{TOKEN}"

[source.db]
url = "sqlite:test.db"

[cache.item]
key = "item:{{id}}"
source = "db"
table = "items"
tags = ["team:{{team}}"]

[cache.note]
key = "note:{{name...}}"
source = "db"
table = "notes"
"""

# With these, Chromium makes no request of its own.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

program = None
screenshots = None
browser = None


def setUpModule():
    global browser
    chromium = shutil.which("chromium")
    if not chromium:
        raise RuntimeError("chromium is not on PATH")
    playwright = sync_playwright().start()
    unittest.addModuleCleanup(playwright.stop)
    browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
    unittest.addModuleCleanup(browser.close)
    expect.set_options(timeout=10_000)


class Levee:
    """A running program, and its two ports."""

    def __init__(self, *arguments):
        self.process = subprocess.Popen(
            [program, *arguments],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            errors="replace",
        )
        self.lines = queue.Queue()
        threading.Thread(target=self.read_log, daemon=True).start()

    def read_log(self):
        with self.process.stderr as log:
            for line in log:
                self.lines.put(line)
        self.lines.put(None)

    def wait_for_ports(self):
        log = ""
        while not ("dashboard on" in log and "listening on" in log):
            line = self.lines.get(timeout=30)
            if line is None:
                raise RuntimeError(f"levee stopped:\n{log}")
            log += line
        self.url = re.search(r"dashboard on (http://[\d.:]+)", log)[1] + "/"
        self.port = int(re.search(r"listening on [\d.]+:(\d+)", log)[1])

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        self.process.wait(timeout=30)

    def api(self, path, body=None):
        request = urllib.request.Request(
            f"{self.url}api/{path}",
            data=body and json.dumps(body).encode(),
            headers={"Authorization": f"Bearer {TOKEN}"},
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=10) as reply:
            return json.load(reply)

    def explain(self, key):
        return self.api("explain?key=" + urllib.parse.quote(key))

    def holds(self, key):
        return self.explain(key)["local"]["state"] == "value"

    def by_hand(self, kind, name):
        return next(x["by_hand"] for x in self.api("status")[kind] if x["name"] == name)

    def read(self, *keys):
        """Reads keys as an app would."""
        with socket.create_connection(("127.0.0.1", self.port), timeout=10) as client:
            words = [word.encode() for word in ("MGET", *keys)]
            command = b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)
            client.sendall(b"*%d\r\n%sQUIT\r\n" % (len(words), command))
            while client.recv(65536):
                pass


class PageTest(unittest.TestCase):
    """Fails on any error in the console, and on any request to another origin."""

    token = None

    @classmethod
    def start(cls, *arguments):
        levee = Levee(*arguments)
        cls.addClassCleanup(levee.stop)
        levee.wait_for_ports()
        return levee

    def setUp(self):
        self.surprises = []
        self.expected = None  # Chromium logs each request that fails.

    def tearDown(self):
        self.assertEqual(self.surprises, [])

    def open(self, width=1280, signs_in=True, **options):
        def on_console(message):
            is_expected = self.expected and re.search(self.expected, message.text)
            if message.type in ("error", "warning") and not is_expected:
                self.surprises.append(message.text)

        def on_request(request):
            if not request.url.startswith(self.levee.url):
                self.surprises.append(request.url)

        options.setdefault("reduced_motion", "reduce")
        page = browser.new_page(viewport={"width": width, "height": 900}, **options)
        self.addCleanup(page.close)
        page.set_default_timeout(10_000)
        page.on("console", on_console)
        page.on("pageerror", self.surprises.append)
        page.on("request", on_request)
        if self.token and signs_in:
            page.add_init_script(
                f"sessionStorage.setItem('levee-token', '{self.token}')"
            )
        page.goto(self.levee.url)
        self.page = page
        self.dialog = page.get_by_role("dialog")
        self.notices = page.locator("#notices")
        self.verdict = page.get_by_role("region", name="Verdict")
        if signs_in:
            expect(self.verdict).to_be_visible()
        return page

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def answer(self, verb, **fields):
        for name, value in fields.items():
            self.dialog.locator(f"[name={name}]").fill(value)
        self.press(verb, self.dialog)

    def look_up(self, key):
        self.page.get_by_label("Key to explain").fill(key)
        self.page.keyboard.press("Enter")
        expect(self.dialog).to_contain_text("Checked at")

    def assert_fits(self):
        spill = "e => e.scrollWidth - e.clientWidth"
        for element in self.page.locator("html, .card, dialog[open]").all():
            self.assertEqual(element.evaluate(spill), 0, element.get_attribute("id"))

    def shoot(self, name):
        if screenshots:
            self.page.screenshot(path=screenshots / f"{name}.png", full_page=True)


class Demo(PageTest):
    @classmethod
    def setUpClass(cls):
        cls.levee = cls.start(
            "demo", "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"
        )

    def expect_flow(self, pattern):
        expect(self.page.get_by_role("img", name=re.compile(pattern))).to_be_visible()

    def test_it_shows_the_group_and_polling_disturbs_nobody(self):
        page = self.open(reduced_motion="no-preference")
        self.expect_flow(f"Local hits {SOME}")
        expect(page.locator("#sources")).to_contain_text("shop")
        expect(page.locator("#caches tbody tr")).to_have_count(3)
        expect(page.locator("#nodes")).to_contain_text("this node")
        expect(page.locator("#by-reads")).to_contain_text("product:1")
        self.assertGreater(page.evaluate("document.getAnimations().length"), 0)
        page.emulate_media(reduced_motion="reduce")
        self.assertEqual(page.evaluate("document.getAnimations().length"), 0)
        self.shoot("light")

        field = page.get_by_label("Key to explain")
        field.fill("half typ")
        self.wait_for_a_draw()
        expect(field).to_be_focused()
        expect(field).to_have_value("half typ")

        page.locator(".verdict dd").first.select_text()
        selected = page.evaluate("String(getSelection())")
        self.wait_for_a_draw()
        self.assertEqual(page.evaluate("String(getSelection())"), selected)

    def wait_for_a_draw(self):
        chart = self.page.get_by_role("slider").first
        before = chart.get_attribute("aria-valuetext")
        expect(chart).not_to_have_attribute("aria-valuetext", before)

    def test_it_works_by_keyboard(self):
        page = self.open()
        keyboard = page.keyboard
        keyboard.press("/")
        keyboard.type("product:1\n")
        expect(self.dialog).to_contain_text("product:{id}")
        keyboard.press("Escape")
        expect(page.get_by_label("Key to explain")).to_be_focused()

        chart = page.get_by_role("slider", name="Hit ratio")
        expect(chart).not_to_have_attribute("aria-valuemax", "0")
        self.tab_to(chart)
        keyboard.press("Home")
        expect(chart).to_have_attribute("aria-valuenow", "0")
        keyboard.press("ArrowRight")
        expect(chart).to_have_attribute("aria-valuenow", "1")
        expect(chart).to_have_attribute("aria-valuetext", re.compile("Both tiers"))

        clear = page.get_by_role("button", name="Clear user")
        self.tab_to(clear)
        keyboard.press("Enter")
        expect(self.dialog).to_contain_text("Clear user?")
        keyboard.press("Enter")
        expect(self.notices).to_contain_text("Cleared user.")
        expect(clear).to_be_focused()

    def tab_to(self, target):
        for _ in range(60):
            self.page.keyboard.press("Tab")
            if target.evaluate("e => e === document.activeElement"):
                return
        self.fail(f"Tab never reaches {target}")

    def test_it_fits_a_phone_and_follows_the_dark_scheme(self):
        page = self.open(width=375, color_scheme="dark", has_touch=True)
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        self.assertLess(max(map(int, re.findall(r"\d+", colour))), 50)
        self.assert_fits()
        self.shoot("phone-dark")
        self.press("Degrade source shop")
        self.assert_fits()

    def test_scenarios_each_show_their_guard(self):
        signs = {"stampede": "Merged", "flood": "Filtered", "outage": "Fallback"}
        # Each has a demo of its own, so that none waits for another to end.
        for name, sign in signs.items():
            with self.subTest(name):
                self.levee = self.start(
                    "demo", "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"
                )
                page = self.open()
                scenario = self.scenario(name)
                expect(page.locator("#scenarios")).to_contain_text(scenario["text"])
                self.press(scenario["title"])
                expect(page.locator("#scenarios")).to_contain_text("Running")
                self.assertTrue(self.scenario(name)["is_running"])
                self.expect_flow(f"{sign} {SOME}")
                if name == "outage":
                    expect(self.verdict).to_contain_text("source 'shop'")
                    expect(page.locator("#log")).to_contain_text("source 'shop'")
                self.shoot(name)
                page.close()
                self.levee.stop()

    def scenario(self, name):
        return next(
            x for x in self.levee.api("status")["scenarios"] if x["name"] == name
        )


class Serving(PageTest):
    """A node with no traffic, so that only the page changes what it holds."""

    token = TOKEN

    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        with contextlib.closing(sqlite3.connect(folder / "test.db")) as db, db:
            db.execute("pragma journal_mode = wal")
            db.execute("create table items (id integer primary key, team integer)")
            db.execute("create table notes (name text primary key, body text)")
            db.executemany(
                "insert into items values (?, ?)", [(i, i % 10) for i in range(200)]
            )
            db.executemany(
                "insert into notes values (?, ?)",
                [(key.removeprefix("note:"), MARKUP) for key in ODD_KEYS],
            )
        spares = "".join(
            f'[cache.spare{i}]\nkey = "spare{i}:{{id}}"\nsource = "db"\ntable = "items"\n'
            for i in range(20)
        )
        cls.configuration = folder / "levee.toml"
        cls.configuration.write_text(CONFIGURATION + spares)
        cls.levee = cls.start("serve", cls.configuration)

    def test_it_asks_for_the_token_and_keeps_it_for_the_tab(self):
        self.expected = "status of 401"
        page = self.open(signs_in=False)
        field = page.get_by_label("Token")
        expect(field).to_be_focused()
        page.keyboard.type("wrong ✓\n")
        expect(page.get_by_role("alert")).to_contain_text("refused")
        expect(self.verdict).to_be_hidden()
        self.shoot("token")
        field.fill(TOKEN)
        self.press("Sign in")
        expect(self.verdict).to_contain_text("22 caches")
        page.reload()
        expect(self.verdict).to_be_visible()
        expect(page.locator("#scenarios")).to_be_hidden()
        self.assertEqual(page.evaluate("localStorage.length"), 0)

    def test_keys_and_values_stay_text(self):
        self.levee.read(*ODD_KEYS)
        for key in ODD_KEYS:
            self.levee.api("hot/mark", {"key": key})
            self.addCleanup(self.levee.api, "hot/unmark", {"key": key})
        page = self.open(width=375)
        hot = page.locator("#hot")
        for shown in [*ODD_KEYS[:2], r"note:\u{202e}abc\u{7}", ODD_KEYS[3]]:
            self.press(shown, hot)
            expect(self.dialog.get_by_role("heading")).to_have_text(shown)
            expect(self.dialog).to_contain_text("Holds a value")
            expect(self.dialog).not_to_contain_text('"body"')
            self.press("Show value")
            expect(self.dialog.get_by_label("Value")).to_contain_text(
                f'"body":"{MARKUP}"'
            )
            expect(page.locator("b, img[src=x]")).to_have_count(0)
            self.assert_fits()
            self.press("Close")

    def test_a_key_is_refreshed_and_invalidated_from_its_explanation(self):
        self.open()
        self.look_up("item:7")
        self.press("Refresh")
        expect(self.dialog).to_contain_text("Holds a value")
        self.assertTrue(self.levee.holds("item:7"))
        self.shoot("explain")
        self.press("Invalidate", self.dialog)
        expect(self.dialog).to_contain_text("Invalidated at")
        self.assertFalse(self.levee.holds("item:7"))
        self.press("Close")
        self.look_up("nothing:1")
        expect(self.dialog).to_contain_text("None matches")

    def test_invalidating_takes_keys_and_tags_and_shows_a_refusal(self):
        self.expected = "status of 40[04]"
        keys = ["item:1", "item:2", "item:13", "item:4"]
        self.levee.read(*keys)
        self.open()
        self.press("Invalidate…")
        self.answer("Invalidate", keys="item:1\nnothing:1")
        expect(self.dialog.get_by_role("alert")).to_contain_text("nothing:1")
        self.answer("Invalidate", keys="item:1\n item:2\n", tags="team:3")
        expect(self.notices).to_contain_text("Invalidated 2 keys and 1 tag.")
        self.assertEqual(list(map(self.levee.holds, keys)), [False, False, False, True])

    def test_a_cache_is_warmed_audited_and_cleared(self):
        self.open()
        self.press("Warm item")
        self.answer("Warm")
        expect(self.notices).to_contain_text("Warmed item: 200 keys.")
        self.press("Audit item")
        self.answer("Audit", sample="50")
        expect(self.notices).to_contain_text("Audited item: 50 checked, 0 mismatches.")

        self.press("Clear item")
        self.answer("Cancel")
        self.assertTrue(self.levee.holds("item:199"))
        self.press("Clear item")
        self.answer("Clear", spread="500ms")
        expect(self.notices.get_by_role("progressbar")).to_be_visible()
        expect(self.notices).to_contain_text("Cleared item.")
        self.assertFalse(self.levee.holds("item:199"))

    def test_degrading_shows_in_the_verdict_and_is_undone_from_there(self):
        self.open()
        for kind, name, mode in [
            ("cache", "item", "Bypass"),
            ("source", "db", "Critical"),
        ]:
            self.press(f"Degrade {kind} {name}")
            self.dialog.get_by_role("radio", name=re.compile(f"^{mode}")).check()
            self.answer("Apply")
            expect(self.verdict).to_contain_text(f"{kind} '{name}'")
            self.assertEqual(self.levee.by_hand(f"{kind}s", name), mode.lower())
            self.shoot(f"degraded-{kind}")
            self.press(f"Undo {mode.lower()}", self.verdict)
            expect(self.verdict).not_to_contain_text("Undo")
            self.assertIn(self.levee.by_hand(f"{kind}s", name), (None, "off"))

    def test_hot_keys_and_rules_are_edited(self):
        def rules():
            found = self.levee.api("hot")["rules"]
            return [
                (x["prefix"], x["threshold"], x["window_ms"], x["hold_ms"])
                for x in found
            ]

        page = self.open()
        self.press("Mark…")
        self.answer("Mark", key="item:5", hold="10m")
        expect(page.locator("#hot")).to_contain_text("item:5")
        self.assertTrue(self.levee.explain("item:5")["is_hot"])
        self.press("Unmark item:5")
        expect(page.locator("#hot")).not_to_contain_text("item:5")
        self.assertFalse(self.levee.explain("item:5")["is_hot"])

        self.press("Add rule…")
        self.answer("Save", text="item:", threshold="500", window="1.5s", hold="90s")
        self.press('Edit prefix "item:"')
        self.answer("Save", threshold="700")
        expect(page.locator("#rules")).to_contain_text("700")
        self.assertEqual(rules(), [("item:", 700, 1500, 90_000)])
        self.press('Reset prefix "item:"')
        self.answer("Reset")
        expect(page.locator("#rules")).not_to_contain_text("item:")
        self.assertEqual(rules(), [])

    def test_a_long_table_is_paged_sorted_and_filtered(self):
        caches = self.open().locator("#caches")
        rows = caches.locator("tbody tr")
        expect(rows).to_have_count(10)
        self.press("Show more", caches)
        expect(rows).to_have_count(22)
        self.press("Cache", caches)
        self.press("Cache", caches)
        expect(rows.first).to_contain_text("spare19")
        caches.get_by_label("Filter caches").fill("NOTE:")
        expect(rows).to_have_count(1)

    def test_it_does_not_poll_while_hidden_or_paused(self):
        page = self.open()
        page.clock.install()
        page.evaluate(
            """() => {
              const fetch = window.fetch;
              window.polls = 0;
              window.fetch = (url, options) => {
                if (url === "api/status") window.polls++;
                return fetch(url, options);
              };
              window.hide = (value) => {
                Object.defineProperty(document, "hidden", { value, configurable: true });
                document.dispatchEvent(new Event("visibilitychange"));
              };
            }"""
        )

        def polls_in_a_minute():
            page.evaluate("polls = 0")
            page.clock.run_for(60_000)
            return page.evaluate("polls")

        self.press("Pause")
        expect(self.verdict).to_contain_text("Last known")
        self.assertEqual(polls_in_a_minute(), 0)
        self.press("Resume")
        expect(page).to_have_title("Healthy · Levee")
        page.evaluate("hide(true)")
        expect(page).to_have_title("Levee")
        self.assertEqual(polls_in_a_minute(), 0)
        page.evaluate("hide(false)")
        self.assertGreater(page.evaluate("polls"), 0)

    def test_it_says_when_the_node_stops_answering(self):
        self.expected = "net::ERR_"
        self.levee = self.start("serve", self.configuration)
        page = self.open()
        alert = page.get_by_role("alert")
        page.context.set_offline(True)
        expect(alert).to_contain_text("not answering")
        page.context.set_offline(False)
        expect(alert).to_be_hidden()
        self.levee.stop()
        expect(alert).to_contain_text("not answering")
        expect(page.locator("#contact")).to_contain_text("figures below are old")
        expect(self.verdict).to_contain_text("Last known")
        self.shoot("lost")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    program = Path(sys.argv[1]).resolve()
    if len(sys.argv) == 3:
        screenshots = Path(sys.argv[2])
        screenshots.mkdir(parents=True, exist_ok=True)
    unittest.main(argv=sys.argv[:1])
