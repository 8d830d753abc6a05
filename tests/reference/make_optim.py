"""Writes optim.json: what PyTorch's optimizers, schedulers and GradScaler do on small inputs."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.optim import SGD, Adam, AdamW, Optimizer, RMSprop, lr_scheduler

Keys = dict[str, Any]
Case = dict[str, Any]

SHAPES = {"conv.weight": (3, 3, 2, 2), "conv.bias": (3,), "bn.weight": (3,), "fc.weight": (2, 3)}
UPDATES = 8
FIRST_FC_UPDATE = 2
SCHEDULE_LENGTH = 20
RATE = 0.1

OPTIMIZERS: dict[str, Callable[..., Optimizer]] = {"sgd": SGD, "adam": Adam, "adamw": AdamW, "rmsprop": RMSprop}
OPTIMIZER_CASES: list[tuple[str, Keys]] = [
    ("sgd", {}),
    ("sgd", {"lr": 0.1, "momentum": 0.9, "weight_decay": 0.05}),
    ("sgd", {"lr": 0.1, "momentum": 0.8, "nesterov": True, "weight_decay": 0.05}),
    ("sgd", {"lr": 0.1, "momentum": 0.9, "dampening": 0.3, "maximize": True, "weight_decay": 0.05}),
    ("adam", {}),
    ("adam", {"lr": 0.05, "betas": [0.8, 0.5], "eps": 0.01, "weight_decay": 0.1, "amsgrad": True}),
    ("adam", {"lr": 0.05, "maximize": True, "weight_decay": 0.1, "decoupled_weight_decay": True}),
    ("adamw", {"lr": 0.05}),
    ("adamw", {"lr": 0.05, "betas": [0.5, 0.6], "weight_decay": 0.3, "amsgrad": True}),
    ("rmsprop", {}),
    ("rmsprop", {"alpha": 0.9, "eps": 0.01, "momentum": 0.7, "weight_decay": 0.1}),
    ("rmsprop", {"alpha": 0.8, "centered": True, "maximize": True, "weight_decay": 0.1}),
]

SCHEDULERS: dict[str, Callable[..., lr_scheduler.LRScheduler]] = {
    "constant": lr_scheduler.ConstantLR,
    "step": lr_scheduler.StepLR,
    "multi_step": lr_scheduler.MultiStepLR,
    "exponential": lr_scheduler.ExponentialLR,
    "cosine": lambda optimizer, **keys: lr_scheduler.CosineAnnealingLR(optimizer, **{"T_max": SCHEDULE_LENGTH, **keys}),
    "cosine_restarts": lr_scheduler.CosineAnnealingWarmRestarts,
    "linear": lr_scheduler.LinearLR,
    "polynomial": lr_scheduler.PolynomialLR,
    "one_cycle": lambda optimizer, **keys: lr_scheduler.OneCycleLR(
        optimizer, **{"max_lr": RATE, "total_steps": SCHEDULE_LENGTH, **keys}
    ),
}
SCHEDULER_CASES: list[tuple[str, Keys]] = [
    ("constant", {"factor": 0.5}),
    ("constant", {"factor": 0.2, "total_iters": 9}),
    ("step", {"step_size": 7}),
    ("step", {"step_size": 3, "gamma": 0.5}),
    ("multi_step", {"milestones": [10, 15]}),
    ("multi_step", {"milestones": [12, 0, 4, 4, 50], "gamma": 0.3}),
    ("exponential", {"gamma": 0.9}),
    ("exponential", {"gamma": 1.1}),
    ("cosine", {}),
    ("cosine", {"T_max": 8, "eta_min": 0.01}),
    ("cosine_restarts", {"T_0": 6}),
    ("cosine_restarts", {"T_0": 2, "T_mult": 2, "eta_min": 0.02}),
    ("linear", {}),
    ("linear", {"start_factor": 1, "end_factor": 0, "total_iters": 20}),
    ("polynomial", {"total_iters": 20}),
    ("polynomial", {"total_iters": 12, "power": 2.5}),
    ("one_cycle", {}),
    ("one_cycle", {"max_lr": 0.5, "pct_start": 0.22, "anneal_strategy": "linear", "div_factor": 4}),
    ("one_cycle", {"three_phase": True, "total_steps": 23, "final_div_factor": 10}),
]

PLATEAU_SCORES = [5.0, 4.0, 3.9, 4.1, 4.2, 3.0, 6.0, 6.1, 6.0, 6.2, 5.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0]
PLATEAU_CASES: list[Keys] = [
    {},
    {"patience": 1, "factor": 0.5, "threshold": 0.05, "cooldown": 2},
    {"patience": 0, "min_lr": 0.002, "factor": 0.4, "threshold": 0.5, "threshold_mode": "abs"},
    {"mode": "max", "patience": 1, "threshold": 0.02, "eps": 1e-4},
    {"mode": "max", "patience": 2, "threshold": 0.15, "threshold_mode": "abs"},
]


def wave(shape: tuple[int, ...], phase: int) -> torch.Tensor:
    """The tests make their weights and gradients in the same way."""
    return torch.sin(torch.arange(math.prod(shape), dtype=torch.float64) * 0.7 + phase).float().view(shape)


def rounded(values: list[float]) -> list[float]:
    return [float(f"{value:.8g}") for value in values]


def train(config: Keys, build: Callable[[dict[str, torch.Tensor]], Optimizer], *, one_cycle: bool = False) -> Case:
    weights = {name: wave(shape, -index).requires_grad_() for index, (name, shape) in enumerate(SHAPES.items())}
    optimizer = build(weights)
    scheduler = lr_scheduler.OneCycleLR(optimizer, RATE, UPDATES) if one_cycle else None
    for step in range(UPDATES):
        for index, (name, weight) in enumerate(weights.items()):
            has_gradient = name != "fc.weight" or step >= FIRST_FC_UPDATE
            weight.grad = wave(SHAPES[name], 2 * step + index + 1) if has_gradient else None
        if "max_grad_norm" in config:
            torch.nn.utils.clip_grad_norm_(weights.values(), config["max_grad_norm"])
        optimizer.step()
        if scheduler:
            scheduler.step()
    result = torch.cat([weight.detach().flatten() for weight in weights.values()])
    return {"config": config, "weights": rounded(result.tolist())}


def plain_case(name: str, keys: Keys, extra: Keys) -> Case:
    return train(
        {"type": name, **keys, **extra},
        lambda weights: OPTIMIZERS[name](weights.values(), **keys),
        one_cycle="scheduler" in extra,
    )


def grouped_case(name: str) -> Case:
    keys = {"lr": 0.05, "weight_decay": 0.2}
    overrides = {"lr": 0.01, "weight_decay": 0}
    config = {"type": name, **keys, "no_decay": ["bias", "norm"], "max_grad_norm": 2}
    config["module_wise_params"] = [{"module": "fc", **overrides}]

    def build(weights: dict[str, torch.Tensor]) -> Optimizer:
        groups = [
            {"params": [weights["conv.weight"]]},
            {"params": [weights["conv.bias"], weights["bn.weight"]], "weight_decay": 0},
            {"params": [weights["fc.weight"]], **overrides},
        ]
        return OPTIMIZERS[name](groups, **keys)

    return train(config, build)


def optimizer_cases() -> list[Case]:
    cases = [plain_case(name, keys, {}) for name, keys in OPTIMIZER_CASES]
    cases += [plain_case(name, {"lr": RATE}, {"scheduler": "one_cycle"}) for name in OPTIMIZERS]
    cases += [plain_case("sgd", {"lr": RATE}, {"max_grad_norm": limit}) for limit in (1, 100)]
    return cases + [grouped_case(name) for name in OPTIMIZERS]


def follow(config: Keys, build: Callable[[Optimizer], Any]) -> Case:
    optimizer = SGD([torch.zeros(1, requires_grad=True)], lr=RATE)
    scheduler = build(optimizer)
    rates = []
    for score in PLATEAU_SCORES:
        rates.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        scheduler.step(*([score] if config["type"] == "plateau" else []))
    return {"config": config, "rates": rounded(rates)}


def scheduler_case(name: str, keys: Keys) -> Case:
    return follow({"type": name, **keys}, lambda optimizer: SCHEDULERS[name](optimizer, **keys))


def plateau_case(keys: Keys) -> Case:
    return follow({"type": "plateau", **keys}, lambda optimizer: lr_scheduler.ReduceLROnPlateau(optimizer, **keys))


def warmup_cases() -> list[Case]:
    warmup = {"steps": 4, "start_factor": 0.25}

    def rise(optimizer: Optimizer) -> lr_scheduler.LRScheduler:
        return lr_scheduler.LinearLR(optimizer, 0.25, total_iters=4)

    def then_cosine(optimizer: Optimizer) -> lr_scheduler.LRScheduler:
        phases = [rise(optimizer), lr_scheduler.CosineAnnealingLR(optimizer, SCHEDULE_LENGTH - 4)]
        return lr_scheduler.SequentialLR(optimizer, phases, [4])

    def with_milestones(optimizer: Optimizer) -> lr_scheduler.LRScheduler:
        return lr_scheduler.ChainedScheduler([rise(optimizer), lr_scheduler.MultiStepLR(optimizer, [2, 10])])

    return [
        follow({"type": "cosine", "warmup": warmup}, then_cosine),
        follow({"type": "multi_step", "milestones": [2, 10], "warmup": warmup}, with_milestones),
    ]


def scaler_cases() -> list[Case]:
    weight = torch.zeros(1, requires_grad=True)
    optimizer = SGD([weight], lr=RATE)
    scaler = torch.amp.GradScaler("cpu", growth_interval=3)
    cases = []
    for step in range(12):
        overflows = step in {1, 2, 7}
        optimizer.zero_grad()
        torch.autograd.backward(scaler.scale(weight.sum() * (math.inf if overflows else 1.0)))
        scaler.step(optimizer)
        scaler.update()
        cases.append({"overflows": overflows, "scale": scaler.get_scale(), "weight": weight.item()})
    return cases


def main() -> None:
    schedules = [scheduler_case(name, keys) for name, keys in SCHEDULER_CASES]
    sections: dict[str, list[Any]] = {
        "optimizers": optimizer_cases(),
        "schedulers": schedules + [plateau_case(keys) for keys in PLATEAU_CASES] + warmup_cases(),
        "scores": [PLATEAU_SCORES],
        "scaler": scaler_cases(),
    }
    blocks = [f'"{name}": [\n' + ",\n".join(map(json.dumps, cases)) + "\n]" for name, cases in sections.items()]
    Path(__file__).with_name("optim.json").write_text("{\n" + ",\n".join(blocks) + "\n}\n")


if __name__ == "__main__":
    main()
