"""Losses on each sample's inner features."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchdistill.losses import mid_level
from torchdistill.models import wrapper

from .case import PADDED, PAIRS, PATHS, Case, Heads, hooked
from .shapes import aligned_maps, as_map, as_vector, connected, equal_maps

# The teacher's last BatchNorm. One channel has a negative scale, and one is hardly ever negative.
NORM = {"norm.weight": torch.tensor([1.5, -0.7, 0.4, 1, 2]), "norm.bias": torch.tensor([0.3, -0.5, 1.6, 0, -1])}


def distance(_: Heads, student: Tensor, teacher: Tensor, loss: nn.Module) -> Tensor:
    value: Tensor = loss(student, teacher)
    return value


def attention_transfer(_: Heads, *features: Tensor, mode: str = "code") -> Tensor:
    count = len(features) // 2
    loss = mid_level.ATLoss(PAIRS, mode)
    return torch.stack([loss(*hooked(*equal_maps(*features[i::count]))) for i in range(count)]).sum()


def nst(_: Heads, student: Tensor, teacher: Tensor) -> Tensor:
    """The kernel (x . y)^2 is the product of x x^T with y y^T, so the discrepancy is a distance of their means."""

    def embedding(features: Tensor) -> Tensor:
        patterns = functional.normalize(features.flatten(2), dim=2)
        return torch.einsum("nci,ncj->nij", patterns, patterns) / patterns.shape[1]

    given, wanted = map(embedding, equal_maps(student, teacher))
    return (given - wanted).square().sum() / len(student)


def fsp(_: Heads, *features: Tensor) -> Tensor:
    count = len(features) // 2
    given, wanted = (
        torch.cat([mid_level.FSPLoss.compute_fsp_matrix(*ends).flatten(1) for ends in pairwise(map(as_map, side))], 1)
        for side in (features[:count], features[count:])
    )
    return (given - wanted).square().sum() / len(given)


def factor_transfer(_: Heads, student: Tensor, teacher: Tensor, p: int = 1) -> Tensor:
    value: Tensor = mid_level.FTLoss(p, "mean", "x", "x")(*hooked(*equal_maps(student, teacher)))
    return value


def activation_boundaries(heads: Heads, student: Tensor, teacher: Tensor, margin: float = 1) -> Tensor:
    student, teacher = equal_maps(student, teacher)
    if student.shape != teacher.shape:
        student = connected(heads, "0.connector", student, teacher)
    value: Tensor = mid_level.AltActTransferLoss(PAIRS, margin, "mean")(*hooked(student, teacher))
    return value


def negative_mean(mean: Tensor, deviation: Tensor) -> Tensor:
    """E[x | x < 0] of a normal x, by integration. The authors take -3 deviations where x < 0 is rare."""
    x = torch.linspace(-30, 0, 300_001, dtype=torch.double)
    density = torch.exp(-(((x - mean) / deviation) ** 2) / 2) / (deviation * (2 * torch.pi) ** 0.5)
    share = torch.trapezoid(density, x)
    return torch.trapezoid(x * density, x) / share if share > 1e-3 else -3 * deviation


def ofd(heads: Heads, student: Tensor, before_norm: Tensor) -> Tensor:
    weight, bias = NORM["norm.weight"].double(), NORM["norm.bias"].double()
    teacher = functional.batch_norm(before_norm, torch.zeros_like(bias), torch.ones_like(bias), weight, bias)
    margins = torch.stack(list(map(negative_mean, bias, weight.abs())))
    student, teacher = equal_maps(student, teacher)
    student, teacher = connected(heads, "0.connector", student, teacher), teacher.maximum(margins[:, None, None])
    return (teacher - student)[~((student <= teacher) & (teacher <= 0))].square().sum() / len(student)


def vid(heads: Heads, student: Tensor, teacher: Tensor, initial_variance: float | None = None) -> Tensor:
    student, teacher = equal_maps(student, teacher)
    width = teacher.shape[1]
    head = wrapper.Regressor4VID(student.shape[1], width, width, 1e-5, initial_variance or 5)
    heads.keep("0.regressor", head.regressor)
    heads.parameters["0.variance.before_softplus"] = head.soft_plus_param
    if initial_variance is None:
        heads.loaded["0.variance.before_softplus"] = nn.init.normal_(head.soft_plus_param)
    value: Tensor = mid_level.VIDLoss(PAIRS)(*hooked(head.double()(student), teacher))
    return value


def pad(heads: Heads, student: Tensor, teacher: Tensor) -> Tensor:
    student, teacher = as_vector(student), as_vector(teacher)
    width = teacher.shape[1]
    if student.shape != teacher.shape:
        student = heads.run("0.align", nn.Linear(student.shape[1], width), student)
    estimator = nn.Sequential(nn.Linear(width, width), nn.BatchNorm1d(width, track_running_stats=False))
    own, teachers = hooked(student, teacher)
    own["var_estimator"] = {"output": heads.run("0.variance", estimator, student)}
    value: Tensor = mid_level.PADL2Loss("x", "x")(own, teachers)
    return value


def review(heads: Heads, *features: Tensor) -> Tensor:
    maps = [as_map(value) for value in features]
    count = len(maps) // 2
    fused = None
    terms: list[Tensor] = []
    for level in reversed(range(count)):
        student, teacher = maps[level::count]
        fusion = wrapper.AttentionBasedFusion(student.shape[1], maps[count - 1].shape[1], teacher.shape[1], bool(terms))
        heads.keep(f"{level}.narrow", fusion.conv1)
        heads.keep(f"{level}.widen", fusion.conv2)
        if terms:
            heads.keep(f"{level}.attention", fusion.attention_conv[0])
        output, fused = fusion(student, fused, student.shape[2])
        output, teacher = equal_maps(output, teacher)
        terms.append(mid_level.HierarchicalContextLoss(*PATHS)(*hooked((output, fused), teacher)))
    return torch.stack(terms).sum()


def ickd(heads: Heads, student: Tensor, teacher: Tensor) -> Tensor:
    embedded = connected(heads, "0.embedding", as_map(student), teacher).contiguous()
    value: Tensor = mid_level.ChSimLoss(PAIRS)(*hooked(embedded, teacher)) * len(student)
    return value


def srd(heads: Heads, student: Tensor, teacher: Tensor, exponent: float = 4) -> Tensor:
    student, teacher = as_vector(student), as_vector(teacher)
    student = heads.run("0.projector", nn.Linear(student.shape[1], teacher.shape[1]), student)
    sides = hooked(*(functional.batch_norm(x, None, None, training=True, eps=1e-4) for x in (student, teacher)))
    for side in sides:  # Equal scores leave only the features' term.
        side["scores"] = {"output": torch.zeros(1, 2)}
    value: Tensor = mid_level.SRDLoss(*PATHS, "scores", "output", "scores", "output", exponent)(*sides) / 2
    return value


def unmasked_mgd(heads: Heads, student: Tensor, teacher: Tensor) -> Tensor:
    student, teacher = aligned_maps(heads, student, teacher)
    width = teacher.shape[1]
    generator = nn.Sequential(nn.Conv2d(width, width, 3, padding=1), nn.ReLU(), nn.Conv2d(width, width, 3, padding=1))
    return (teacher - heads.run("0.generator", generator, student)).square().sum() / len(student)


def cwd(heads: Heads, student: Tensor, teacher: Tensor, t: float = 1) -> Tensor:
    q, p = ((x.flatten(2) / t).softmax(2) for x in aligned_maps(heads, student, teacher))
    return t**2 * (p * (p / q).log()).sum() / (p.shape[0] * p.shape[1])


def pefd(heads: Heads, student: Tensor, teacher: Tensor, count: int = 3) -> Tensor:
    student, teacher = as_vector(student), as_vector(teacher)
    stacked = heads.keep("0.projectors", nn.Linear(student.shape[1], count * teacher.shape[1]))
    projectors = zip(stacked.weight.chunk(count), stacked.bias.chunk(count), strict=True)
    projection = torch.stack([functional.linear(student, *own).relu() for own in projectors]).mean(0)
    return 1 - functional.cosine_similarity(projection, teacher).mean()


def dist_features(heads: Heads, student: Tensor, teacher: Tensor, iota: float = 1, kappa: float = 1) -> Tensor:
    def pearson_distance(sides: list[Tensor]) -> Tensor:
        return 1 - torch.stack([torch.corrcoef(pair)[0, 1] for pair in torch.stack(sides, 1)]).mean()

    maps = aligned_maps(heads, student, teacher)
    by_channel = pearson_distance([x.movedim(1, -1).flatten(0, 2) for x in maps])
    return iota * by_channel + kappa * pearson_distance([x.sum(1).flatten(1) for x in maps])


def parameter_distance(_: Heads, *tensors: Tensor) -> Tensor:
    count = len(tensors) // 2
    return torch.stack([torch.dist(*tensors[i::count]) ** 2 for i in range(count)]).mean()


def cases() -> list[Case]:
    alike = ("map", "teacher_map")
    wider = ("map", "wide_map")
    tokens = ("tokens", "teacher_tokens")
    levels = "large_map map small_map"
    return [
        Case("mse", *alike, distance, {"loss": nn.MSELoss()}),
        Case(
            "mse, reduction: sum, detach: false",
            *tokens,
            distance,
            {"loss": nn.MSELoss(reduction="sum")},
            trains_target=True,
        ),
        Case("l1", *tokens, distance, {"loss": nn.L1Loss()}),
        Case("attention_transfer", "map small_map", "wide_map teacher_large_map", attention_transfer),
        Case("attention_transfer, mode: paper", "uneven_map", "wide_map", attention_transfer, {"mode": "paper"}),
        Case("attention_transfer", "patches", "teacher_large_map", attention_transfer),
        Case("nst", *wider, nst),
        Case("nst", "small_map", "patches", nst),
        Case("fsp", levels, "teacher_large_map teacher_map teacher_small_map", fsp),
        Case("fsp", "map patches", "teacher_map uneven_map", fsp),
        Case("factor_transfer", *alike, factor_transfer),
        Case("factor_transfer, p: 2", *alike, factor_transfer, {"p": 2}),
        Case("factor_transfer, p: 2", "patches", "uneven_map", factor_transfer, {"p": 2}),
        Case("activation_boundaries", *alike, activation_boundaries),
        Case("activation_boundaries, margin: 0.5", "map", "uneven_map", activation_boundaries, {"margin": 0.5}),
        Case("ofd", *wider, ofd, batch=NORM),
        Case("ofd", "patches", "wide_map", ofd, batch=NORM),
        Case("vid", "map", "uneven_map", vid),
        Case("vid, initial_variance: 2", "vector", "teacher_vector", vid, {"initial_variance": 2}),
        Case("pad", "vector", "teacher_small_map", pad),
        Case("pad", "map", "teacher_vector", pad),
        Case("pad", *tokens, pad, batch=PADDED),
        Case("review", levels, "teacher_large_map wide_map teacher_small_map", review),
        Case("review", "patches vector", "uneven_map teacher_vector", review),
        Case("ickd", "map", "uneven_map", ickd),
        Case("ickd", "patches", "wide_map", ickd),
        Case("srd", "map", "teacher_vector", srd),
        Case("srd, exponent: 1", "patches", "wide_map", srd, {"exponent": 1}),
        Case("srd, exponent: 1.5", *tokens, srd, {"exponent": 1.5}, PADDED),
        Case("mgd, mask_ratio: 0", *alike, unmasked_mgd),
        Case("mgd, mask_ratio: 0", "patches", "teacher_large_map", unmasked_mgd),
        Case("cwd", *alike, cwd),
        Case("cwd, temperature: 4", "map", "uneven_map", cwd, {"t": 4}),
        Case("pefd", "map", "teacher_vector", pefd),
        Case("pefd, projectors: 2", *tokens, pefd, {"count": 2}, PADDED),
        Case("dist_features", *alike, dist_features),
        Case("dist_features, iota: 2, kappa: 0.5", "patches", "wide_map", dist_features, {"iota": 2, "kappa": 0.5}),
        Case("parameter_distance", "model", "anchor", parameter_distance),
    ]
