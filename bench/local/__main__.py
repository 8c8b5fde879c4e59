"""Runs Levee's local cache beside other in-process caches, and prints Markdown tables."""

import argparse

from bench.common import console
from bench.common.build import BenchmarkError
from bench.local.contenders import BUILDERS
from bench.local.measure import measure
from bench.local.memory import print_memory
from bench.local.protocol import shell_command
from bench.local.report import print_report
from bench.local.scenarios import KEY_TYPES, SIZES, THREAD_COUNTS, WORKLOADS, Cell, all_cells

PROFILE_MS = 10_000


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/local/run", description=__doc__)
    console.add_filter(parser, "--only", BUILDERS)
    console.add_filter(parser, "--workload", WORKLOADS)
    console.add_filter(parser, "--size", SIZES)
    console.add_filter(parser, "--keys", KEY_TYPES)
    console.add_filter(parser, "--threads", [str(count) for count in THREAD_COUNTS])
    console.add_round_options(parser, rounds=7, round_ms=100)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--memory", action="store_true", help="measure only Levee's memory")
    mode.add_argument(
        "--commands", action="store_true", help="print a shell command for each cell, to profile"
    )
    return parser.parse_args()


def select_cells(options: argparse.Namespace) -> list[Cell]:
    cells = [
        cell
        for cell in all_cells()
        if cell.scenario.workload in options.workload
        and cell.scenario.size in options.size
        and cell.scenario.key_type in options.keys
        and str(cell.threads) in options.threads
    ]
    if not cells:
        raise BenchmarkError("no cell matches these filters")
    return cells


def main() -> None:
    options = parse_options()
    if options.memory:
        print_memory(options.keys)
        return
    cells = select_cells(options)
    programs = console.prepare_available(BUILDERS, options.only)
    if options.commands:
        for cell in cells:
            for name, program in programs.items():
                print(f"# {name}: {cell}\n{shell_command(program, cell, PROFILE_MS)}")
        return
    print_report(measure(programs, cells, options.rounds, options.round_ms))
    if "levee" in programs and cells == all_cells():
        print_memory(options.keys)


if __name__ == "__main__":
    console.run_main(main)
