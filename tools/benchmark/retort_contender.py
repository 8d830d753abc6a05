"""Times the real `train` program, one run for each measurement."""

import json
import os
import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path

from .contender import Measurement, environment_with_threads, peak_rss_bytes
from .errors import BenchmarkError
from .workload import WARMUP_STEPS, Workload

CONFIGS = Path(__file__).resolve().parents[2] / "configs" / "benchmark"


def speed_after_warmup(metrics: Path) -> float:
    """Each train event covers the time since the one before it, so the first is the warm-up."""
    lines = metrics.read_text().splitlines() if metrics.is_file() else []
    events = [event for event in map(json.loads, lines) if event["event"] == "train"]
    if len(events) < 2:
        raise BenchmarkError("train logged no speed after its warm-up")
    windows = [(event["step"] - before["step"], event["samples_per_second"]) for before, event in pairwise(events)]
    return float(sum(steps for steps, _ in windows) / sum(steps / speed for steps, speed in windows))


class RetortContender:
    def __init__(self, train: Path, workload: Workload, amp: str) -> None:
        if not train.is_file() or not os.access(train, os.X_OK):
            raise BenchmarkError(f"{train} is not a program")
        overrides = {
            "amp": amp,
            "device": workload.device,
            "log_every": WARMUP_STEPS,
            "stages.distil.steps": WARMUP_STEPS + workload.steps,
            "stages.distil.train.batch_size": workload.batch_size,
        }
        config = CONFIGS / f"{workload.teacher}-{workload.student}.yaml"
        launch = [str(train.absolute().with_name("retort")), "launch", f"--nproc-per-node={workload.processes}"]
        self._command = [*(launch if workload.processes > 1 else [str(train.absolute())]), "--config", str(config)]
        for key, value in overrides.items():
            self._command += ["--set", f"{key}={value}"]
        self._environment = environment_with_threads(workload.threads)

    def measure(self) -> Measurement:
        with tempfile.TemporaryDirectory(prefix="retort-benchmark-") as scratch:
            output = Path(scratch) / "run"
            peak_rss = self._train(output)
            return Measurement(speed_after_warmup(output / "metrics.jsonl"), peak_rss)

    def _train(self, output: Path) -> int:
        """Returns the run's peak resident size in bytes."""
        command = [*self._command, "--output", str(output)]
        with tempfile.TemporaryFile("w+") as log:
            with subprocess.Popen(command, env=self._environment, stdout=log, stderr=log) as process:
                _, status, usage = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode != 0:
                log.seek(0)
                raise BenchmarkError(f"{' '.join(command)} exited with {process.returncode}:\n{log.read()}")
        return peak_rss_bytes(usage)
