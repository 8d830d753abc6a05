"""Peer B's JPEGs: decoded and resized as bytes on every core, and normalised a batch at a time."""

import random
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from torch import Tensor
from torchvision.datasets import ImageFolder
from torchvision.io import decode_image
from torchvision.transforms import v2

from .photo_folder import photo_root
from .workload import PHOTO_MEAN, PHOTO_SIZE, PHOTO_STD, Workload

FRAMING = v2.Compose([v2.RandomResizedCrop(PHOTO_SIZE), v2.RandomHorizontalFlip()])


def read_into(pixels: Tensor, path: str) -> None:
    pixels.copy_(FRAMING(decode_image(path, mode="RGB")).permute(1, 2, 0))


def byte_batches(data_root: Path, workload: Workload, ahead: int) -> Iterator[tuple[Tensor, Tensor]]:
    samples = ImageFolder(photo_root(data_root)).samples
    # Each thread works alone. PyTorch keeps that setting by thread, so training still has them all.
    pool = ThreadPoolExecutor(workload.threads, initializer=torch.set_num_threads, initargs=(1,))
    pending: deque[tuple[Iterator[None], Tensor, Tensor]] = deque()
    while True:
        paths, labels = zip(*random.sample(samples, workload.batch_size), strict=True)
        shape = (workload.batch_size, PHOTO_SIZE, PHOTO_SIZE, 3)
        pixels = torch.empty(shape, dtype=torch.uint8, pin_memory=workload.device == "cuda")
        pending.append((pool.map(read_into, pixels, paths), pixels, torch.tensor(labels)))
        if len(pending) > ahead:
            reading, oldest_pixels, oldest_labels = pending.popleft()
            list(reading)  # Waits for it.
            yield oldest_pixels, oldest_labels


def photo_batches(data_root: Path, workload: Workload) -> Iterator[tuple[Tensor, Tensor]]:
    device = torch.device(workload.device)
    # Whole rows of values, because broadcasting over the three channels alone is not vectorised.
    mean, deviation = (
        255 * torch.tensor(each, device=device).repeat(PHOTO_SIZE, 1) for each in (PHOTO_MEAN, PHOTO_STD)
    )
    # On a CPU, reading ahead would only take cores from the step.
    for pixels, labels in byte_batches(data_root, workload, ahead=0 if device.type == "cpu" else 2):
        rows = pixels.to(device, non_blocking=True).float()
        yield rows.sub_(mean).div_(deviation).permute(0, 3, 1, 2), labels.to(device, non_blocking=True)
