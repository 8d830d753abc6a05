"""Train the shipped methods as they are, and compare their test accuracy and seconds per epoch."""

import argparse
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .cpu import cpu_description
from .errors import BenchmarkError
from .options import common_parser, positive
from .pace import measure_pace
from .program import config_options, program_path, run_program
from .report import markdown_table
from .run_records import is_finished, seconds_per_epoch, tested_top1
from .shipped_methods import METHODS, ROTATED, Method, choose, find_methods

MAIN_METHODS = ("student", "kd", "dkd", "dist", "fitnet", "at", "review", "crd")
SHARED_MARK = "\N{DAGGER}"


@dataclass(frozen=True)
class Run:
    method: Method
    seed: int

    @property
    def folder(self) -> Path:
        return Path(self.method.config["output"] + (f"-seed{self.seed}" if self.seed else ""))

    @property
    def shared_mark(self) -> Path:
        """Says that other runs trained at the same time, also when the study is resumed with one job."""
        return self.folder.with_suffix(".shared")


def build_parser() -> argparse.ArgumentParser:
    parser = common_parser("methods", __doc__, "Runs go to runs/ in the working directory. The same command resumes.")
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="files of configs/fashion_mnist/methods/ and rotated/; else all")
    add("--seeds", type=positive, default=1, help=f"seeds for rotated/ and for {', '.join(MAIN_METHODS)}")
    add("--jobs", type=positive, default=1, help="runs that train at once")
    add("--pace", action="store_true", help="measures only the seconds per epoch, from a few steps, and keeps nothing")
    return parser


def runs_of(method: Method, seeds: int) -> list[Run]:
    is_repeated = method.name in MAIN_METHODS or method.path.parent == ROTATED
    return [Run(method, seed) for seed in range(seeds if is_repeated else 1)]


def train_all(runs: list[Run], given: argparse.Namespace) -> list[Run]:
    """Returns those that failed, which do not stop the others."""
    jobs = max(1, min(given.jobs, sum(not is_finished(run.folder) for run in runs)))

    def fails(run: Run) -> bool:
        print(f"training {run.folder}", file=sys.stderr)
        if not run.folder.exists():
            run.shared_mark.unlink(missing_ok=True)
        if jobs > 1 and not is_finished(run.folder):
            run.folder.parent.mkdir(parents=True, exist_ok=True)
            run.shared_mark.touch()
        overrides = {"seed": run.seed, "device": given.device}
        command = [str(given.train), *config_options(run.method.path, overrides), "--output", str(run.folder)]
        try:
            run_program(command, max(1, given.threads // jobs))
        except BenchmarkError as error:
            print(f"benchmark: {error}", file=sys.stderr)
            return True
        return False

    with ThreadPoolExecutor(jobs) as pool:
        return [run for run, has_failed in zip(runs, pool.map(fails, runs), strict=True) if has_failed]


def accuracy_cells(runs: list[Run]) -> list[str]:
    if not runs:
        return ["failed", "", "0", ""]
    scores = [tested_top1(run.folder) for run in runs]
    seconds = statistics.median(seconds_per_epoch(run.folder) for run in runs)
    return [
        f"{statistics.mean(scores):.2f}",
        f"{min(scores):.2f}\N{EN DASH}{max(scores):.2f}" if len(scores) > 1 else "",
        str(len(scores)),
        f"{seconds:.1f}{SHARED_MARK if any(run.shared_mark.exists() for run in runs) else ''}",
    ]


def tables(methods: list[Method], header: list[str], cells_of: Callable[[Method], list[str]]) -> list[str]:
    lines = []
    for folder in (METHODS, ROTATED):
        if rows := [[method.name, *cells_of(method)] for method in methods if method.path.parent == folder]:
            lines += [*markdown_table([f"{folder.name}/", *header], rows), ""]
    return lines


def study(methods: list[Method], shipped: dict[str, Method], given: argparse.Namespace) -> None:
    loaded = {run for method in methods for run in method.loaded_runs.values()}
    teachers = [method for method in shipped.values() if method.config["output"] in loaded]
    others = [method for method in methods if method not in teachers]
    failed = train_all([Run(teacher, 0) for teacher in teachers], given)
    # Every method's first seed comes before any second one, so that a study that is stopped has the most to show.
    runs = sorted((run for method in others for run in runs_of(method, given.seeds)), key=lambda run: run.seed)
    failed += train_all(runs, given)
    lines = tables(
        teachers + others,
        ["Test top-1", "Range", "Seeds", "Seconds per epoch"],
        lambda method: accuracy_cells([run for run in runs_of(method, given.seeds) if run not in failed]),
    )
    lines.append(f"Seconds are the median of the last stage's epochs, without validation. CPU: {cpu_description()}.")
    if any(SHARED_MARK in line for line in lines):
        lines.append(f"{SHARED_MARK} Taken on a shared machine, with several runs at once. --pace times each alone.")
    print(*lines, sep="\n")
    if failed:
        raise BenchmarkError(f"these runs failed: {', '.join(str(run.folder) for run in failed)}")


def pace(methods: list[Method], given: argparse.Namespace) -> None:
    def cells_of(method: Method) -> list[str]:
        print(f"timing {method.name}", file=sys.stderr)
        return [f"{measure_pace(given.train, method, given.device, given.threads):.1f}"]

    print(
        *tables(methods, ["Seconds per epoch"], cells_of),
        "From a few steps of the last stage, with the teacher store warm where views repeat. "
        f"{given.device}, {given.threads} threads. CPU: {cpu_description()}.",
        sep="\n",
    )


def main() -> None:
    parser = build_parser()
    given = parser.parse_args()
    if given.pace and (given.jobs > 1 or given.seeds > 1):
        parser.error("--pace times one run at a time, with one seed")
    shipped = find_methods(METHODS, ROTATED)
    methods = choose(parser, shipped, given.names)
    try:
        given.train = program_path(given.train)
        if given.pace:
            pace(methods, given)
        else:
            study(methods, shipped, given)
    except BenchmarkError as error:
        sys.exit(f"benchmark: {error}")


if __name__ == "__main__":
    main()
