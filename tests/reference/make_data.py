"""Writes data/: torchvision's transforms of a few images, NumPy's npz files and a small CIFAR-100 archive."""

import gzip
import io
import tarfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torchvision import transforms as t

FOLDER = Path(__file__).with_name("data")


def write_transforms() -> None:
    normalize = t.Normalize([0.4, 0.5, 0.6], [0.2, 0.25, 0.3])
    chains: dict[str, list[Callable[[torch.Tensor], torch.Tensor]]] = {
        "plain": [],
        "pad_all": [t.Pad(2)],
        "pad_pair": [t.Pad([1, 2], fill=1)],
        "pad_grey": [t.Pad([1, 2, 3, 0], fill=0.5)],
        "pad_edge": [t.Pad([7, 1, 0, 6], padding_mode="edge")],
        "pad_reflect": [t.Pad([5, 1, 2, 4], padding_mode="reflect")],
        "pad_symmetric": [t.Pad([1, 5, 6, 2], padding_mode="symmetric")],
        "center_square": [t.CenterCrop(3)],
        "center_oblong": [t.CenterCrop([4, 5])],
        "horizontal": [t.RandomHorizontalFlip(p=1)],
        "vertical": [t.RandomVerticalFlip(p=1)],
        "normalize": [normalize],
        "normalize_alike": [t.Normalize([0.3], [0.7])],
        "pad_then_normalize": [t.Pad(1), normalize],
        "normalize_then_pad": [normalize, t.Pad(1, fill=-2), t.RandomHorizontalFlip(p=1)],
    }
    images = torch.randint(256, (2, 3, 5, 6), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    tensors = {name: t.Compose(chain)(images / 255).contiguous() for name, chain in chains.items()}
    save_file({"images": images, **tensors}, FOLDER / "transforms.safetensors")


def write_npz() -> None:
    counting = np.arange(24).reshape(4, 3, 2)
    np.savez(FOLDER / "floats.npz", inputs=np.asfortranarray(counting / 4), labels=np.array([2, 0, 4, 1], np.uint8))
    np.savez_compressed(
        FOLDER / "tokens.npz",
        inputs=np.array([[40000, 2, 0], [3, 4, 5]], np.uint16),
        labels=np.array([[1, 6, -100], [0, 2, 3]], np.int32),
        mask=np.array([[True, True, False], [True, True, True]]),
        notes=np.array([{"any": "object"}]),
    )
    np.savez(FOLDER / "words.npz", inputs=np.array(["cat", "dog"]))


def write_cifar() -> None:
    """Record i of a file has the coarse label 19, the fine label first + i, and byte j equal to (i + j) % 251."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, first, count in [("train.bin", 97, 3), ("other.bin", 0, 1), ("test.bin", 40, 2)]:
            records = b"".join(bytes([19, first + i, *((i + j) % 251 for j in range(3072))]) for i in range(count))
            entry = tarfile.TarInfo(f"cifar-100-binary/{name}")
            entry.size = len(records)
            archive.addfile(entry, io.BytesIO(records))
    (FOLDER / "cifar-100-binary.tar.gz").write_bytes(gzip.compress(packed.getvalue(), mtime=0))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_transforms()
    write_npz()
    write_cifar()
