"""Times the loading of 400 MB against Python's safetensors, and measures the memory that averaging takes."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

ROUNDS = 15
CHECKPOINTS = 20


def ask_probe(probe: Path, task: str, files: list[Path]) -> float:
    return float(subprocess.check_output([probe.resolve(), task, *files]))


def time_python(model: dict[str, torch.Tensor], file: Path) -> float:
    def load() -> None:
        for name, tensor in load_file(file).items():
            model[name].copy_(tensor)

    load()  # A warm-up, as in the probe.
    start = time.perf_counter()
    load()
    return 1000 * (time.perf_counter() - start)


def summary(times: tuple[float, ...]) -> str:
    return f"median {statistics.median(times):.1f} ms, from {min(times):.1f} to {max(times):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("probe", type=Path, help="the weights_probe program")
    probe = parser.parse_args().probe
    torch.manual_seed(0)
    model = {f"layer{index}.weight": torch.randn(1000, 1000) for index in range(100)}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "model.safetensors"
        save_file(model, file)
        os.sync()
        rounds = [(ask_probe(probe, "load", [file]), time_python(model, file)) for _ in range(ROUNDS)]
        retort, python = zip(*rounds, strict=True)
        print(f"Loading, Retort: {summary(retort)}")
        print(f"Loading, Python: {summary(python)}")
        print(f"Averaging {CHECKPOINTS}: {ask_probe(probe, 'average', [file] * CHECKPOINTS):.0f} MB")


if __name__ == "__main__":
    main()
