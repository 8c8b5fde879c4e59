"""Times TLS with a user's rights beside Redis, and the admin port and reloads on a large node."""

import argparse
import json
import os
import signal
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from statistics import median
from typing import Any

from bench.common import console
from bench.common.build import OUTPUT, BenchmarkError, find_tool, run_tool
from bench.common.console import format_ratio, positive, print_table
from bench.common.rounds import interleave
from bench.server.client import LOOPBACK
from bench.server.dataset import Dataset
from bench.server.install import build_levee, install_redis
from bench.server.servers import (
    Server,
    free_port,
    levee_arguments,
    peer_arguments,
    pinned,
    read_all,
    started,
    store_all,
    two_cores,
)

CERTIFICATE = OUTPUT / "admin.pem"
# redis-benchmark spells its random numbers so.
KEY_DIGITS = 12
LEVEE_ACCESS = f"""\
admin = false
tls_cert = {json.dumps(str(CERTIFICATE))}
[user.app]
password = "app"
caches = ["item"]
"""
SPARE_CACHE = """
[cache.spare{0}]
key = "spare{0}:{{id}}"
source = "bench"
table = "items"
"""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/admin/run", description=__doc__)
    console.add_filter(parser, "--parts", ["tls", "admin"])
    parser.add_argument("--keys", type=positive, default=100_000, help="default: %(default)s")
    parser.add_argument("--caches", type=positive, default=5, help="default: %(default)s")
    parser.add_argument("--value-bytes", type=positive, default=100, help="default: %(default)s")
    parser.add_argument("--rounds", type=positive, default=5, help="default: %(default)s")
    return parser.parse_args()


def levee_command(port: int, dataset: Dataset, server: str, more: str = "") -> list[str]:
    """With further settings under [server], and further tables."""
    arguments = levee_arguments("levee-admin", port, dataset)
    config = OUTPUT / "levee-admin.toml"
    config.write_text(config.read_text().replace("\n[source", f"{server}\n[source", 1) + more)
    return [str(build_levee()), *arguments]


def read_over_tls(dataset: Dataset, pipeline: int, reads: int, target: tuple[Server, int]) -> float:
    """Returns the server's CPU microseconds a key."""
    server, port = target
    login = ("--tls", "--insecure", "--user", "app", "-a", "app", "-p", str(port))
    load = ("-n", str(reads), "-P", str(pipeline), "-r", str(dataset.keys), "-q")
    command = pinned(two_cores()[1], find_tool("redis-benchmark"), *login, *load)
    before = server.cpu_nanoseconds()
    run_tool(*command, "GET", "item:__rand_int__")
    return (server.cpu_nanoseconds() - before) / reads / 1e3


def compare_tls(dataset: Dataset, rounds: int) -> None:
    subject = ("-subj", "/CN=bench", "-keyout", str(CERTIFICATE), "-out", str(CERTIFICATE))
    run_tool("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", *subject)
    core, ours, plain, theirs = two_cores()[0], free_port(), free_port(), free_port()
    tls = ("--tls-port", str(theirs), "--tls-auth-clients", "no")
    files = ("--tls-cert-file", CERTIFICATE, "--tls-key-file", CERTIFICATE)
    user = ("--user", "app", "on", ">app", "~item:*", "+@read")
    peer = pinned(core, install_redis(), *peer_arguments(plain), *tls, *files, *user)
    with ExitStack() as stack:
        redis = stack.enter_context(started("redis", plain, peer))
        store_all(redis.client, dataset)
        command = levee_command(ours, dataset, LEVEE_ACCESS, 'warm = "all"\n')
        levee = stack.enter_context(started("levee", ours, pinned(core, *command)))
        targets = {"levee": (levee, ours), "redis": (redis, theirs)}
        rows = []
        for pipeline, reads in ((1, 60_000), (16, 500_000), (64, 1_000_000)):
            samples = interleave(targets, rounds, partial(read_over_tls, dataset, pipeline, reads))
            times = [median(samples[name]) for name in targets]
            figures = (f"{each:.2f}" for each in times)
            rows.append([f"pipeline {pipeline}", *figures, format_ratio(times[1] / times[0])])
    print_table("CPU µs a hit, over TLS as a user", ["", "Levee", "Redis", "ratio"], rows)


