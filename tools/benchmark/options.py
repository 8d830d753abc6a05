"""The command line."""

import argparse
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .cpu import fastest_precision
from .photo_folder import find_jpegs
from .workload import CIFAR_RESNETS, TRAIN_SAMPLES, Workload

CONTENDERS = (
    "torchdistill",
    "pytorch-bf16",
    "pytorch-graph",
    "pytorch-fp32",
    "pytorch-student",
    "retort-fp32",
    "retort-bf16",
    "retort-alone",
    "retort-stored",
    "retort-students",
)
NEED_A_TEACHER = ("torchdistill", "retort-stored", "retort-students")
BUILT_TRAIN = Path(__file__).resolve().parents[2] / (os.environ.get("RETORT_BUILD_DIR") or "build") / "bin" / "train"


@dataclass(frozen=True)
class Options:
    workload: Workload
    contenders: list[str]
    rounds: int
    train: Path
    jpegs: list[Path]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)


def model_names(text: str) -> list[str]:
    names = text.split("-")
    if len(names) > 2 or not all(names):
        raise argparse.ArgumentTypeError(f"expected TEACHER-STUDENT or STUDENT, not '{text}'")
    if len({name in CIFAR_RESNETS for name in names}) > 1:
        raise argparse.ArgumentTypeError(f"{', '.join(CIFAR_RESNETS)} pair only with each other")
    return names


def jpegs_in(folder: str) -> list[Path]:
    if not (jpegs := find_jpegs(Path(folder))):
        raise argparse.ArgumentTypeError(f"there are no JPEG files in '{folder}'")
    return jpegs


def default_contenders(workload: Workload) -> list[str]:
    precision = fastest_precision(workload.device)
    if workload.processes > 1:
        return ["retort-alone", f"pytorch-{precision}", f"retort-{precision}"]
    live = [f"pytorch-{precision}", *(["pytorch-graph"] if workload.device == "cuda" else []), f"retort-{precision}"]
    if workload.teacher is None:
        return live
    extras = [] if workload.is_on_photos else ["pytorch-student", "retort-fp32", "retort-students"]
    return sorted({"torchdistill", *live, "retort-stored", *extras}, key=CONTENDERS.index)


def common_parser(command: str, description: str | None, epilog: str | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"tools/benchmark.sh {command}".strip(),
        description=description,
        epilog=epilog,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--device", choices=("cpu", "cuda"), default="cpu", help="where every contender computes")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="threads, shared among the processes")
    add("--train", type=Path, default=BUILT_TRAIN, help="Retort's program; naming one skips the build")
    return parser


def build_parser() -> argparse.ArgumentParser:
    parser = common_parser(
        "",
        "Time Retort and its peers in turn on the same distillation, data loading included.",
        "`tools/benchmark.sh steps` times every method's step, `tools/benchmark.sh methods` compares their accuracy, "
        "`tools/benchmark.sh accuracy` trains torchdistill for its accuracy, and "
        "`tools/benchmark.sh loader PHOTOS` times the loading of image files. "
        "RETORT_PEER_PYTHON names an interpreter that already has the packages of third_party/peers.txt.",
    )
    add = parser.add_argument
    add(
        "--models",
        type=model_names,
        default="resnet56-resnet20",
        help=f"teacher and student, or a student alone. {', '.join(CIFAR_RESNETS)} train on Fashion-MNIST, "
        "and torchvision's models, as in resnet34-resnet18, on photos",
    )
    add("--photos", type=jpegs_in, metavar="DIR", help="JPEGs to use in place of synthetic ones")
    add("--contenders", nargs="+", choices=CONTENDERS, metavar="NAME", help="%(choices)s")
    add("--processes", type=positive, default=1, help="above 1, races DistributedDataParallel, and one process alone")
    add("--batch-size", type=positive, help="samples in a step, for each process; else 64, or 32 photos")
    add("--hooks", action="store_true", help="adds attention transfer between the three groups of layers")
    add("--rounds", type=positive, default=9, help="times that each contender is measured")
    add("--steps", type=positive, help="timed steps in a round; else 50, or 10 for photos on a CPU")
    add("--loader-workers", type=int, default=0, help="torchdistill's DataLoader processes; 0 is fastest on two cores")
    add("--compile-student", action="store_true", help="the PyTorch loop compiles its student as well as its teacher")
    return parser


def read_workload(given: argparse.Namespace) -> Workload:
    *teacher, student = given.models
    is_on_photos = student not in CIFAR_RESNETS
    # A CPU's step on photos takes seconds, and has nothing to capture.
    warmup_steps = 2 if is_on_photos and given.device == "cpu" else 10
    return Workload(
        teacher[0] if teacher else None,
        student,
        given.batch_size or (32 if is_on_photos else 64),
        warmup_steps,
        given.steps or 5 * warmup_steps,
        max(1, given.threads // given.processes),
        given.loader_workers,
        given.compile_student,
        given.device,
        given.processes,
        given.hooks,
    )


def objections(options: Options) -> Iterator[str]:
    workload = options.workload
    if workload.steps % workload.warmup_steps != 0:
        yield f"--steps must be a multiple of {workload.warmup_steps}, the interval at which Retort logs its speed"
    # Past one epoch Retort would save a checkpoint, and the work would no longer be the same.
    if (workload.warmup_steps + workload.steps) * workload.batch_size * workload.processes > TRAIN_SAMPLES:
        yield f"{workload.warmup_steps} warm-up steps and --steps must fit in one epoch of {TRAIN_SAMPLES} samples"
    if workload.loader_workers < 0:
        yield "--loader-workers cannot be negative"
    if workload.processes > 1 and "torchdistill" in options.contenders:
        yield "torchdistill is timed on one process only"
    if workload.teacher is None:
        yield from (f"{name} needs a teacher" for name in options.contenders if name in NEED_A_TEACHER)
    if workload.hooks and (workload.is_on_photos or workload.teacher is None):
        yield "--hooks needs a pair of the small ResNets"
    if options.jpegs and not workload.is_on_photos:
        yield "--photos needs torchvision's models, as in --models resnet34-resnet18"


def parse_options() -> Options:
    parser = build_parser()
    given = parser.parse_args()
    workload = read_workload(given)
    contenders = list(dict.fromkeys(given.contenders or default_contenders(workload)))
    options = Options(workload, contenders, given.rounds, given.train, given.photos or [])
    for objection in objections(options):
        parser.error(objection)
    return options
