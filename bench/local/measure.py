"""Warming the contenders up and timing them."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from statistics import median

from bench.common.console import progress
from bench.common.rounds import interleave
from bench.local.contenders import Command
from bench.local.protocol import Contender, Round, setup_requests
from bench.local.scenarios import Cell, Scenario

WARM_UP_ROUND_MS = 100
WARM_UP_ROUNDS = 4
JIT_WARM_UP_ROUNDS = 30
WARM_UP_OPERATIONS_PER_ENTRY = 8


@dataclass(frozen=True)
class Score:
    million_per_second: float
    hit_ratio: float


Results = dict[Cell, dict[str, Score]]


def score(rounds: Sequence[Round]) -> Score:
    return Score(
        median(1000 * each.operations / each.nanoseconds for each in rounds),
        1 - sum(each.misses for each in rounds) / sum(each.operations for each in rounds),
    )


def warm_up(name: str, contender: Contender, scenario: Scenario) -> None:
    """Runs long enough for a JIT compiler, and far enough for an eviction policy, to settle."""
    for request in setup_requests(scenario):
        contender.request(request)
    least_rounds = JIT_WARM_UP_ROUNDS if name == "caffeine" else WARM_UP_ROUNDS
    least_operations = WARM_UP_OPERATIONS_PER_ENTRY * scenario.entries if scenario.evicts else 0
    rounds = operations = 0
    while rounds < least_rounds or operations < least_operations:
        # Both counts, or a JIT compiler would meet the contended paths in a timed round.
        operations += contender.run(1 + rounds % 2, WARM_UP_ROUND_MS).operations
        rounds += 1


def measure(
    programs: Mapping[str, Command], cells: Sequence[Cell], rounds: int, round_ms: int
) -> Results:
    results: Results = {}
    for scenario, its_cells in groupby(cells, key=lambda cell: cell.scenario):
        with ExitStack() as stack:
            contenders = {}
            for name, program in programs.items():
                contenders[name] = stack.enter_context(closing(Contender(program, scenario)))
                warm_up(name, contenders[name], scenario)
            for cell in its_cells:
                progress(str(cell))
                run = partial(Contender.run, threads=cell.threads, milliseconds=round_ms)
                samples = interleave(contenders, rounds, run)
                results[cell] = {name: score(each) for name, each in samples.items()}
    return results
