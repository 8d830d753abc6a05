"""Losses on how samples relate to each other."""

import math
from functools import partial
from unittest import mock

import torch
from torch import Tensor
from torch.nn import functional
from torchdistill.losses import mid_level

from .case import LABELS, PADDED, PATHS, Case, Heads, hooked
from .shapes import real_token_means


def rows(features: Tensor) -> Tensor:
    """Only the padded tokens have three axes here."""
    return real_token_means(features) if features.dim() == 3 else features.flatten(1)


def rkd(_: Heads, student: Tensor, teacher: Tensor, distance: float = 25, angle: float = 50) -> Tensor:
    value: Tensor = mid_level.RKDLoss("x", "x", distance, angle, "mean")(*hooked(rows(student), rows(teacher)))
    return value


def pkt(_: Heads, student: Tensor, teacher: Tensor) -> Tensor:
    value: Tensor = mid_level.PKTLoss(*PATHS)(*hooked(rows(student), rows(teacher)))
    return value


def sp(_: Heads, student: Tensor, teacher: Tensor) -> Tensor:
    given, wanted = (functional.normalize(rows(x) @ rows(x).T, p=2, dim=1) for x in (student, teacher))
    return torch.dist(given, wanted) ** 2 / len(student) ** 2


def cckd(_: Heads, student: Tensor, teacher: Tensor, gamma: float | None = 0.4, order: int | None = 2) -> Tensor:
    """Without `gamma` the kernel is bilinear, and without `order` the Gaussian itself."""

    def kernel(x: Tensor) -> Tensor:
        if gamma is None:
            return x @ x.T
        if order is None:
            return torch.exp(-gamma * (x[:, None] - x).square().sum(2))
        terms = [(2 * gamma * x @ x.T) ** p / math.factorial(p) for p in range(order + 1)]
        return math.exp(-2 * gamma) * torch.stack(terms).sum(0)

    given, wanted = (kernel(functional.normalize(rows(x))) for x in (student, teacher))
    return torch.dist(given, wanted) ** 2 / len(student) ** 2


def sskd_pretext(_: Heads, views: Tensor) -> Tensor:
    value: Tensor = mid_level.AuxSSKDLoss("x")(None, *hooked(views))
    return value


def sskd(_: Heads, student: Tensor, teacher: Tensor, term: int, t: float, ratio: float) -> Tensor:
    """One of the four terms: 2 is on the similarities, and 3 on the turned images' scores."""
    loss = mid_level.SSKDLoss(*"ssxx", 1, t, t, ratio, ratio, loss_weights=[float(i == term) for i in range(4)])
    sides = hooked(student, teacher)
    for side, scores in zip(sides, (student, teacher), strict=True):
        side["s"] = {"output": scores[:, :5]}
    # Which of several equally wrong rows are kept is otherwise left to the sort. Retort keeps the first.
    with mock.patch("torch.argsort", partial(torch.argsort, stable=True)):
        value: Tensor = loss(*sides, LABELS)
    return value


def cases() -> list[Case]:
    vectors = ("vector", "teacher_vector")
    maps = ("map", "uneven_map")
    tokens = ("tokens", "teacher_tokens")
    turned = ("turned", "teacher_turned")
    labelled = {"labels": LABELS}
    return [
        Case("rkd", *vectors, rkd),
        Case("rkd, distance: 1, angle: 0", *maps, rkd, {"distance": 1, "angle": 0}),
        Case("rkd, distance: 0, angle: 2", *tokens, rkd, {"distance": 0, "angle": 2}, PADDED),
        Case("pkt", *vectors, pkt),
        Case("pkt", "small_map", "teacher_vector", pkt),
        Case("sp", *maps, sp),
        Case("sp", *tokens, sp, batch=PADDED),
        Case("cckd", *vectors, cckd),
        Case("cckd, kernel: bilinear", *maps, cckd, {"gamma": None}),
        Case("cckd, gamma: 1, order: 20", *vectors, cckd, {"gamma": 1, "order": None}),
        Case("sskd_pretext", "turned", "", sskd_pretext),
        Case("sskd_similarity", "turned", "wide_turned", sskd, {"term": 2, "t": 0.5, "ratio": 0.75}),
        Case("sskd_similarity, temperature: 2, ratio: 0", *turned, sskd, {"term": 2, "t": 2, "ratio": 0}),
        Case("sskd_logits", *turned, sskd, {"term": 3, "t": 4, "ratio": 1}, labelled),
        Case("sskd_logits, temperature: 2, ratio: 0.5", *turned, sskd, {"term": 3, "t": 2, "ratio": 0.5}, labelled),
    ]
