"""The runner's side of the line protocol that bench/README.md describes."""

import shlex
import signal
import subprocess
from dataclasses import dataclass

from bench.common.build import BenchmarkError
from bench.local.contenders import Command
from bench.local.key_files import fill_file, sequence_file
from bench.local.scenarios import Cell, Scenario


@dataclass(frozen=True)
class Round:
    operations: int
    misses: int
    nanoseconds: int


def command_line(program: Command, scenario: Scenario) -> Command:
    keys = sequence_file(scenario)
    return [*program, scenario.key_type, scenario.workload, str(scenario.capacity), str(keys)]


def setup_requests(scenario: Scenario) -> list[str]:
    return [] if scenario.evicts else [f"fill {fill_file(scenario)}"]


def shell_command(program: Command, cell: Cell, milliseconds: int) -> str:
    """A pipeline that runs one cell without the runner, to be put under a profiler."""
    requests = [*setup_requests(cell.scenario), f"run {cell.threads} {milliseconds}"]
    feed = shlex.join(["printf", r"%s\n", *requests])
    return f"{feed} | {shlex.join(command_line(program, cell.scenario))}"


class Contender:
    """One process with one cache.

    It is suspended between requests, so that its garbage collection and maintenance
    are paid for in its own rounds and not in a rival's.
    """

    def __init__(self, program: Command, scenario: Scenario) -> None:
        self._command = command_line(program, scenario)
        self._process = subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def request(self, line: str) -> str:
        assert self._process.stdin and self._process.stdout
        self._process.send_signal(signal.SIGCONT)
        try:
            self._process.stdin.write(f"{line}\n")
            reply: str = self._process.stdout.readline()
        except BrokenPipeError:
            reply = ""
        if not reply:
            raise BenchmarkError(f"{shlex.join(self._command)} ended without answering '{line}'")
        self._process.send_signal(signal.SIGSTOP)
        return reply

    def run(self, threads: int, milliseconds: int) -> Round:
        reply = self.request(f"run {threads} {milliseconds}")
        operations, misses, nanoseconds, _checksum = map(int, reply.split())
        return Round(operations, misses, nanoseconds)
