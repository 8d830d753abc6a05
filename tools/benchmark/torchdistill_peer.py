"""Peer A: torchdistill as its example script runs it, in fp32 with per-image transforms."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.utils.data import RandomSampler
from torchdistill.core.distillation import get_distillation_box
from torchdistill.models.classification import resnet as torchdistill_resnets
from torchvision import datasets, transforms

from . import workload as work
from .resnet import build_resnet


def build_model(name: str) -> nn.Module:
    if not hasattr(torchdistill_resnets, name):
        # torchdistill has no x4 ResNets; its users bring their own.
        return build_resnet(name)
    model: nn.Module = getattr(torchdistill_resnets, name)(num_classes=work.CLASSES)
    # Its stem is fixed to three input channels.
    model.conv1 = nn.Conv2d(1, 16, kernel_size=3, padding=1, bias=False)
    return model


def train_config(workload: work.Workload) -> dict[str, Any]:
    kd_loss = {
        "key": "KDLoss",
        "kwargs": {
            "student_module_path": ".",
            "student_module_io": "output",
            "teacher_module_path": ".",
            "teacher_module_io": "output",
            "temperature": work.TEMPERATURE,
            "alpha": work.LABEL_WEIGHT,
            "beta": work.KD_WEIGHT,
            "reduction": "batchmean",
        },
    }
    return {
        "num_epochs": 1,
        "train_data_loader": {
            "dataset_id": "train",
            "sampler": {"class_or_func": RandomSampler},
            "kwargs": {"batch_size": workload.batch_size, "num_workers": workload.loader_workers, "drop_last": True},
        },
        "teacher": {"forward_proc": "forward_batch_only", "requires_grad": False},
        "student": {"forward_proc": "forward_batch_only", "requires_grad": True},
        "optimizer": {
            "key": "SGD",
            "kwargs": {"lr": work.LEARNING_RATE, "momentum": work.MOMENTUM, "weight_decay": work.WEIGHT_DECAY},
        },
        "criterion": {"key": "WeightedSumLoss", "kwargs": {"sub_terms": {"kd": {"criterion": kd_loss, "weight": 1.0}}}},
    }


def train(workload: work.Workload, data_root: Path) -> Iterator[float]:
    transform = transforms.Compose(
        [
            transforms.RandomCrop(work.CROP_SIZE, padding=work.CROP_PADDING),
            transforms.RandomHorizontalFlip(),
            transforms.ToTensor(),
            transforms.Normalize([work.PIXEL_MEAN], [work.PIXEL_STD]),
        ]
    )
    device = torch.device(workload.device)
    box = get_distillation_box(
        # The box leaves the teacher in whichever mode it is given.
        build_model(workload.teacher).to(device).eval(),
        build_model(workload.student).to(device),
        {"train": datasets.FashionMNIST(data_root, transform=transform)},
        train_config(workload),
        device=device,
        device_ids=None,
        distributed=False,
        lr_factor=1,
    )
    for epoch in count():
        box.pre_epoch_process(epoch=epoch)
        for images, labels, supplements in box.train_data_loader:
            loss = box.forward_process(images.to(device), labels.to(device), supplements)
            box.post_forward_process(loss=loss)
            yield loss.item()
