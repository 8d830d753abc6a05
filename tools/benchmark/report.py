"""The results as Markdown."""

import platform
import statistics
from importlib import metadata

from .contender import Measurement
from .cpu import cpu_description
from .options import Options
from .workload import PHOTO_SIZE

BASELINES = ("torchdistill", "pytorch-bf16", "pytorch-graph", "pytorch-fp32", "pytorch-student", "retort-alone")


def peer_versions() -> str:
    versions = [f"Python {platform.python_version()}"]
    for package in ("torch", "torchvision", "torchdistill"):
        versions += [f"{package} {found.version}" for found in metadata.distributions(name=package)][:1]
    return ", ".join(versions)


def median_and_spread(values: list[float], decimals: int, unit: str = "") -> str:
    median, low, high = (f"{value:.{decimals}f}" for value in (statistics.median(values), min(values), max(values)))
    return f"{median}{unit} ({low}\N{EN DASH}{high})"


def markdown_table(header: list[str], rows: list[list[str]]) -> list[str]:
    rule = ["---"] + ["--:"] * (len(header) - 1)
    return [f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)]


def ratio_by_round(own: list[float], other: list[float]) -> str:
    # Ratios within a round cancel the machine's drift; ratios of medians would not.
    return median_and_spread([above / below for above, below in zip(own, other, strict=True)], 2, "x")


def speed_table(results: dict[str, list[Measurement]]) -> list[str]:
    speeds = {name: [each.samples_per_second for each in rounds] for name, rounds in results.items()}
    baselines = [name for name in BASELINES if name in results]
    header = ["Contender", "Samples/s", *(f"vs {name}" for name in baselines), "Peak RSS (MiB)"]
    rows = []
    for name, rounds in results.items():
        row = [name, median_and_spread(speeds[name], 0 if min(speeds[name]) >= 100 else 1)]
        row += ["" if name == baseline else ratio_by_round(speeds[name], speeds[baseline]) for baseline in baselines]
        rows.append([*row, f"{max(each.peak_rss_bytes for each in rounds) / 2**20:.0f}"])
    return markdown_table(header, rows)


def describe_work(options: Options) -> str:
    workload = options.workload
    student = workload.student
    models = f"{workload.teacher} \N{RIGHTWARDS ARROW} {student}" if workload.teacher else f"{student} alone"
    if not workload.is_on_photos:
        return models
    return f"{models}, {PHOTO_SIZE} px from {f'{len(options.jpegs)} own' if options.jpegs else 'synthetic'} JPEGs"


def format_report(options: Options, results: dict[str, list[Measurement]]) -> str:
    workload = options.workload
    return "\n".join(
        [
            f"{describe_work(options)}, batch {workload.batch_size}, "
            f"{'with hooks, ' if workload.hooks else ''}"
            f"{workload.device}, {workload.processes} \N{MULTIPLICATION SIGN} {workload.threads} threads. "
            f"Median (min\N{EN DASH}max) of {options.rounds} rounds of {workload.steps} steps.",
            "",
            *speed_table(results),
            "",
            f"CPU: {cpu_description()}. Peers: {peer_versions()}.",
            f"torchdistill's loader processes: {workload.loader_workers}, not counted in its memory. "
            f"The PyTorch loop's student is {'compiled' if workload.compile_student else 'eager'}.",
        ]
    )
