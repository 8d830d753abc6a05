"""The command line."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

from .cpu import has_bf16
from .workload import MODEL_PAIRS, TRAIN_SAMPLES, WARMUP_STEPS, Workload

CONTENDERS = (
    "torchdistill",
    "pytorch-bf16",
    "pytorch-graph",
    "retort-fp32",
    "retort-bf16",
    "pytorch-fp32",
    "retort-alone",
    "retort-stored",
    "retort-students",
    "pytorch-student",
)
BUILT_TRAIN = Path(__file__).resolve().parents[2] / (os.environ.get("RETORT_BUILD_DIR") or "build") / "bin" / "train"


@dataclass(frozen=True)
class Options:
    workload: Workload
    contenders: list[str]
    rounds: int
    train: Path


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)


def default_contenders(device: str, processes: int) -> list[str]:
    # Without instructions for it, bf16 is PyTorch's slowest way and no fair peer.
    precision = "bf16" if has_bf16(device) else "fp32"
    if processes > 1:
        return ["retort-alone", f"pytorch-{precision}", f"retort-{precision}"]
    return [
        "torchdistill",
        f"pytorch-{precision}",
        *(["pytorch-graph"] if device == "cuda" else []),
        "pytorch-student",
        *dict.fromkeys(["retort-fp32", f"retort-{precision}"]),
        "retort-stored",
        "retort-students",
    ]


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tools/benchmark.sh",
        description="Time Retort and its peers in turn on the same distillation, data loading included.",
        epilog="`tools/benchmark.sh accuracy` trains torchdistill for its accuracy, and "
        "`tools/benchmark.sh loader PHOTOS` times the loading of image files. "
        "RETORT_PEER_PYTHON names an interpreter that already has the packages of third_party/peers.txt.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--models", choices=MODEL_PAIRS, default=MODEL_PAIRS[0], help="teacher and student")
    add("--contenders", nargs="+", choices=CONTENDERS, metavar="NAME", help="%(choices)s")
    add("--device", choices=("cpu", "cuda"), default="cpu", help="where every contender computes")
    add("--processes", type=positive, default=1, help="above 1, races DistributedDataParallel, and one process alone")
    add("--batch-size", type=positive, default=64, help="samples in a step, for each process")
    add("--hooks", action="store_true", help="adds attention transfer between the three groups of layers")
    add("--rounds", type=positive, default=9, help="times that each contender is measured")
    add("--steps", type=positive, default=50, help=f"timed steps in a round, a multiple of {WARMUP_STEPS}")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="threads, shared among the processes")
    add("--loader-workers", type=int, default=0, help="torchdistill's DataLoader processes; 0 is fastest on two cores")
    add("--compile-student", action="store_true", help="the PyTorch loop compiles its student as well as its teacher")
    add("--train", type=Path, default=BUILT_TRAIN, help="Retort's program; naming one skips the build")
    return parser


def parse_options() -> Options:
    parser = build_parser()
    given = parser.parse_args()
    if given.steps % WARMUP_STEPS != 0:
        parser.error(f"--steps must be a multiple of {WARMUP_STEPS}, the interval at which Retort logs its speed")
    # Past one epoch Retort would save a checkpoint, and the work would no longer be the same.
    if (WARMUP_STEPS + given.steps) * given.batch_size * given.processes > TRAIN_SAMPLES:
        parser.error(f"{WARMUP_STEPS} warm-up steps and --steps must fit in one epoch of {TRAIN_SAMPLES} samples")
    if given.loader_workers < 0:
        parser.error("--loader-workers cannot be negative")
    contenders = given.contenders or default_contenders(given.device, given.processes)
    if given.processes > 1 and "torchdistill" in contenders:
        parser.error("torchdistill is timed on one process only")
    teacher, student = given.models.split("-")
    workload = Workload(
        teacher,
        student,
        given.batch_size,
        given.steps,
        max(1, given.threads // given.processes),
        given.loader_workers,
        given.compile_student,
        given.device,
        given.processes,
        given.hooks,
    )
    return Options(workload, list(dict.fromkeys(contenders)), given.rounds, given.train)
