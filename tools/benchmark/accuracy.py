"""Runs configs/benchmark/accuracy.yaml's recipe in torchdistill, and prints each seed's test accuracy."""

import argparse
import tempfile
from collections import deque
from pathlib import Path

import torch
from torch import nn
from torch.utils.data import DataLoader, Subset

from .dataset import unpack_for_torchvision
from .torchdistill_peer import build_model, load_images, make_box, run_epochs, train_config

SAMPLES = 6400
EPOCHS = 20
BATCH_SIZE = 64


def distil(teacher: nn.Module, data_root: Path) -> nn.Module:
    student = build_model("resnet8")
    # As torchdistill drew the stem that was replaced.
    nn.init.kaiming_normal_(student.get_parameter("conv1.weight"), mode="fan_out", nonlinearity="relu")
    config = train_config(BATCH_SIZE) | {"scheduler": {"key": "CosineAnnealingLR", "kwargs": {"T_max": EPOCHS}}}
    data = Subset(load_images(data_root, is_training=True), range(SAMPLES))
    deque(run_epochs(make_box(teacher, student, data, config, torch.device("cpu")), range(EPOCHS)), maxlen=0)
    return student


@torch.no_grad()
def top1(model: nn.Module, data_root: Path) -> float:
    model.eval()
    data = load_images(data_root, is_training=False)
    correct = sum(int((model(images).argmax(1) == labels).sum()) for images, labels in DataLoader(data, BATCH_SIZE))
    return 100 * correct / len(data)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/benchmark.sh accuracy", description=__doc__)
    parser.add_argument("teacher", type=Path, help="the model.pt that `retort export` makes of the teacher")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    given = parser.parse_args()
    teacher = build_model("resnet20")
    teacher.load_state_dict(torch.load(given.teacher, weights_only=True))
    with tempfile.TemporaryDirectory(prefix="retort-benchmark-") as scratch:
        unpack_for_torchvision(Path(scratch))
        print(f"teacher: {top1(teacher, Path(scratch)):.2f}", flush=True)
        for seed in given.seeds:
            torch.manual_seed(seed)
            print(f"seed {seed}: {top1(distil(teacher, Path(scratch)), Path(scratch)):.2f}", flush=True)


if __name__ == "__main__":
    main()
