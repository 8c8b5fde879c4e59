"""The tables of throughput."""

from collections.abc import Mapping
from statistics import geometric_mean

from bench.common.console import format_ratio, print_table
from bench.local.measure import Results, Score


def levee_ratios(rates: Mapping[str, float]) -> dict[str, float]:
    """Levee's speed over its rivals', for those that ran."""
    peers = {name: rate for name, rate in rates.items() if name != "levee"}
    ratios = {}
    if "levee" in rates and peers:
        if "caffeine" in peers:
            ratios["vs caffeine"] = rates["levee"] / peers["caffeine"]
        ratios["vs fastest peer"] = rates["levee"] / max(peers.values())
    return ratios


def format_score(score: Score) -> str:
    # Also shows a cache that loses entries in a cell where all should be resident.
    hits = f" ({score.hit_ratio:.1%})" if score.hit_ratio < 1 else ""
    return f"{score.million_per_second:.1f}{hits}"


def print_throughput(title: str, results: Results, *, with_mean: bool) -> None:
    if not results:
        return
    rows, all_rates, all_ratios = [], [], []
    for cell, scores in results.items():
        rates = {name: score.million_per_second for name, score in scores.items()}
        ratios = levee_ratios(rates)
        figures = [*map(format_score, scores.values()), *map(format_ratio, ratios.values())]
        rows.append([str(cell), *figures])
        all_rates.append(rates)
        all_ratios.append(ratios)
    names, comparisons = list(all_rates[0]), list(all_ratios[0])
    if with_mean:
        mean_rates = [geometric_mean(row[name] for row in all_rates) for name in names]
        mean_ratios = [geometric_mean(row[name] for row in all_ratios) for name in comparisons]
        figures = [*(f"{rate:.1f}" for rate in mean_rates), *map(format_ratio, mean_ratios)]
        rows.append(["geometric mean", *figures])
    print_table(
        f"{title}: million operations a second (hit ratio)", ["cell", *names, *comparisons], rows
    )


def print_report(results: Results) -> None:
    main = {cell: scores for cell, scores in results.items() if not cell.is_contention_check}
    contention = {cell: scores for cell, scores in results.items() if cell.is_contention_check}
    print_throughput("Throughput", main, with_mean=True)
    print_throughput("Contention", contention, with_mean=False)
