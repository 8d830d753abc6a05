"""Lays out a folder with ImageNet's thousand classes, as links to a few JPEGs."""

import random
from itertools import cycle, islice
from pathlib import Path

from .workload import PHOTO_CLASSES, TRAIN_SAMPLES

DRAWN_PHOTOS = 100
TYPICAL_SIZES = ((500, 375), (500, 333), (375, 500))


def photo_root(data_root: Path) -> Path:
    return data_root / "photos"


def find_jpegs(folder: Path) -> list[Path]:
    found = (path for path in folder.absolute().rglob("[!.]*") if path.suffix.lower() in (".jpg", ".jpeg"))
    return sorted(islice(filter(Path.is_file, found), TRAIN_SAMPLES))


def draw_jpeg(file: Path, seed: int) -> Path:
    """Noise at several scales, which takes about the 110 kB of a typical photo in ImageNet."""
    from PIL import Image  # Only the peers' Python has it.

    draws = random.Random(seed)
    width, height = draws.choice(TYPICAL_SIZES)

    def noise(grain: int) -> Image.Image:
        columns, rows = width // grain, height // grain
        coarse = Image.frombytes("RGB", (columns, rows), draws.randbytes(3 * columns * rows))
        return coarse.resize((width, height), Image.Resampling.BICUBIC)

    Image.blend(Image.blend(noise(64), noise(8), 0.3), noise(1), 0.2).save(file, quality=94)
    return file


def lay_out_photos(data_root: Path, own_jpegs: list[Path]) -> None:
    jpegs = own_jpegs or [draw_jpeg(data_root / f"drawn-{seed}.jpg", seed) for seed in range(DRAWN_PHOTOS)]
    folders = [photo_root(data_root) / f"class-{label:03}" for label in range(PHOTO_CLASSES)]
    for folder in folders:
        folder.mkdir(parents=True)
    for number, folder, jpeg in zip(range(TRAIN_SAMPLES), cycle(folders), cycle(jpegs)):
        (folder / f"{number}.jpg").symlink_to(jpeg)
