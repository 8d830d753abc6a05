"""Writes models.json: the tensor names and outputs of torchdistill's CIFAR ResNets.

Weights and images come from a formula that tests/models repeats, so only the outputs are stored.
"""

import json
import math
import zlib
from pathlib import Path

import torch
from torch import Tensor, nn
from torchdistill.models.classification.resnet import ResNet4Cifar
from torchvision.models.resnet import BasicBlock

CLASSES = 4
IMAGES = (2, 3, 32, 32)


def pattern(name: str, shape: tuple[int, ...]) -> Tensor:
    """Values in [-0.5, 0.5) that depend on the name and the position."""
    index = torch.arange(math.prod(shape))
    return (((index * index * 31 + index * 17 + zlib.crc32(name.encode())) % 10007) / 10007 - 0.5).view(shape)


def filled(name: str, tensor: Tensor) -> Tensor:
    values = pattern(name, tuple(tensor.shape))
    if tensor.dim() > 1:
        return values * math.sqrt(12 / tensor[0].numel())
    return values / 2 + 1 if name.endswith(("weight", "running_var")) else values / 4


def resnet(depth: int, wide: bool) -> nn.Module:
    blocks = (depth - 2) // 6
    model = ResNet4Cifar(BasicBlock, [blocks] * 3, num_classes=CLASSES)
    if wide:  # mdistiller's x4 models: the same blocks and names, with widths of 32, 64, 128 and 256.
        model.inplanes = 32
        model.conv1 = nn.Conv2d(3, 32, 3, padding=1, bias=False)
        model.bn1 = nn.BatchNorm2d(32)
        model.layer1 = model._make_layer(BasicBlock, 64, blocks)
        model.layer2 = model._make_layer(BasicBlock, 128, blocks, stride=2)
        model.layer3 = model._make_layer(BasicBlock, 256, blocks, stride=2)
        model.fc = nn.Linear(256, CLASSES)
    module: nn.Module = model
    return module


@torch.no_grad()
def describe(model: nn.Module) -> dict[str, object]:
    state = model.state_dict()
    for name, tensor in state.items():
        if tensor.is_floating_point():
            tensor.copy_(filled(name, tensor))
    listing = "".join(f"{name} {list(state[name].shape)}\n" for name in sorted(state))
    images = pattern("images", IMAGES).double() * 4
    model.double()
    return {
        "listing_crc32": zlib.crc32(listing.encode()),
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "eval": [float(f"{score:.7g}") for score in model.eval()(images).flatten()],
        "train": [float(f"{score:.7g}") for score in model.train()(images).flatten()],
    }


def main() -> None:
    models = {f"resnet{depth}": resnet(depth, wide=False) for depth in (8, 14, 20, 32, 44, 56, 110)}
    models |= {f"resnet{depth}x4": resnet(depth, wide=True) for depth in (8, 32)}
    lines = [f'"{name}": {json.dumps(describe(model))}' for name, model in models.items()]
    Path(__file__).with_name("models.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
