"""Checks what is shipped beside the program against the program.

Usage: python test_packaging.py PATH_TO_LEVEE

It needs promtool and redis-server on PATH.
"""

import contextlib
import json
import os
import re
import socket
import sqlite3
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

CONFIGURATION = r"""
[server]
listen = "127.0.0.1:0"
admin = "127.0.0.1:0"

[shared]
url = "REDIS_URL"

[source.shop]
url = "sqlite:shop.db"

[cache.'say "a\b"']
key = "user:{id}"
source = "shop"
table = "users"
bloom = true
warm = "all"
audit_every = "1s"

[cache.trial]
key = "trial:{id}"
source = "shop"
table = "users"
shadow = true
"""


def read(path):
    return (ROOT / path).read_text()


def run(*command, **options):
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=30, check=False, **options
    )
    if result.returncode != 0:
        raise AssertionError(f"{command}:\n{result.stdout}{result.stderr}")
    return result.stdout


def wait_for(pattern, get_text):
    deadline = time.monotonic() + 20
    while not (match := re.search(pattern, text := get_text(), re.MULTILINE)):
        if time.monotonic() > deadline:
            raise AssertionError(f"no {pattern} in:\n{text}")
        time.sleep(0.05)
    return match


def start(*command, until):
    """Runs a server for as long as the tests, and returns the match in its log."""
    log = folder / f"{Path(command[0]).name}.log"
    with log.open("w") as output:
        server = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    unittest.addModuleCleanup(server.wait)
    unittest.addModuleCleanup(server.kill)
    return wait_for(until, log.read_text)


def setUpModule():
    global folder, redis_url
    folder = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    with contextlib.closing(sqlite3.connect(folder / "shop.db")) as database:
        database.executescript(
            "create table users (id integer primary key, name text);"
            "insert into users values (1, 'Ada');"
        )
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = str(spare.getsockname()[1])
    start("redis-server", "--bind", "127.0.0.1", "--port", port, until="Ready to")
    redis_url = f"redis://127.0.0.1:{port}"


class Monitoring(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        (folder / "levee.toml").write_text(
            CONFIGURATION.replace("REDIS_URL", redis_url)
        )
        url = start(levee, "serve", until=r"dashboard on (http://\S+)\n")[1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def scrape():
            with direct.open(f"{url}/metrics", timeout=10) as response:
                return response.read().decode()

        # These appear only once there is something to tell.
        for late in "audit_checked_total", "log_lag_seconds", "connections":
            cls.metrics = wait_for(f"^levee_{late}", scrape).string
        cls.names = set(re.findall(r"^levee_(\w+)", cls.metrics, re.MULTILINE))

    def test_metrics_pass_promtool(self):
        self.assertIn(r'levee_reads_total{cache="say \"a\\b\"",', self.metrics)
        run("promtool", "check", "metrics", input=self.metrics)

    def test_every_rule_passes_a_test(self):
        tests = "tests/packaging/alerts_test.yml"
        run("promtool", "test", "rules", ROOT / tests)
        self.assertEqual(
            set(re.findall(r"- alert: (\w+)", read("packaging/monitoring/alerts.yml"))),
            set(re.findall(r"- alertname: (\w+)", read(tests))),
        )

    def test_rules_and_grafana_use_real_metrics(self):
        for file in "alerts.yml", "grafana.json":
            with self.subTest(file):
                text = read(f"packaging/monitoring/{file}")
                used = set(re.findall(r"\blevee_(\w+)", text))
                self.assertTrue(used)
                self.assertEqual(used - self.names, set())

    def test_grafana_queries_parse(self):
        text = read("packaging/monitoring/grafana.json")
        panels = json.loads(text.replace("$__rate_interval", "1m"))["panels"]
        queries = [target["expr"] for panel in panels for target in panel["targets"]]
        rules = [{"record": f"q{i}", "expr": query} for i, query in enumerate(queries)]
        file = folder / "queries.json"
        file.write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
        run("promtool", "check", "rules", file)

    def test_the_manual_lists_the_real_metrics(self):
        manual = read("docs/operating.md")
        section = manual.partition("\n## Metrics\n")[2].partition("\n## ")[0]
        listed = set(re.findall(r"\blevee_(\w+)", manual))
        for row in re.findall(r"^\|.*", section, re.MULTILINE):
            # As in: `a_` and `b_`, each with `x` and `y`; `z`
            for part in row.split(";"):
                words = re.findall(r"`(\w+)`", part)
                heads = [word for word in words if word.endswith("_")] or [""]
                listed |= {h + w for h in heads for w in words if w not in heads}
        families = re.findall(r"^# TYPE levee_(\w+)", self.metrics, re.MULTILINE)
        self.assertEqual(listed, set(families))


def usage(*command):
    """The names of a command's options and subcommands, and of theirs."""
    text = run(levee, *command, "--help")
    for options in re.findall(r"^  (-\S+)", text, re.MULTILINE):
        yield from options.split(",")
    listing = text.partition("Subcommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (\w+)", listing, re.MULTILINE):
        yield name
        yield from usage(*command, name)


class Usage(unittest.TestCase):
    def test_the_man_page_and_completions_name_everything(self):
        names = set(usage())
        self.assertLessEqual({"serve", "unmark", "-n", "--window"}, names)
        # Only where a word is a name, and not part of a description.
        tags = re.findall(r"^\.TP\n(.*)", read("packaging/levee.1"), re.MULTILINE)
        zsh = read("packaging/completion/levee.zsh")
        fish = re.sub(r" -d .*", "", read("packaging/completion/levee.fish"))
        texts = {
            "man": re.sub(r"\\f.", " ", " ".join(tags)).replace("\\-", "-"),
            "bash": read("packaging/completion/levee.bash"),
            "zsh": re.sub(r"\[[^]\n]*]|(?<=\w):\w+ .*", "", zsh),
            "fish": fish.replace(" -l ", " --").replace(" -s ", " -"),
        }
        for name, text in texts.items():
            with self.subTest(name):
                self.assertEqual(names - set(re.findall(r"[\w-]+", text)), set())


class Configurations(unittest.TestCase):
    def check(self, text):
        text = re.sub(r'"postgresql://.*"', '"sqlite:shop.db"', text)
        text = re.sub(r'"redis://.*"', f'"{redis_url}"', text)
        file = folder / "shipped.toml"
        file.write_text(text.replace("/var/lib/levee", "state"))
        secrets = dict.fromkeys(re.findall(r"\$\{(\w+)", text), "secret")
        run(levee, "check", file, env=os.environ | secrets)

    def test_the_package_with_init_appended(self):
        caches = run(levee, "init", folder / "shop.db")
        self.check(read("packaging/debian/levee.toml") + caches)

    def test_the_package_with_its_settings_uncommented(self):
        self.check(re.sub(r"(?m)^#(?=\S)", "", read("packaging/debian/levee.toml")))

    def test_the_sidecar(self):
        manifest = read("packaging/kubernetes/sidecar.yaml")
        block = manifest.partition("levee.toml: |\n")[2].partition("\n---")[0]
        self.check(textwrap.dedent(block))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    levee = Path(sys.argv.pop(1)).resolve()
    unittest.main()
