"""The tables. Every ratio is above 1 where Levee is ahead."""

from collections.abc import Callable, Mapping

from bench.common.console import format_ratio, print_table
from bench.server.measure import Cell, Sample

Results = dict[Cell, dict[str, Sample]]
Lead = Callable[[float, list[float]], float]


def lower_is_better(levee: float, peers: list[float]) -> float:
    return min(peers) / levee


def higher_is_better(levee: float, peers: list[float]) -> float:
    return levee / max(peers)


def format_row(figures: Mapping[str, float], style: str, lead: Lead | None) -> dict[str, str]:
    row = {name: format(figure, style) for name, figure in figures.items()}
    peers = [figure for name, figure in figures.items() if name != "levee"]
    if lead and peers and "levee" in figures:
        row["vs better peer"] = format_ratio(lead(figures["levee"], peers))
    return row


def print_report(results: Results) -> None:
    def table(title: str, figure: Callable[[Sample], float], style: str, lead: Lead | None) -> None:
        rows = [
            {"cell": cell.label}
            | format_row({name: figure(each) for name, each in samples.items()}, style, lead)
            for cell, samples in results.items()
        ]
        print_table(title, list(rows[0]), [list(row.values()) for row in rows])

    table("CPU microseconds per key", lambda s: s.cpu_microseconds_per_key, ".3f", lower_is_better)
    table("Keys a second", lambda s: s.keys_per_second, ",.0f", higher_is_better)
    table("p99 round trip, milliseconds", lambda s: s.p99_milliseconds, ".2f", lower_is_better)
    table("Share of its core that the server used", lambda s: s.busy_share, ".0%", None)
