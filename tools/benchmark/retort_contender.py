"""Times the real `train` program, one run for each measurement."""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from .contender import Measurement, environment_with_threads, peak_rss_bytes
from .errors import BenchmarkError
from .photo_folder import photo_root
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

CONFIGS = Path(__file__).resolve().parents[2] / "configs" / "benchmark"


def speed_after_warmup(metrics: Path, last_step: int) -> float:
    """Each train event covers the time since the one before it, so the first is the warm-up."""
    lines = metrics.read_text().splitlines() if metrics.is_file() else []
    events = [event for event in map(json.loads, lines) if event["event"] == "train" and event["step"] <= last_step]
    if len(events) < 2:
        raise BenchmarkError("train logged no speed after its warm-up")
    windows = [(event["step"] - before["step"], event["samples_per_second"]) for before, event in pairwise(events)]
    return float(sum(steps for steps, _ in windows) / sum(steps / speed for steps, speed in windows))


def shipped_config(workload: Workload) -> Path:
    own = CONFIGS / f"{workload.teacher}-{workload.student}.yaml"
    nearest = CONFIGS / ("resnet34-resnet18.yaml" if workload.is_on_photos else "resnet56-resnet20.yaml")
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


class RetortContender:
    def __init__(
        self, train: Path, workload: Workload, data_root: Path, amp: str, students: int = 1, store: Path | None = None
    ) -> None:
        """With several students, each one's samples count. A store is filled before anything is timed."""
        if not train.is_file() or not os.access(train, os.X_OK):
            raise BenchmarkError(f"{train} is not a program")
        self._last_timed_step = workload.warmup_steps + workload.steps
        # Each step loads the next one's data and runs its teacher. The last does not, so it is left untimed.
        steps = self._last_timed_step + 1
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
        options = ["--config", str(shipped_config(workload))]
        for key, value in overrides.items():
            options += ["--set", f"{key}={json.dumps(value)}"]
        retort = str(train.absolute().with_name("retort"))
        launch = [retort, "launch", f"--nproc-per-node={workload.processes}"]
        self._command = [*(launch if workload.processes > 1 else [str(train.absolute())]), *options]
        self._environment = environment_with_threads(workload.threads)
        self._students = students
        if store is not None:
            start = time.perf_counter()
            self._run([retort, "store", *options, "--set", f"processes={workload.processes}"])
            samples = steps * workload.batch_size * workload.processes
            print(f"filled the store with {samples} samples in {time.perf_counter() - start:.1f} s", file=sys.stderr)

    def measure(self) -> Measurement:
        with tempfile.TemporaryDirectory(prefix="retort-benchmark-") as scratch:
            output = Path(scratch) / "run"
            peak_rss = self._run([*self._command, "--output", str(output)])
            speed = speed_after_warmup(output / "metrics.jsonl", self._last_timed_step)
            return Measurement(self._students * speed, peak_rss)

    def _run(self, command: list[str]) -> int:
        """Returns its peak resident size in bytes."""
        with tempfile.TemporaryFile("w+") as log:
            with subprocess.Popen(command, env=self._environment, stdout=log, stderr=log) as process:
                _, status, usage = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode != 0:
                log.seek(0)
                raise BenchmarkError(f"{' '.join(command)} exited with {process.returncode}:\n{log.read()}")
        return peak_rss_bytes(usage)
