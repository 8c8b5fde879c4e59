"""Putting a server under load and accounting for its time."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median

from bench.common.build import BenchmarkError, run_tool
from bench.server.dataset import Dataset
from bench.server.servers import Server, pinned


@dataclass(frozen=True)
class Cell:
    label: str
    pipeline: int = 1
    keys_per_command: int = 1


CELLS = {
    "get": Cell("no pipeline"),
    "p16": Cell("pipeline 16", pipeline=16),
    "p64": Cell("pipeline 64", pipeline=64),
    "mget": Cell("MGET 100", keys_per_command=100),
}


@dataclass(frozen=True)
class Sample:
    cpu_microseconds_per_key: float
    keys_per_second: float
    p99_milliseconds: float
    busy_share: float


def median_sample(samples: Sequence[Sample]) -> Sample:
    return Sample(*map(median, zip(*map(astuple, samples), strict=True)))


@dataclass(frozen=True)
class LoadGenerator:
    program: Path
    core: int
    dataset: Dataset
    connections: int
    milliseconds: int

    def measure(self, cell: Cell, server: Server) -> Sample:
        options = {
            "--port": server.port,
            "--connections": self.connections,
            "--milliseconds": self.milliseconds,
            "--keys": self.dataset.keys,
            "--key-digits": self.dataset.key_digits,
            "--pipeline": cell.pipeline,
            "--mget": cell.keys_per_command,
        }
        arguments = (str(word) for option in options.items() for word in option)
        command = pinned(self.core, self.program, *arguments)
        queries_before, cpu_before = server.source_queries(), server.cpu_nanoseconds()
        keys, nanoseconds, p99_nanoseconds = map(int, run_tool(*command).split())
        cpu_nanoseconds = server.cpu_nanoseconds() - cpu_before
        if queries := server.source_queries() - queries_before:
            raise BenchmarkError(f"{server.name} queried its source {queries} times: not all hits")
        return Sample(
            cpu_microseconds_per_key=cpu_nanoseconds / keys / 1e3,
            keys_per_second=keys / nanoseconds * 1e9,
            p99_milliseconds=p99_nanoseconds / 1e6,
            busy_share=cpu_nanoseconds / nanoseconds,
        )