class Node:
    def __init__(self, server: Server, admin_port: int) -> None:
        self.server = server
        self._url = f"http://{LOOPBACK}:{admin_port}"
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def fetch(self, path: str, body: bytes | None = None) -> bytes:
        with self._opener.open(self._url + path, body) as response:
            return bytes(response.read())

    def run_job(self, path: str, body: dict[str, Any]) -> None:
        job = json.loads(self.fetch(path, json.dumps(body).encode()))
        while job["is_running"]:
            time.sleep(0.001)
            job = json.loads(self.fetch(f"/api/job?id={job['id']}"))
        if job["trouble"]:
            raise BenchmarkError(job["trouble"])

    def reload(self, old: str, new: str) -> None:
        config, log = OUTPUT / "levee-admin.toml", OUTPUT / "levee.log"
        config.write_text(config.read_text().replace(old, new))
        before = log.read_text().count("is reloaded")
        os.kill(self.server.pid, signal.SIGHUP)
        while (said := log.read_text()).count("is reloaded") == before:
            if "is refused" in said:
                raise BenchmarkError(said)
            time.sleep(0.001)


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1e3 * (time.perf_counter() - start)


def time_admin(dataset: Dataset, caches: int, rounds: int) -> None:
    port, admin, theirs = free_port(), free_port(), free_port()
    spares = "".join(map(SPARE_CACHE.format, range(1, caches)))
    command = levee_command(port, dataset, f'admin = "{LOOPBACK}:{admin}"\n', spares)
    keys = [dataset.key(number) for number in range(min(dataset.keys, 10_000))]
    batch = json.dumps({"keys": [key.decode() for key in keys]}).encode()
    with (
        started("levee", port, command) as levee,
        started("redis", theirs, [str(install_redis()), *peer_arguments(theirs)]) as redis,
    ):
        node = Node(levee, admin)
        read_all(levee.client, dataset)
        works: dict[str, Callable[[], object]] = {
            "/api/status": partial(node.fetch, "/api/status"),
            "/api/hot": partial(node.fetch, "/api/hot"),
            "/metrics": partial(node.fetch, "/metrics"),
            "/api/explain": partial(node.fetch, "/api/explain?key=item:1"),
            "an audit of 1,000": partial(node.run_job, "/api/audit", {"cache": "item"}),
            "a reload that changes nothing": partial(node.reload, "", ""),
        }
        rows = [
            [name, f"{median(milliseconds(work) for _ in range(rounds)):.1f}"]
            for name, work in works.items()
        ]

        def cpu_of(server: Server, remove: Callable[[], object]) -> float:
            few = Dataset(len(keys), dataset.value_bytes, dataset.key_digits)
            (store_all if server is redis else read_all)(server.client, few)
            before = server.cpu_nanoseconds()
            remove()
            return (server.cpu_nanoseconds() - before) / len(keys) / 1e3

        ways = {
            "Levee, HTTP": partial(cpu_of, levee, partial(node.fetch, "/api/invalidate", batch)),
            "Levee, DEL": partial(cpu_of, levee, partial(levee.client.call, b"DEL", *keys)),
            "Redis, DEL": partial(cpu_of, redis, partial(redis.client.call, b"DEL", *keys)),
        }
        samples = interleave(ways, 3 * rounds, lambda way: way())
        changing = partial(node.reload, "[source.bench]", '[source.bench]\ntimeout = "3s"')
        rows.append(["a reload that changes every cache", f"{milliseconds(changing):.1f}"])
    print_table(f"{dataset.keys:,} entries, {caches} caches", ["", "ms"], rows)
    times = [[name, f"{median(each):.2f}"] for name, each in samples.items()]
    print_table(f"Invalidating {len(keys):,} keys at once", ["", "CPU µs a key"], times)


def main() -> None:
    options = parse_options()
    OUTPUT.mkdir(parents=True, exist_ok=True)
    dataset = Dataset(options.keys, options.value_bytes, KEY_DIGITS)
    if "tls" in options.parts:
        compare_tls(dataset, options.rounds)
    if "admin" in options.parts:
        time_admin(dataset, options.caches, options.rounds)


if __name__ == "__main__":
    console.run_main(main)
