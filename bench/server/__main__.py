"""Runs the Levee server beside Redis and Valkey, and prints Markdown tables."""

import argparse
import re
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench.common import console
from bench.common.build import build_benchmark, run_tool
from bench.common.console import positive
from bench.common.rounds import interleave
from bench.server.dataset import Dataset
from bench.server.install import INSTALLERS
from bench.server.measure import CELLS, LoadGenerator, median_sample
from bench.server.report import Results, print_report
from bench.server.servers import two_cores, warm_server

# Twelve digits is how redis-benchmark spells __rand_int__.
KEY_DIGITS = {"plain": 1, "padded": 12}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/server/run", description=__doc__)
    console.add_filter(parser, "--only", INSTALLERS)
    console.add_filter(parser, "--cells", CELLS)
    parser.add_argument("--keys", type=positive, default=1_000_000, help="default: %(default)s")
    parser.add_argument("--value-bytes", type=positive, default=100, help="default: %(default)s")
    parser.add_argument("--spelling", choices=KEY_DIGITS, default="plain", help="default: plain")
    parser.add_argument("--connections", type=positive, default=50, help="default: %(default)s")
    parser.add_argument("--hot", action="store_true", help="the peer is Levee with a [[hot]] rule")
    console.add_round_options(parser, rounds=7, round_ms=700)
    return parser.parse_args()


def version(program: Path) -> str:
    match = re.search(r"\d+(\.\d+)+", run_tool(program, "--version"))
    return match[0] if match else "(unknown version)"


def main() -> None:
    options = parse_options()
    server_core, load_core = two_cores()
    dataset = Dataset(options.keys, options.value_bytes, KEY_DIGITS[options.spelling])
    load_program = build_benchmark("levee_bench_load")
    load = LoadGenerator(load_program, load_core, dataset, options.connections, options.round_ms)
    programs = console.prepare_available(INSTALLERS, ["levee"] if options.hot else options.only)
    if options.hot:
        programs["levee-hot"] = programs["levee"]
    print(
        ", ".join(f"{name} {version(program)}" for name, program in programs.items())
        + f": {dataset.keys:,} {options.spelling} keys, {dataset.value_bytes}-byte values,"
        + f" {load.connections} connections."
    )
    results: Results = {}
    with ExitStack() as stack:
        servers = {}
        for name, program in programs.items():
            servers[name] = stack.enter_context(warm_server(name, program, dataset, server_core))
            console.progress(f"{name} is warm: pid {servers[name].pid}, port {servers[name].port}")
        for cell in (CELLS[name] for name in options.cells):
            console.progress(cell.label)
            samples = interleave(servers, options.rounds, partial(load.measure, cell))
            results[cell] = {name: median_sample(each) for name, each in samples.items()}
    print_report(results)


if __name__ == "__main__":
    console.run_main(main)
