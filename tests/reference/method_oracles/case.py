"""One comparison: a loss's keys, the features that it gets, and the oracle that says what must come of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

SAMPLES = 6
LABELS = torch.tensor([2, 0, 4, 1, 0, 2])
MASK = torch.arange(3) < torch.tensor([[3], [1], [2], [3], [2], [1]])
PADDED = {"inputs": MASK.long(), "mask": MASK}
# The arguments that point most of torchdistill's losses at what `hooked` holds.
PATHS = ("x", "output", "x", "output")
PAIRS = {"only": {side: {"path": "x", "io": "output"} for side in ("student", "teacher")}}

Head = TypeVar("Head", bound=nn.Module)


def hooked(*values: object) -> list[dict[str, dict[str, Any]]]:
    return [{"x": {"output": value}} for value in values]


class Heads:
    """An oracle's own tensors, under the names that Retort gives them."""

    def __init__(self) -> None:
        self.loaded: dict[str, Tensor] = {}
        self.parameters: dict[str, Tensor] = {}
        self.buffers: dict[str, Tensor] = {}

    def keep(self, name: str, module: Head) -> Head:
        """Moves the weights off their start, where a norm layer would be the identity."""
        for parameter in module.parameters():
            parameter.data += 0.2 * torch.randn_like(parameter)
        module.double()
        for key, parameter in module.named_parameters(name):
            self.loaded[key] = self.parameters[key] = parameter
        self.buffers.update(module.named_buffers(name))
        return module

    def run(self, name: str, module: nn.Module, value: Tensor) -> Tensor:
        output: Tensor = self.keep(name, module)(value)
        return output


@dataclass
class Case:
    # The loss's type, and then its keys.
    keys: str
    # Names of features, with spaces between.
    inputs: str
    targets: str
    # Takes the heads, each input, each target, and then the options. Gives a number.
    oracle: Callable[..., Any]
    options: dict[str, Any] = field(default_factory=dict)
    batch: dict[str, Tensor] = field(default_factory=dict)
    trains_target: bool = False
    # In the dataset.
    samples: int = SAMPLES
    # The oracle gives only the expected value of a loss that draws random numbers.
    is_random: bool = False


def make_features() -> dict[str, Tensor]:
    shapes = {
        "scores teacher_scores other_scores": (5,),
        "tokens teacher_tokens": (3, 5),
        "vector": (4,),
        "teacher_vector": (7,),
        "map teacher_map": (3, 4, 4),
        "wide_map": (5, 4, 4),
        "large_map teacher_large_map": (2, 8, 8),
        "uneven_map": (4, 6, 6),
        "small_map teacher_small_map": (4, 2, 2),
        "patches": (17, 4),
    }
    features = {name: torch.randn(SAMPLES, *shape) for names, shape in shapes.items() for name in names.split()}
    for name in ("scores", "teacher_scores", "other_scores"):
        features[name] *= 2
    for name, width in (("turned", 5), ("teacher_turned", 5), ("wide_turned", 8)):
        features[name] = torch.randn(4 * SAMPLES, width) + torch.randn(SAMPLES, width).repeat_interleave(4, 0) / 2
    for model in ("model", "anchor"):
        for tensor, size in (("weight", (3, 4)), ("bias", (3,)), ("scale", (2,))):
            features[f"{model}.{tensor}"] = torch.randn(size)
    return features
