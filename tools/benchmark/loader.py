"""Times the loading of a folder of photos on one core: Retort against torchvision, as usual and tuned."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch.utils.data import DataLoader, default_collate
from torchvision import transforms
from torchvision.datasets import ImageFolder
from torchvision.io import ImageReadMode, decode_image
from torchvision.transforms import v2

from .contender import environment_with_threads, keep_freed_memory
from .cpu import cpu_description

BATCH_SIZE = 32
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
# For each step: Retort's name, torchvision's, and the size if it takes one.
CHAINS = {
    "training": [("random_resized_crop", "RandomResizedCrop", 224), ("horizontal_flip", "RandomHorizontalFlip", 0)],
    "evaluation": [("resize", "Resize", 256), ("center_crop", "CenterCrop", 224)],
}

# Makes one epoch, and gives the processor's seconds, which other work on the machine disturbs less than the clock's.
Epoch = Callable[[], float]


def steps_of(chain: str, library: ModuleType) -> list[Any]:
    return [getattr(library, name)(*([size] if size else [])) for _, name, size in CHAINS[chain]]


def timed(loader: DataLoader[Any]) -> Epoch:
    def epoch() -> float:
        start = time.process_time()
        deque(loader, maxlen=0)
        return time.process_time() - start

    return epoch


def usual_torchvision(root: Path, chain: str) -> Epoch:
    steps = [*steps_of(chain, transforms), transforms.ToTensor(), transforms.Normalize(MEAN, STD)]
    return timed(DataLoader(ImageFolder(root, transforms.Compose(steps)), BATCH_SIZE, shuffle=True))


def tuned_torchvision(root: Path, chain: str) -> Epoch:
    """Decodes without Pillow, resizes bytes with AVX2, and normalises each batch in place."""
    mean, std = (255 * torch.tensor(values).view(3, 1, 1) for values in (MEAN, STD))

    def collate(samples: list[Any]) -> tuple[torch.Tensor, torch.Tensor]:
        images, labels = default_collate(samples)
        return images.float().sub_(mean).mul_(1 / std), labels

    data = ImageFolder(root, v2.Compose(steps_of(chain, v2)), loader=lambda path: decode_image(path, ImageReadMode.RGB))
    return timed(DataLoader(data, BATCH_SIZE, shuffle=True, collate_fn=collate))


def retort_command(probe: Path, root: Path, chain: str) -> list[str]:
    steps = [{"type": name} | ({"size": size} if size else {}) for name, _, size in CHAINS[chain]]
    normalize = {"type": "normalize", "mean": MEAN, "std": STD}
    dataset = {"type": "image_folder", "root": str(root), "transforms": [*steps, normalize]}
    return [str(probe), json.dumps(dataset), str(BATCH_SIZE)]


def compare(probe: Path, root: Path, chain: str, rounds: int) -> dict[str, list[float]]:
    command, pipe = retort_command(probe, root, chain), subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0, env=environment_with_threads(1)) as process:

        def retort() -> float:
            assert process.stdin and process.stdout
            process.stdin.write(b"\n")
            return float(process.stdout.readline())

        epochs = {"Retort": retort, "usual": usual_torchvision(root, chain), "tuned": tuned_torchvision(root, chain)}
        seconds: dict[str, list[float]] = {name: [] for name in epochs}
        for number in range(rounds + 1):
            for name in sorted(epochs, reverse=number % 2 == 1):
                seconds[name].append(epochs[name]())
    return {name: times[1:] for name, times in seconds.items()}  # The first round warms up.


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/benchmark.sh loader", description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder with JPEG, PNG or WebP files")
    parser.add_argument("--probe", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--samples", type=int, default=800, help="in a round; the photos repeat if they are fewer")
    parser.add_argument("--rounds", type=int, default=7)
    given = parser.parse_args()
    photos = sorted(
        path for path in given.photos.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg", ".png", ".webp")
    )
    if not photos or given.samples < 1 or given.rounds < 1:
        parser.error("there must be at least one photo, one sample and one round")

    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    torch.set_num_threads(1)
    keep_freed_memory()
    print(f"Images a second on one core of {cpu_description()}, median of {given.rounds} rounds")
    with tempfile.TemporaryDirectory(prefix="retort-benchmark-") as scratch:
        (Path(scratch) / "all").mkdir()
        for index, photo in enumerate(islice(cycle(photos), given.samples)):
            (Path(scratch) / "all" / f"{index}{photo.suffix}").symlink_to(photo.resolve())
        for chain in CHAINS:
            seconds = compare(given.probe, Path(scratch), chain, given.rounds)
            for name, times in seconds.items():
                ratios = [theirs / ours for theirs, ours in zip(times, seconds["Retort"], strict=True)]
                gain = f"Retort is {statistics.median(ratios):.2f}x, from {min(ratios):.2f} to {max(ratios):.2f}"
                rate = given.samples / statistics.median(times)
                print(f"{chain:<12}{name:<8}{rate:8.1f}  {gain if name != 'Retort' else ''}", flush=True)


if __name__ == "__main__":
    main()
