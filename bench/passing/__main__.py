"""Passes reads to one Redis through Levee and through twemproxy, and holds a flash sale."""

import argparse
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import partial

from bench.common import console
from bench.common.build import OUTPUT, build_benchmark, find_tool
from bench.common.console import format_ratio, positive, print_table
from bench.common.rounds import interleave
from bench.server.client import LOOPBACK
from bench.server.dataset import Dataset
from bench.server.install import build_levee, install_redis
from bench.server.measure import CELLS, LoadGenerator, median_sample
from bench.server.servers import (
    HOT_RULE,
    Server,
    free_port,
    pinned,
    read_all,
    started,
    two_cores,
    warm_server,
)

LEVEE_CONFIG = """\
[server]
listen = "{host}:{port}"
threads = 1

[shared]
url = "redis://{host}:{redis}"
"""
TWEMPROXY_CONFIG = """\
bench:
  listen: {host}:{port}
  redis: true
  servers:
    - {host}:{redis}:1
"""
SALE_SECONDS = {"first second": 1, "next ten": 10}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/passing/run", description=__doc__)
    console.add_filter(parser, "--cells", [*CELLS, "sale"])
    parser.add_argument("--keys", type=positive, default=200_000, help="default: %(default)s")
    parser.add_argument("--value-bytes", type=positive, default=100, help="default: %(default)s")
    parser.add_argument("--connections", type=positive, default=50, help="default: %(default)s")
    console.add_round_options(parser, rounds=5, round_ms=700)
    return parser.parse_args()


def start_proxy(name: str, redis: Server, core: int) -> AbstractContextManager[Server]:
    port, config = free_port(), OUTPUT / f"passing-{name}.conf"
    template = LEVEE_CONFIG + HOT_RULE if name == "levee" else TWEMPROXY_CONFIG
    config.write_text(template.format(host=LOOPBACK, port=port, redis=redis.port))
    if name == "levee":
        return started(name, port, pinned(core, build_levee(), "serve", config))
    stats = ("--stats-addr", LOOPBACK, "--stats-port", str(free_port()))
    return started(name, port, pinned(core, find_tool("nutcracker"), "-c", config, *stats))


def compare(load: LoadGenerator, proxies: dict[str, Server], cells: list[str], rounds: int) -> None:
    rows = []
    for cell in (CELLS[name] for name in cells if name in CELLS):
        console.progress(cell.label)
        samples = interleave(proxies, rounds, partial(load.measure, cell))
        ours, theirs = (median_sample(samples[name]) for name in ("levee", "twemproxy"))
        rows.append(
            [
                cell.label,
                *(f"{each.cpu_microseconds_per_key:.2f}" for each in (ours, theirs)),
                format_ratio(theirs.cpu_microseconds_per_key / ours.cpu_microseconds_per_key),
                *(f"{each.keys_per_second:,.0f}" for each in (ours, theirs)),
            ]
        )
    header = ["", "Levee µs", "twemproxy µs", "ratio", "Levee keys/s", "twemproxy keys/s"]
    print_table("The proxy's CPU time per key", header, rows)


def hold_sale(load: LoadGenerator, levee: Server, redis: Server) -> None:
    """Every client reads one key, which is not hot when the sale begins."""

    def counts() -> list[int]:
        return [
            int(levee.client.info(b"stats")["total_commands_processed"]),
            int(levee.client.info(b"levee")["copy_hits"]),
            int(redis.client.info(b"stats")["keyspace_hits"]),
        ]

    rows = []
    for phase, seconds in SALE_SECONDS.items():
        sale = replace(load, dataset=replace(load.dataset, keys=1), milliseconds=1000 * seconds)
        before = counts()
        sale.measure(CELLS["get"], levee)
        reads, copied, lookups = (new - old for new, old in zip(counts(), before, strict=True))
        figures = (f"{each:,}" for each in (reads, reads - copied, lookups))
        rows.append([phase, *figures, f"{copied / reads:.3%}"])
    header = ["", "reads", "passed on", "all lookups in Redis", "kept away"]
    print_table("A flash sale on one key", header, rows)


def main() -> None:
    options = parse_options()
    server_core, load_core = two_cores()
    dataset = Dataset(options.keys, options.value_bytes, 1)
    load_program = build_benchmark("levee_bench_load")
    load = LoadGenerator(load_program, load_core, dataset, options.connections, options.round_ms)
    with ExitStack() as stack:
        redis = stack.enter_context(warm_server("redis", install_redis(), dataset, server_core))
        proxies = {
            name: stack.enter_context(start_proxy(name, redis, server_core))
            for name in ("levee", "twemproxy")
        }
        for proxy in proxies.values():
            read_all(proxy.client, dataset)
        compare(load, proxies, options.cells, options.rounds)
        if "sale" in options.cells:
            hold_sale(load, proxies["levee"], redis)


if __name__ == "__main__":
    console.run_main(main)
