"""Interleaved measurement, so that a machine's changing mood falls on all contenders alike."""

from collections.abc import Callable, Mapping
from typing import TypeVar

Contender = TypeVar("Contender")
Sample = TypeVar("Sample")


def interleave(
    contenders: Mapping[str, Contender], rounds: int, measure: Callable[[Contender], Sample]
) -> dict[str, list[Sample]]:
    """Measures each contender once a round. The order rotates, so none is always first."""
    names = list(contenders)
    samples: dict[str, list[Sample]] = {name: [] for name in names}
    for round_number in range(rounds):
        first = round_number % len(names)
        for name in names[first:] + names[:first]:
            samples[name].append(measure(contenders[name]))
    return samples
