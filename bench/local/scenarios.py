"""What is measured. A scenario is one cache; a cell is a scenario at one thread count."""

from dataclasses import dataclass
from itertools import product

WORKLOADS = {"read": "read", "mixed": "75/25", "evict": "get-or-insert"}
SIZES = {"32k": 32_000, "1M": 1_000_000, "one-key": 1}
KEY_TYPES = ("integer", "string")
THREAD_COUNTS = (1, 2, 16)


@dataclass(frozen=True)
class Scenario:
    workload: str
    size: str
    key_type: str

    @property
    def evicts(self) -> bool:
        return self.workload == "evict"

    @property
    def entries(self) -> int:
        return SIZES[self.size]

    @property
    def key_space(self) -> int:
        return self.entries * 10 if self.evicts else self.entries

    @property
    def capacity(self) -> int:
        # Sharded caches evict before they are full; headroom keeps every key resident.
        return self.entries if self.evicts else max(self.entries, SIZES["32k"]) * 5 // 4


@dataclass(frozen=True)
class Cell:
    scenario: Scenario
    threads: int

    @property
    def is_contention_check(self) -> bool:
        return self.threads > 2 or self.scenario.entries == 1

    def __str__(self) -> str:
        scenario = self.scenario
        threads = "1 thread" if self.threads == 1 else f"{self.threads} threads"
        return f"{WORKLOADS[scenario.workload]}, {scenario.size}, {scenario.key_type}, {threads}"


def all_cells() -> list[Cell]:
    """Cells of one scenario are adjacent, so that they can share a warm process."""
    cells = []
    for workload, size, key_type in product(WORKLOADS, ("32k", "1M"), KEY_TYPES):
        thread_counts = (1, 2, 16) if (size, key_type) == ("32k", "string") else (1, 2)
        cells += [Cell(Scenario(workload, size, key_type), count) for count in thread_counts]
    for workload, count in product(("read", "mixed"), (2, 16)):
        cells.append(Cell(Scenario(workload, "one-key", "string"), count))
    return cells
