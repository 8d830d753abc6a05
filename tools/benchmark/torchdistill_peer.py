"""Peer A: torchdistill as its example script runs it, in fp32 with per-image transforms."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.utils.data import Dataset, RandomSampler
from torchdistill.core.distillation import DistillationBox, get_distillation_box
from torchdistill.models.classification import resnet as torchdistill_resnets
from torchvision import datasets, models, transforms

from . import workload as work
from .photo_folder import photo_root
from .resnet import ResNet


def build_model(name: str) -> nn.Module:
    if name.endswith("x4"):
        # torchdistill has no such ResNets; its users bring their own.
        return ResNet(name)
    model: nn.Module = torchdistill_resnets.resnet(int(name.removeprefix("resnet")), work.CLASSES, False, False)
    # Its stem is fixed to three input channels.
    model.conv1 = nn.Conv2d(1, 16, kernel_size=3, padding=1, bias=False)
    return model


def term(key: str, weight: float = 1.0, /, **kwargs: object) -> dict[str, Any]:
    return {"criterion": {"key": key, "kwargs": kwargs}, "weight": weight}


def both_sides(path: str, io: str = "output", role: str = "module") -> dict[str, Any]:
    """How most losses name a value that both models have."""
    place = {"path": path, "io": io}
    return {f"{side}_{role}_{key}": value for side in ("student", "teacher") for key, value in place.items()}


def output_pairs(student_paths: Iterable[str], teacher_paths: Iterable[str]) -> dict[str, Any]:
    return {
        student: {"student": {"io": "output", "path": student}, "teacher": {"io": "output", "path": teacher}}
        for student, teacher in zip(student_paths, teacher_paths, strict=True)
    }


def kd_term(key: str = "KDLoss") -> dict[str, Any]:
    """It includes the loss on the labels."""
    return term(key, **both_sides("."), temperature=work.TEMPERATURE, alpha=work.LABEL_WEIGHT, beta=work.KD_WEIGHT)


def attention_term() -> dict[str, Any]:
    return term("ATLoss", work.ATTENTION_WEIGHT, at_pairs=output_pairs(work.HOOKED_LAYERS, work.HOOKED_LAYERS))


def train_config(
    batch_size: int, loader_workers: int = 0, hooks: bool = False, learning_rate: float = work.LEARNING_RATE
) -> dict[str, Any]:
    terms = {"kd": kd_term()}
    hooked = list(work.HOOKED_LAYERS) if hooks else []
    if hooks:
        terms["attention"] = attention_term()
    model = {"forward_proc": "forward_batch_only", "forward_hook": {"input": [], "output": hooked}}
    return {
        "num_epochs": 1,
        "train_data_loader": {
            "dataset_id": "train",
            "sampler": {"class_or_func": RandomSampler},
            "kwargs": {"batch_size": batch_size, "num_workers": loader_workers, "drop_last": True},
        },
        "teacher": {**model, "requires_grad": False},
        "student": {**model, "requires_grad": True},
        "optimizer": {
            "key": "SGD",
            "kwargs": {"lr": learning_rate, "momentum": work.MOMENTUM, "weight_decay": work.WEIGHT_DECAY},
        },
        "criterion": {"key": "WeightedSumLoss", "kwargs": {"sub_terms": terms}},
    }


def load_images(data_root: Path, is_training: bool) -> datasets.FashionMNIST:
    framing = (
        [transforms.RandomCrop(work.CROP_SIZE, padding=work.CROP_PADDING), transforms.RandomHorizontalFlip()]
        if is_training
        else [transforms.CenterCrop(work.CROP_SIZE)]  # Larger than the image, so it pads.
    )
    scaling = [transforms.ToTensor(), transforms.Normalize([work.PIXEL_MEAN], [work.PIXEL_STD])]
    return datasets.FashionMNIST(data_root, is_training, transforms.Compose(framing + scaling))


def load_photos(data_root: Path) -> datasets.ImageFolder:
    framing = [transforms.RandomResizedCrop(work.PHOTO_SIZE), transforms.RandomHorizontalFlip()]
    scaling = [transforms.ToTensor(), transforms.Normalize(work.PHOTO_MEAN, work.PHOTO_STD)]
    return datasets.ImageFolder(photo_root(data_root), transforms.Compose(framing + scaling))


def make_box(
    teacher: nn.Module, student: nn.Module, data: Dataset[Any], config: dict[str, Any], device: torch.device
) -> DistillationBox:
    # The box leaves the teacher in whichever mode it is given.
    return get_distillation_box(
        teacher.to(device).eval(),
        student.to(device),
        {"train": data},
        config,
        device=device,
        device_ids=None,
        distributed=False,
        lr_factor=1,
    )


def run_epochs(box: DistillationBox, epochs: Iterable[int]) -> Iterator[float]:
    for epoch in epochs:
        box.pre_epoch_process(epoch=epoch)
        for images, labels, supplements in box.train_data_loader:
            loss = box.forward_process(images.to(box.device), labels.to(box.device), supplements)
            box.post_forward_process(loss=loss)
            yield loss.item()
        box.post_epoch_process()


def train(workload: work.Workload, data_root: Path) -> Iterator[float]:
    build = models.get_model if workload.is_on_photos else build_model
    assert workload.teacher is not None
    box = make_box(
        build(workload.teacher),
        build(workload.student),
        load_photos(data_root) if workload.is_on_photos else load_images(data_root, is_training=True),
        train_config(workload.batch_size, workload.loader_workers, workload.hooks, workload.learning_rate),
        torch.device(workload.device),
    )
    return run_epochs(box, count())
