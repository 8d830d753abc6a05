"""Peer B's data: the whole set in memory as bytes, augmented a batch at a time."""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from .dataset import raw_folder
from .workload import CROP_PADDING, CROP_SIZE, PIXEL_MEAN, PIXEL_STD


def read_idx(data_root: Path, name: str, header_bytes: int) -> Tensor:
    return torch.frombuffer(bytearray((raw_folder(data_root) / name).read_bytes()), dtype=torch.uint8)[header_bytes:]


def augmented_batches(data_root: Path, batch_size: int, device: torch.device) -> Iterator[tuple[Tensor, Tensor]]:
    labels = read_idx(data_root, "train-labels-idx1-ubyte", 8).to(device, torch.long)
    unpadded = read_idx(data_root, "train-images-idx3-ubyte", 16).view(-1, 28, 28)
    padded = functional.pad(unpadded, [CROP_PADDING] * 4).to(device)
    # A view of every possible crop, so that cropping a batch is one gather.
    crops = padded.unfold(1, CROP_SIZE, 1).unfold(2, CROP_SIZE, 1)
    whole_batches = len(padded) // batch_size
    while True:
        for samples in torch.randperm(len(padded), device=device).split(batch_size)[:whole_batches]:
            top, left = torch.randint(crops.size(1), (2, batch_size), device=device)
            pixels = crops[samples, top, left]
            pixels = torch.where(torch.rand(batch_size, 1, 1, device=device) < 0.5, pixels.flip(2), pixels)
            images = pixels.float().sub_(255 * PIXEL_MEAN).div_(255 * PIXEL_STD)
            yield images.unsqueeze(3).permute(0, 3, 1, 2), labels[samples]
