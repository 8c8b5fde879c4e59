"""The files of keys that every contender replays: fixed-width records, back to back."""

import random
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from bench.common.build import OUTPUT
from bench.common.console import progress
from bench.local.scenarios import Scenario

BATCH_KEYS = 4096
ZIPF_EXPONENT = 0.99
MASK_64 = 2**64 - 1


def zipf_ranks(key_space: int) -> Iterator[int]:
    """Exact Zipf samples in 1..key_space, by Hörmann and Derflinger's rejection-inversion."""
    power = 1 - ZIPF_EXPONENT
    low = 1.5**power / power - 1
    span = (key_space + 0.5) ** power / power - low
    uniform = random.Random(key_space).random
    while True:
        area = low + span * uniform()
        rank = round((area * power) ** (1 / power))
        if area >= (rank + 0.5) ** power / power - rank**-ZIPF_EXPONENT:
            yield rank


def scramble(rank: int) -> int:
    """A 64-bit bijection, so that popular keys are not neighbours under a weak hash."""
    mixed = rank * 0x9E3779B97F4A7C15 & MASK_64
    return (mixed ^ mixed >> 32) * 0xBF58476D1CE4E5B9 & MASK_64


def encode_key(rank: int, key_type: str) -> bytes:
    number = scramble(rank)
    return number.to_bytes(8, "little") if key_type == "integer" else b"key:%016x" % number


def key_file(name: str, ranks: Iterable[int], key_type: str) -> Path:
    path = OUTPUT / "keys" / f"{name}.{key_type}"
    if not path.exists():
        progress(f"generating {path.name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.partial")
        with partial.open("wb") as file:
            file.writelines(encode_key(rank, key_type) for rank in ranks)
        partial.rename(path)
    return path


def sequence_file(scenario: Scenario) -> Path:
    # A short loop would touch few enough keys to fit the CPU's caches, or the cache under test.
    wanted = max(scenario.entries * (16 if scenario.evicts else 8), 2**21)
    length = wanted - wanted % BATCH_KEYS
    ranks = islice(zipf_ranks(scenario.key_space), length)
    return key_file(f"zipf-{scenario.key_space}-{length}", ranks, scenario.key_type)


def fill_file(scenario: Scenario) -> Path:
    # In rank order, the popular entries would be allocated side by side.
    def shuffled_ranks() -> Iterator[int]:
        yield from random.Random(0).sample(range(1, scenario.entries + 1), scenario.entries)

    return key_file(f"all-{scenario.entries}", shuffled_ranks(), scenario.key_type)
