"""A method's seconds per epoch, from a few steps on its full data with the teacher store warm."""

import tempfile
from pathlib import Path

from .program import config_options, run_program
from .run_records import epoch_samples, is_finished, samples_per_second
from .shipped_methods import Method

WARMUP_STEPS = 5
TIMED_STEPS = 25
# The last steps have nothing left to load ahead.
TRAILING_STEPS = 2


def measure_pace(train: Path, method: Method, device: str, threads: int) -> float:
    start = method.steps_before(method.last_stage) + WARMUP_STEPS
    overrides = {
        "device": device,
        "log_every": 1,
        f"stages.{method.last_stage}.scheduler": None,  # Its warm-up may be longer than these steps.
        **method.shortened(method.last_stage, WARMUP_STEPS + TIMED_STEPS + TRAILING_STEPS),
        **{
            f"models.{name}.weights": "random" for name, run in method.loaded_runs.items() if not is_finished(Path(run))
        },
    }
    with tempfile.TemporaryDirectory(prefix="retort-benchmark-") as scratch:
        store, run = Path(scratch) / "store", Path(scratch) / "run"
        # The other configs draw views that never repeat, so their teachers stay live.
        if "teacher_store" in method.config:
            overrides["teacher_store.path"] = str(store)
        command = [str(train), *config_options(method.path, overrides), "--output", str(run)]
        run_program(command, threads)
        if any(store.glob("table-*")):
            # The same seed draws the same views, and trains the same teachers, so this time every one is found.
            run_program([*command, "--overwrite"], threads)
        return epoch_samples(run) / samples_per_second(run, range(start, start + TIMED_STEPS))
