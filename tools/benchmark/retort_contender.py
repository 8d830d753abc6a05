"""Times the real `train` program, one run for each measurement."""

import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .contender import Measurement
from .photo_folder import photo_root
from .program import CONFIGS, config_options, program_path, run_program
from .run_records import require_whole_steps, samples_per_second
from .workload import (
    ATTENTION_WEIGHT,
    CLASSES,
    HOOKED_LAYERS,
    KD_WEIGHT,
    LABEL_WEIGHT,
    MOMENTUM,
    PHOTO_CLASSES,
    TEMPERATURE,
    WEIGHT_DECAY,
    Workload,
)


@dataclass(frozen=True)
class TimedRun:
    """The run must log its speed at both ends of the timed steps. With several students, each one's samples count."""

    command: list[str]
    threads: int
    timed_steps: range
    students: int = 1

    def measure(self) -> Measurement:
        with tempfile.TemporaryDirectory(prefix="retort-benchmark-") as scratch:
            output = Path(scratch) / "run"
            peak_rss = run_program([*self.command, "--output", str(output)], self.threads)
            require_whole_steps(output)
            return Measurement(self.students * samples_per_second(output, self.timed_steps), peak_rss)


def stage_length(workload: Workload) -> int:
    # Each step loads the next one's data and runs its teacher. The last does not, so it is left untimed.
    return workload.warmup_steps + workload.steps + 1


def shipped_config(workload: Workload) -> Path:
    own = CONFIGS / "benchmark" / f"{workload.teacher}-{workload.student}.yaml"
    nearest = own.with_stem("resnet34-resnet18" if workload.is_on_photos else "resnet56-resnet20")
    return own if own.is_file() else nearest


def model_entry(name: str, workload: Workload) -> dict[str, object]:
    return {"type": name, "num_classes": PHOTO_CLASSES if workload.is_on_photos else CLASSES}


def model_overrides(workload: Workload) -> dict[str, object]:
    student = {"models.student": model_entry(workload.student, workload)}
    if workload.teacher is None:
        return {**student, "models.teacher": None, "stages.distil.losses": {"soft": None, "labels": {"weight": 1}}}
    return {**student, "models.teacher": {**model_entry(workload.teacher, workload), "weights": "random"}}


def stage_overrides(workload: Workload, students: int) -> dict[str, object]:
    """What gives the shipped stage its hooks and further students."""
    overrides: dict[str, object] = {}
    stage = "stages.distil"
    names = ["student", *(f"student{number}" for number in range(2, students + 1))]
    for name in names[1:]:
        overrides[f"models.{name}"] = model_entry(workload.student, workload)
        overrides[f"{stage}.losses.{name}_labels"] = {"type": "cross_entropy", "input": name, "weight": LABEL_WEIGHT}
        overrides[f"{stage}.losses.{name}_soft"] = {
            "type": "kd",
            "input": name,
            "target": "teacher",
            "temperature": TEMPERATURE,
            "weight": KD_WEIGHT,
        }
    if students > 1:
        settings = {"type": "sgd", "lr": workload.learning_rate, "momentum": MOMENTUM, "weight_decay": WEIGHT_DECAY}
        overrides[f"{stage}.optimizer"] = [{**settings, "modules": name} for name in names]
    for name in names if workload.hooks else []:
        overrides[f"{stage}.losses.{name}_attention"] = {
            "type": "attention_transfer",
            "input": [f"{name}.{layer}" for layer in HOOKED_LAYERS],
            "target": [f"teacher.{layer}" for layer in HOOKED_LAYERS],
            "weight": ATTENTION_WEIGHT,
        }
    return overrides


def prepare_retort(
    train: Path, workload: Workload, data_root: Path, amp: str, students: int = 1, store: Path | None = None
) -> TimedRun:
    """A store is filled before anything is timed."""
    train = program_path(train)
    steps = stage_length(workload)
    overrides = {
        "amp": amp,
        "device": workload.device,
        "log_every": workload.warmup_steps,
        "teacher_store": "off" if store is None else {"path": str(store)},
        "stages.distil.steps": steps,
        "stages.distil.train.batch_size": workload.batch_size,
        **model_overrides(workload),
        **stage_overrides(workload, students),
    }
    if workload.is_on_photos:
        overrides |= {f"datasets.{name}.root": str(photo_root(data_root)) for name in ("train", "few")}
    options = config_options(shipped_config(workload), overrides)
    retort = str(train.with_name("retort"))
    if store is not None:
        start = time.perf_counter()
        run_program([retort, "store", *options, "--set", f"processes={workload.processes}"], workload.threads)
        samples = steps * workload.batch_size * workload.processes
        print(f"filled the store with {samples} samples in {time.perf_counter() - start:.1f} s", file=sys.stderr)
    launch = [retort, "launch", f"--nproc-per-node={workload.processes}"]
    command = [*(launch if workload.processes > 1 else [str(train)]), *options]
    return TimedRun(command, workload.threads, range(workload.warmup_steps, steps - 1), students)
