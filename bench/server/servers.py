"""Starting a server on one core, with the dataset in its memory."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.common.build import OUTPUT, BenchmarkError
from bench.server.client import LOOPBACK, Client
from bench.server.dataset import Dataset

START_TIMEOUT_SECONDS = 30
LEVEE_CONFIG = """\
[server]
listen = "{host}:{port}"
threads = 1
memory = "{megabytes}MB"

[source.bench]
url = {url}

[cache.item]
key = "item:{{id}}"
source = "bench"
table = "items"
ttl = "24h"
"""
HOT_RULE = """
[[hot]]
prefix = "item:"
threshold = 1000
"""


@dataclass(frozen=True)
class Server:
    name: str
    pid: int
    port: int
    client: Client

    def cpu_nanoseconds(self) -> int:
        """User and system time over all threads. /proc/PID/stat has only 10 ms ticks."""
        process_cpu_clock = ~self.pid << 3 | 2  # What clock_getcpuclockid returns on Linux.
        return time.clock_gettime_ns(process_cpu_clock)

    def source_queries(self) -> int:
        """Levee answers a miss with the value, so its replies alone do not prove a hit."""
        is_levee = self.name.startswith("levee")
        return int(self.client.info(b"levee")["source_queries"]) if is_levee else 0


def pinned(core: int, *command: str | Path) -> list[str]:
    return ["taskset", "--cpu-list", str(core), *map(str, command)]


def two_cores() -> tuple[int, int]:
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise BenchmarkError("the server and the load generator need a core each")
    return cores[0], cores[1]


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def levee_arguments(name: str, port: int, dataset: Dataset) -> list[str]:
    megabytes = 64 + 2 * dataset.keys * (dataset.value_bytes + 200) // 10**6
    url = json.dumps(f"sqlite:{dataset.sqlite_file()}", ensure_ascii=False)
    config = OUTPUT / f"{name}.toml"
    settings = LEVEE_CONFIG.format(host=LOOPBACK, port=port, megabytes=megabytes, url=url)
    config.write_text(settings + (HOT_RULE if name == "levee-hot" else ""))
    return ["serve", str(config)]


def peer_arguments(port: int) -> list[str]:
    return ["--bind", LOOPBACK, "--port", str(port), "--save", "", "--appendonly", "no"]


def connect(process: subprocess.Popen[bytes], port: int, log: Path) -> Client:
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return Client(port)
        except ConnectionRefusedError:
            time.sleep(0.05)
    raise BenchmarkError(f"{log.stem} did not start:\n{log.read_text()}")


def store_all(client: Client, dataset: Dataset) -> None:
    for batch in dataset.batches():
        client.call(b"MSET", *(word for n in batch for word in (dataset.key(n), dataset.value(n))))


def read_all(client: Client, dataset: Dataset) -> None:
    """Warms Levee, and proves that every server returns the same bytes."""
    for batch in dataset.batches():
        values = client.call(b"MGET", *map(dataset.key, batch))
        assert isinstance(values, list)
        for number, value in zip(batch, values, strict=True):
            if value != dataset.value(number):
                raise BenchmarkError(f"expected {dataset.value(number)!r}, read {value!r}")


@contextmanager
def started(name: str, port: int, command: list[str]) -> Iterator[Server]:
    log = OUTPUT / f"{name}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, cwd=OUTPUT)
    try:
        with closing(connect(process, port, log)) as client:
            yield Server(name, process.pid, port, client)
    finally:
        process.kill()
        process.wait()


@contextmanager
def warm_server(name: str, program: Path, dataset: Dataset, core: int) -> Iterator[Server]:
    port = free_port()
    is_levee = name.startswith("levee")
    arguments = levee_arguments(name, port, dataset) if is_levee else peer_arguments(port)
    with started(name, port, pinned(core, program, *arguments)) as server:
        if not is_levee:
            store_all(server.client, dataset)
        read_all(server.client, dataset)
        yield server
