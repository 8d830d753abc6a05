"""Time each method's training step in Retort, beside torchdistill's where it has the method."""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .contender import Contender, keep_freed_memory
from .cpu import cpu_description, fastest_precision
from .dataset import unpack_for_torchvision
from .errors import BenchmarkError
from .options import common_parser, model_names, positive
from .peer_worker import set_up_torch
from .program import program_path
from .report import markdown_table, peer_versions, ratio_by_round
from .retort_contender import stage_length
from .rounds import run_rounds
from .shipped_methods import METHODS, Method, choose, find_methods
from .step_contenders import TorchdistillStep, retort_step
from .torchdistill_recipes import RECIPES
from .workload import CIFAR_RESNETS, TRAIN_SAMPLES, Workload

HEADER = ["Method", "Retort (ms)", "torchdistill (ms)", "torchdistill / Retort", "Retort / its KD"]
# Warm-up and timed steps. A GPU's are short, and it first has to capture them.
DEFAULT_STEPS = {"cpu": (3, 6), "cuda": (10, 50)}

StartRetort = Callable[[Method, Workload], Contender]


def teacher_and_student(text: str) -> list[str]:
    names = model_names(text)
    if len(names) != 2 or names[0] not in CIFAR_RESNETS or len({CIFAR_RESNETS[name][1] for name in names}) > 1:
        raise argparse.ArgumentTypeError("expected two equally wide ResNets: resnet56-resnet20 or resnet32x4-resnet8x4")
    return names


def build_parser() -> argparse.ArgumentParser:
    parser = common_parser("steps", __doc__)
    add = parser.add_argument
    add("methods", nargs="*", metavar="METHOD", help="files of configs/fashion_mnist/methods/; else all")
    add("--models", type=teacher_and_student, default="resnet56-resnet20", help="or resnet32x4-resnet8x4")
    add("--precision", choices=("fp32", "bf16"), help="Retort's; else bf16 where the device has instructions for it")
    add("--batch-size", type=positive, default=64, help="samples in a step")
    add("--rounds", type=positive, default=3, help="times that each contender is measured")
    add("--warmup-steps", type=positive, help="untimed steps in a round; else 3, or 10 on a GPU")
    add("--steps", type=positive, help="timed steps in a round; else 6, or 50 on a GPU")
    add("--loader-workers", type=positive, default=0, help="torchdistill's DataLoader processes")
    return parser


def read_workload(given: argparse.Namespace) -> Workload:
    warmup_steps, steps = DEFAULT_STEPS[given.device]
    return Workload(
        teacher=given.models[0],
        student=given.models[1],
        batch_size=given.batch_size,
        warmup_steps=given.warmup_steps or warmup_steps,
        steps=given.steps or steps,
        threads=given.threads,
        loader_workers=given.loader_workers,
        compile_student=False,
        device=given.device,
        processes=1,
        hooks=False,
    )


def line_up(
    methods: list[Method], kd: Method, retort: StartRetort, workload: Workload, scratch: Path
) -> dict[str, Contender]:
    """Two methods share Retort's KD. It runs between them, and each one's torchdistill on its other side."""

    def contenders_of(method: Method) -> list[tuple[str, Contender]]:
        own: list[tuple[str, Contender]] = [(f"retort-{method.name}", retort(method, workload))]
        if method.name in RECIPES and method in methods:
            own.append((f"torchdistill-{method.name}", TorchdistillStep(method, workload, scratch)))
        return own

    first, second = [*(contenders_of(method) for method in methods if method != kd), [], []][:2]
    return dict([*reversed(first), *contenders_of(kd), *second])


def table_row(name: str, milliseconds: dict[str, list[float]]) -> list[str]:
    own, peer = milliseconds[f"retort-{name}"], milliseconds.get(f"torchdistill-{name}")
    return [
        name,
        f"{statistics.median(own):.1f}",
        *([f"{statistics.median(peer):.1f}", ratio_by_round(peer, own)] if peer else ["", ""]),
        "" if name == "kd" else ratio_by_round(own, milliseconds["retort-kd"]),
    ]


def time_methods(
    methods: list[Method], kd: Method, retort: StartRetort, workload: Workload, rounds: int
) -> list[list[str]]:
    set_up_torch(workload)
    keep_freed_memory()
    rows = []
    with tempfile.TemporaryDirectory(prefix="retort-benchmark-") as scratch:
        unpack_for_torchvision(Path(scratch))
        for start in range(0, len(methods), 2):
            pair = methods[start : start + 2]
            results = run_rounds(line_up(pair, kd, retort, workload, Path(scratch)), rounds)
            milliseconds = {
                name: [1000 * workload.batch_size / each.samples_per_second for each in measurements]
                for name, measurements in results.items()
            }
            rows += [table_row(method.name, milliseconds) for method in pair]
    return rows


def main() -> None:
    parser = build_parser()
    given = parser.parse_args()
    workload = read_workload(given)
    if stage_length(workload) * workload.batch_size > TRAIN_SAMPLES:
        parser.error(f"--warmup-steps and --steps must fit in one epoch of {TRAIN_SAMPLES} samples")
    shipped = {name: method for name, method in find_methods(METHODS).items() if "student" in method.config["models"]}
    methods = choose(parser, shipped, given.methods)
    precision = given.precision or fastest_precision(workload.device)
    try:
        retort = partial(retort_step, program_path(given.train), precision)
        rows = time_methods(methods, shipped["kd"], retort, workload, given.rounds)
    except BenchmarkError as error:
        sys.exit(f"benchmark: {error}")
    print(
        f"{workload.teacher} \N{RIGHTWARDS ARROW} {workload.student}, batch {workload.batch_size}, {workload.device}, "
        f"{workload.threads} threads, a live teacher, data loading included. "
        f"Median (min\N{EN DASH}max) of {given.rounds} rounds of {workload.steps} steps.",
        "",
        *markdown_table(HEADER, rows),
        "",
        f"Retort runs in {precision}, and torchdistill in fp32 with freed memory kept.",
        f"CPU: {cpu_description()}. Peers: {peer_versions()}.",
        sep="\n",
    )


if __name__ == "__main__":
    main()
