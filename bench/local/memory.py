"""The table of Levee's memory overhead."""

from collections.abc import Sequence

from bench.common.build import build_benchmark, run_tool
from bench.common.console import print_table

# Two sizes, since a table that grows by doubling can look good at one.
CAPACITIES = (1_000_000, 700_000)


def print_memory(key_types: Sequence[str]) -> None:
    program = build_benchmark("levee_bench_memory")
    rows = [
        [f"{capacity:,}", *(run_tool(program, keys, str(capacity)).strip() for keys in key_types)]
        for capacity in CAPACITIES
    ]
    header = ["entries", *(f"{keys} keys" for keys in key_types)]
    print_table("Levee's resident bytes per entry, beyond key and value", header, rows)
