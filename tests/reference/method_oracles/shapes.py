"""How features of different shapes are brought together."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .case import MASK, Heads


def as_map(features: Tensor) -> Tensor:
    if features.dim() == 3:  # A class token, and then 4 x 4 patches.
        return features[:, 1:].mT.unflatten(2, (4, 4))
    return features if features.dim() == 4 else features[:, :, None, None]


def equal_maps(student: Tensor, teacher: Tensor) -> tuple[Tensor, Tensor]:
    student, teacher = as_map(student), as_map(teacher)
    side = min(student.shape[2], teacher.shape[2])
    return functional.adaptive_avg_pool2d(student, side), functional.adaptive_avg_pool2d(teacher, side)


def aligned_maps(heads: Heads, student: Tensor, teacher: Tensor) -> tuple[Tensor, Tensor]:
    student, teacher = equal_maps(student, teacher)
    if student.shape != teacher.shape:
        student = heads.run("0.align", nn.Conv2d(student.shape[1], teacher.shape[1], 1), student)
    return student, teacher


def connected(heads: Heads, name: str, student: Tensor, teacher: Tensor) -> Tensor:
    width = teacher.shape[1]
    return heads.run(
        name, nn.Sequential(nn.Conv2d(student.shape[1], width, 1, bias=False), nn.BatchNorm2d(width)), student
    )


def real_token_means(tokens: Tensor) -> Tensor:
    return torch.stack([sample[is_real].mean(0) for sample, is_real in zip(tokens, MASK, strict=True)])


def as_vector(features: Tensor) -> Tensor:
    if features.dim() == 3:
        return real_token_means(features) if features.shape[:2] == MASK.shape else features.mean(1)
    return as_map(features).mean((2, 3))
