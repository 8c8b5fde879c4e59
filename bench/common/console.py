"""The runners' shared command-line behaviour: results on stdout, progress on stderr."""

import argparse
import signal
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeVar

from bench.common.build import BenchmarkError, UnavailableError

Prepared = TypeVar("Prepared")


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints a Markdown table that also lines up in a terminal."""
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    print(f"\n### {title}\n")
    for label, *figures in (header, rule, *rows):
        cells = [label.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
        print(f"| {' | '.join(cells)} |", flush=True)


def format_ratio(ratio: float) -> str:
    return f"{ratio:.2f}x"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return int(text)


def add_filter(parser: argparse.ArgumentParser, flag: str, choices: Collection[str]) -> None:
    """Adds an option that takes a comma-separated subset of the choices; all by default."""

    def subset(text: str) -> list[str]:
        chosen = text.split(",")
        for word in chosen:
            if word not in choices:
                raise argparse.ArgumentTypeError(f"{word} is not one of {', '.join(choices)}")
        return [choice for choice in choices if choice in chosen]

    parser.add_argument(
        flag, type=subset, default=list(choices), metavar="LIST", help=",".join(choices)
    )


def add_round_options(parser: argparse.ArgumentParser, rounds: int, round_ms: int) -> None:
    parser.add_argument("--rounds", type=positive, default=rounds, help=f"default: {rounds}")
    parser.add_argument("--round-ms", type=positive, default=round_ms, help=f"default: {round_ms}")


def prepare_available(
    preparers: Mapping[str, Callable[[], Prepared]], names: Sequence[str]
) -> dict[str, Prepared]:
    """Builds or installs the named contenders, and says which had to be skipped."""
    prepared = {}
    for name in names:
        progress(f"preparing {name}")
        try:
            prepared[name] = preparers[name]()
        except UnavailableError as reason:
            print(f"{name}: skipped, {reason}.")
    if not prepared:
        raise BenchmarkError("no contender can run")
    return prepared


def run_main(main: Callable[[], None]) -> None:
    # Unwinding, rather than dying on the spot, stops the child processes.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except BenchmarkError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("interrupted")
