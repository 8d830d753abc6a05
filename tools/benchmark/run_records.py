"""Reads speeds and scores from a run's folder."""

import json
import re
import statistics
from pathlib import Path
from typing import Any

from .errors import BenchmarkError


def events_of(run: Path, kind: str) -> list[dict[str, Any]]:
    metrics = run / "metrics.jsonl"
    lines = metrics.read_text().splitlines() if metrics.is_file() else []
    return [event for event in map(json.loads, lines) if event["event"] == kind]


def speed_of_each_step(run: Path) -> list[float]:
    """A train event's speed holds for the steps since the event before it."""
    speeds: list[float] = []
    for event in events_of(run, "train"):
        speeds += [event["samples_per_second"]] * (event["step"] - len(speeds))
    return speeds


def samples_per_second(run: Path, steps: range) -> float:
    """The steps count from 0 at the run's start."""
    speeds = speed_of_each_step(run)
    if len(speeds) < steps.stop:
        raise BenchmarkError("train logged no speed after its warm-up")
    return statistics.harmonic_mean(speeds[steps.start : steps.stop])


def require_whole_steps(run: Path) -> None:
    """A step that is not finite skips its update, and would seem faster."""
    if skipped := re.search(r"step \d+: .* is left out$", (run / "train.log").read_text(), re.MULTILINE):
        raise BenchmarkError(f"train skipped work, at {skipped[0]}")


def epoch_samples(run: Path) -> int:
    """Of the last stage. Only its plan in the log has the sizes. Two datasets are drawn in pairs."""
    *_, data = re.findall(r"^  data .*", (run / "train.log").read_text(), re.MULTILINE)
    return max(int(count) for count in re.findall(r"\((\d+) samples?\)", data))


def seconds_per_epoch(run: Path) -> float:
    """The median of the last stage's epochs."""
    *events, last = events_of(run, "train")
    start = max((event["step"] for event in events if event["stage"] != last["stage"]), default=0)
    length = (last["step"] - start) // last["epoch"]
    epochs = (range(start + epoch * length, start + (epoch + 1) * length) for epoch in range(last["epoch"]))
    return epoch_samples(run) / statistics.median(samples_per_second(run, steps) for steps in epochs)


def tested_top1(run: Path) -> float:
    """Of the student, or of a run's only model."""
    scores: dict[str, float] = {event["model"]: event["top1"] for event in events_of(run, "test") if "top1" in event}
    if "student" in scores:
        return scores["student"]
    if len(scores) != 1:
        raise BenchmarkError(f"{run} has no test score for its student")
    return scores.popitem()[1]


def is_finished(run: Path) -> bool:
    return (run / "summary.txt").is_file()
