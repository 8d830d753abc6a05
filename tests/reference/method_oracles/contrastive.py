"""CRD, by torchdistill's loss with its normaliser and its negatives given."""

import copy
import math

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchdistill.losses import mid_level
from torchdistill.models import wrapper

from .case import LABELS, Case, Heads, hooked
from .shapes import as_vector

IDS = torch.tensor([5, 0, 7, 2, 6, 4])
# Of the dataset's eight samples. The last two have not been seen yet.
SEEN_CLASSES = torch.tensor([0, 0, 1, 1, 2, 2, -1, -1])


def mean_similarity(width: int, t: float) -> float:
    """E[exp(v . row / T)] for a row that is uniform within sqrt(3 / width), and a unit v of equal entries."""
    reach = math.sqrt(3) / (width * t)
    return float((math.sinh(reach) / reach) ** width)


def check_mean_similarity() -> None:
    """Against torchdistill's own estimate from a large first batch, at the published settings."""
    samples, batch = 2**14, 64
    loss = mid_level.CRDLoss("x", "ids", "x", 128, samples, samples - 1, samples)
    estimates = []
    for student, teacher in functional.normalize(torch.randn(batch, 2, 1, 128), dim=3):
        loss.params[2:4] = -1
        loss.contrast_memory(student, teacher, torch.tensor([0]), torch.arange(samples)[None])
        estimates.append(loss.params[2:4].mean() / samples)
    assert math.isclose(torch.stack(estimates).mean(), mean_similarity(128, 0.07), rel_tol=0.01)


def crd(
    heads: Heads,
    student: Tensor,
    teacher: Tensor,
    negatives: int,
    width: int = 128,
    t: float = 0.07,
    momentum: float = 0.5,
    labels: Tensor | None = LABELS,
) -> Tensor:
    samples = len(SEEN_CLASSES)
    loss = mid_level.CRDLoss("x", "ids", "x", width, samples, negatives, samples, t, momentum).double()
    loss.params[2:4] = samples * mean_similarity(width, t)
    classes = torch.full((samples,), -1) if labels is None else SEEN_CLASSES
    bank = {"0.bank.inputs": loss.memory_v1, "0.bank.targets": loss.memory_v2, "0.bank.classes": classes}
    heads.loaded |= copy.deepcopy(bank)

    own, teachers = hooked(
        *(
            wrapper.Normalizer4CRD(heads.keep(f"0.{side}_embedding", nn.Linear(vector.shape[1], width)))(vector)
            for side, vector in (("input", as_vector(student)), ("target", as_vector(teacher)))
        )
    )
    others = [
        [row for row in range(samples) if row != index and (labels is None or classes[row] != labels[place])]
        for place, index in enumerate(IDS)
    ]
    # Over these draws, each of a sample's other rows comes equally often.
    period = math.lcm(*map(len, others))
    values = []
    for first in range(0, math.lcm(period, negatives), negatives):
        drawn = torch.tensor([[rows[(first + k) % len(rows)] for k in range(negatives)] for rows in others])
        own["ids"] = {"input": {"pos_idx": IDS, "contrast_idx": torch.cat([IDS[:, None], drawn], 1)}}
        used = copy.deepcopy(loss)
        values.append(used(own, teachers))
    seen = classes if labels is None else classes.index_copy(0, IDS, labels)
    heads.buffers |= dict(zip(bank, (used.memory_v1, used.memory_v2, seen), strict=True))
    return torch.stack(values).mean()


def cases() -> list[Case]:
    check_mean_similarity()
    vectors = ("vector", "teacher_vector")
    labelled = {"ids": IDS, "labels": LABELS}
    small_keys, small = "features: 8, temperature: 0.5", {"width": 8, "t": 0.5}
    unlabelled = {**small, "negatives": 8, "momentum": 0.9, "labels": None}
    made = [
        Case("crd, negatives: 30", *vectors, crd, {"negatives": 30}, labelled),
        Case(f"crd, negatives: 8, momentum: 0.9, {small_keys}", "map", "wide_map", crd, unlabelled, {"ids": IDS}),
        Case(f"crd, negatives: 7, {small_keys}", *vectors, crd, {**small, "negatives": 7}, labelled, is_random=True),
    ]
    for case in made:
        case.trains_target, case.samples = True, len(SEEN_CLASSES)
    return made
