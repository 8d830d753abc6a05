"""Puts Fashion-MNIST where torchvision looks for it."""

import gzip
import os
import shutil
from pathlib import Path

from .errors import BenchmarkError

DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")
FILE_NAMES = (
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
)


def find_archives() -> Path:
    candidates = (Path(os.environ["RETORT_CACHE"]) / "data" / "fashion_mnist", DEBIAN_FOLDER)
    for folder in candidates:
        if all((folder / f"{name}.gz").is_file() for name in FILE_NAMES):
            return folder
    raise BenchmarkError(
        f"Fashion-MNIST is in neither {candidates[0]} nor {candidates[1]}; tools/quickstart.sh fetches it"
    )


def raw_folder(root: Path) -> Path:
    return root / "FashionMNIST" / "raw"


def unpack_for_torchvision(root: Path) -> None:
    archives = find_archives()
    raw = raw_folder(root)
    raw.mkdir(parents=True)
    for name in FILE_NAMES:
        # Streamed, because a child's peak memory starts from this process's peak.
        with gzip.open(archives / f"{name}.gz") as packed, (raw / name).open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
