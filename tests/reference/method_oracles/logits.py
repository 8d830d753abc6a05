"""Losses on class scores."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torchdistill.losses import mid_level

from .case import LABELS, MASK, PADDED, PATHS, Case, Heads, hooked

TOKEN_LABELS = torch.arange(18).view(6, 3) * 3 % 5
PARTLY_IGNORED = LABELS.where(LABELS != 0, -100)


def rows(scores: Tensor) -> Tensor:
    """A row for each sample, token or pixel."""
    return (scores.movedim(1, -1) if scores.dim() == 4 else scores).flatten(0, -2)


def on_real_tokens(oracle: Callable[..., Any]) -> Callable[..., Any]:
    return lambda heads, student, teacher, **options: oracle(heads, student[MASK], teacher[MASK], **options)


def kl(p: Tensor, q: Tensor) -> Tensor:
    return (p * (p / q).log()).sum(-1)


def cross_entropy(_: Heads, student: Tensor, labels: Tensor, **options: Any) -> Tensor:  # noqa: ANN401
    return functional.cross_entropy(student, labels, **options)


def kd(_: Heads, student: Tensor, teacher: Tensor, t: float = 1, standardize: bool = False) -> Tensor:
    kind = mid_level.LogitStdKDLoss if standardize else mid_level.KDLoss
    # Without a term for the labels, torchdistill leaves T^2 out.
    value: Tensor = kind(*PATHS, temperature=t, alpha=0)(*hooked(rows(student), rows(teacher))) * t**2
    return value


def reverse_kl(heads: Heads, student: Tensor, teacher: Tensor, t: float) -> Tensor:
    return kd(heads, teacher, student, t)


def symmetric_kl(heads: Heads, student: Tensor, teacher: Tensor, t: float) -> Tensor:
    return (kd(heads, student, teacher, t) + kd(heads, teacher, student, t)) / 2


def jensen_shannon(_: Heads, student: Tensor, teacher: Tensor, t: float) -> Tensor:
    def entropy(p: Tensor) -> Tensor:
        return torch.distributions.Categorical(p).entropy().mean()  # type: ignore[no-any-return]

    p, q = (student / t).softmax(1), (teacher / t).softmax(1)
    return (entropy((p + q) / 2) - (entropy(p) + entropy(q)) / 2) * t**2


def ensemble(_: Heads, student: Tensor, first: Tensor, second: Tensor) -> Tensor:
    mixture = 0.25 * (first / 2).softmax(1) + 0.75 * (second / 2).softmax(1)
    return 4 * kl(mixture, (student / 2).softmax(1)).mean()


def dkd(
    _: Heads, student: Tensor, teacher: Tensor, labels: Tensor, t: float = 4, alpha: float = 1, beta: float = 8
) -> Tensor:
    terms = []
    for q, p, label in zip((student / t).softmax(1), (teacher / t).softmax(1), labels, strict=True):
        if label >= 0:
            rest = torch.arange(len(p)) != label
            binary = kl(torch.stack([p[label], 1 - p[label]]), torch.stack([q[label], 1 - q[label]]))
            terms.append(alpha * binary + beta * kl(p[rest] / (1 - p[label]), q[rest] / (1 - q[label])))
    return torch.stack(terms).mean() * t**2


def wsl(_: Heads, student: Tensor, teacher: Tensor, labels: Tensor, t: float = 4) -> Tensor:
    own, teachers = (functional.cross_entropy(x.detach(), labels, reduction="none") for x in (student, teacher))
    soft = functional.cross_entropy(student / t, (teacher / t).softmax(1), reduction="none")
    return ((1 - torch.exp(-own / teachers)) * soft).mean() * t**2


def dist(_: Heads, student: Tensor, teacher: Tensor, **options: float) -> Tensor:
    value: Tensor = mid_level.DISTLoss(*PATHS, **options)(*hooked(rows(student), rows(teacher)))
    return value


def streamlined(_: Heads, student: Tensor, teacher: Tensor, **options: float) -> Tensor:
    value: Tensor = mid_level.SKDDirectionLoss(*PATHS, mode="paper", **options)(*hooked(student, teacher))
    return value


def pseudo_labels(
    _: Heads, student: Tensor, teacher: Tensor, t: float | None = None, threshold: float = 0, quantile: float = 0
) -> Tensor:
    """FixMatch's threshold, or GIFT's quantile."""
    labels = teacher.argmax(1) if t is None else (teacher / t).softmax(1)
    terms = functional.cross_entropy(student, labels, reduction="none")
    confidence = teacher.max(1).values - teacher.min(1).values if quantile else teacher.softmax(1).max(1).values
    kept = terms[confidence >= (confidence.quantile(quantile) if quantile else threshold)]
    assert (0 < len(kept) < len(terms)) == bool(threshold or quantile)
    return kept.sum() / len(kept if quantile else terms)


def cases() -> list[Case]:
    scores = ("scores", "teacher_scores")
    tokens = ("tokens", "teacher_tokens")
    labelled = {"labels": LABELS}
    ignoring = {"labels": PARTLY_IGNORED}
    real_labels = {"labels": TOKEN_LABELS[MASK]}
    padded = {**PADDED, "labels": TOKEN_LABELS}
    weighted = {"weight": torch.arange(1.0, 6).double(), "label_smoothing": 0.2}
    weighted_keys = "cross_entropy, class_weights: [1, 2, 3, 4, 5], label_smoothing: 0.2"
    return [
        Case("cross_entropy", "scores", "labels", cross_entropy, batch=labelled),
        Case(weighted_keys, "scores", "labels", cross_entropy, weighted, ignoring),
        Case("cross_entropy", "scores", "labels", cross_entropy, batch={"labels": torch.randn(6, 5).softmax(1)}),
        Case("kd, temperature: 4", *scores, kd, {"t": 4}),
        Case("kd, temperature: 2, detach: false", *scores, kd, {"t": 2}, trains_target=True),
        Case("kd, temperature: 2, standardize: true", *scores, kd, {"t": 2, "standardize": True}),
        Case("kd, standardize: true", "map", "teacher_map", kd, {"standardize": True}),
        Case("kd", *tokens, on_real_tokens(kd), batch=PADDED),
        Case("kd, temperature: 2, ensemble: [1, 3]", "scores", "teacher_scores other_scores", ensemble),
        Case("reverse_kl, temperature: 2", *scores, reverse_kl, {"t": 2}),
        Case("symmetric_kl, temperature: 3, detach: false", *scores, symmetric_kl, {"t": 3}, trains_target=True),
        Case("jensen_shannon, temperature: 2", *scores, jensen_shannon, {"t": 2}),
        Case("dkd", *scores, dkd, labelled, labelled),
        Case(
            "dkd, temperature: 2, alpha: 3, beta: 0.5",
            *scores,
            dkd,
            {**labelled, "t": 2, "alpha": 3, "beta": 0.5},
            labelled,
        ),
        Case("dkd", *scores, dkd, ignoring, ignoring),
        Case("dkd", *tokens, on_real_tokens(dkd), real_labels, padded),
        Case("wsl", *scores, wsl, labelled, labelled),
        Case("wsl, temperature: 2", *tokens, on_real_tokens(wsl), {**real_labels, "t": 2}, padded),
        Case("dist", *scores, dist),
        Case("dist, temperature: 4, beta: 2, gamma: 0.5", *scores, dist, {"tau": 4, "beta": 2, "gamma": 0.5}),
        Case("dist", "map", "teacher_map", dist),
        Case("streamlined", *scores, streamlined),
        Case("streamlined, tikhonov: 0.01", *scores, streamlined, {"tikhonov": 0.01}),
        Case("pseudo_labels", *scores, pseudo_labels),
        Case("pseudo_labels, hard: false, temperature: 0.5", *scores, pseudo_labels, {"t": 0.5}),
        Case("pseudo_labels, threshold: 0.6", *scores, pseudo_labels, {"threshold": 0.6}),
        Case("pseudo_labels, quantile: 0.3", *scores, pseudo_labels, {"quantile": 0.3}),
        Case("pseudo_labels, hard: false, quantile: 0.5", *scores, pseudo_labels, {"t": 1, "quantile": 0.5}),
        Case("pseudo_labels, threshold: 0.45", *tokens, on_real_tokens(pseudo_labels), {"threshold": 0.45}, PADDED),
    ]
