"""Writes models.json: what each architecture's Python original is made of, and what it computes.

Weights and images come from a formula that tests/models repeats, so only results are stored. The larger models of a
family are only listed, which keeps the tests quick. With --all, every model is run.
"""

import json
import math
import re
import sys
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import timm
import torch
import torchvision
import transformers
from safetensors.torch import load_file
from torch import Tensor, nn
from torchdistill.models.classification import densenet, wide_resnet
from torchdistill.models.classification.resnet import ResNet4Cifar
from torchvision.models.resnet import BasicBlock

CLASSES = 4
SAMPLES = 2

TORCHVISION = (
    "resnet18 resnet34 resnet50 resnet101 resnet152 wide_resnet50_2 wide_resnet101_2 resnext50_32x4d resnext101_32x8d "
    "resnext101_64x4d mobilenet_v2 mobilenet_v3_small mobilenet_v3_large efficientnet_b0 shufflenet_v2_x0_5 "
    "shufflenet_v2_x1_0 shufflenet_v2_x1_5 shufflenet_v2_x2_0 densenet121 densenet161 densenet169 densenet201 "
    "vgg11 vgg11_bn vgg13 vgg13_bn vgg16 vgg16_bn vgg19 vgg19_bn"
)
CIFAR_VGGS = {8: "11111", 11: "11222", 13: "22222", 16: "22333", 19: "22444"}
TRAINED = re.compile(
    r"resnet(8|14|18|20|32|44|56|110|8x4|32x4)$|resnext50|mobilenet|efficientnet|.*x0_5|densenet121|.*depth100"
    r"|wide_resnet(16_2|40_1|,)|cifar_vgg8|deit_tiny|hub_vit, "
)
EVALUATED = re.compile(r"resnet50|vgg11_bn|vit_b_32")


def pattern(name: str, shape: tuple[int, ...]) -> Tensor:
    """Values in [-0.5, 0.5) that depend on the name and the position."""
    index = torch.arange(10007)
    period = ((index * index * 31 + index * 17 + zlib.crc32(name.encode())) % 10007) / 10007 - 0.5
    count = math.prod(shape)
    return period.repeat(count // 10007 + 1)[:count].view(shape)


def filled(name: str, tensor: Tensor) -> Tensor:
    values = pattern(name, tuple(tensor.shape))
    if tensor.dim() > 1:
        return values * math.sqrt(12 / tensor[0].numel())
    return values / 2 + 1 if name.endswith(("weight", "running_var")) else values / 4


def cifar_resnet(depth: int, wide: bool) -> nn.Module:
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
        for module in model.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, mode="fan_out")
    result: nn.Module = model
    return result


def cifar_vgg(depths: str) -> nn.Module:
    """mdistiller is in no package. Its VGG is torchvision's layers and initialisation, cut up before each pool."""
    model = nn.Sequential()
    plan = [
        item
        for width, depth in zip((64, 128, 256, 512, 512), depths, strict=True)
        for item in (*[width] * int(depth), "M")
    ]
    layers = torchvision.models.VGG(torchvision.models.vgg.make_layers(plan, batch_norm=True)).features
    for index, depth in enumerate(depths):
        *block, relu, pool = layers[: 3 * int(depth) + 1]
        layers = layers[3 * int(depth) + 1 :]
        model.add_module(f"block{index}", nn.Sequential(*block))
        model.add_module(f"after{index}", nn.Sequential(relu, pool) if index < 3 else relu)
    classifier = nn.Linear(512, CLASSES)
    nn.init.normal_(classifier.weight, std=0.01)
    nn.init.zeros_(classifier.bias)
    model.add_module("pool4", nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten()))
    model.add_module("classifier", classifier)
    return model


def hub_vit(**keys: object) -> nn.Module:
    config = transformers.ViTConfig.from_dict({"image_size": 64, "num_labels": CLASSES, **keys})
    return transformers.ViTForImageClassification(config)


def originals() -> Iterator[tuple[str, int, Callable[[], nn.Module]]]:
    """Each model's type and keys as in a config, the side of its images, and a way to make it."""

    def with_keys(
        name: str, side: int, make: Callable[..., nn.Module], **keys: object
    ) -> tuple[str, int, Callable[[], nn.Module]]:
        return ", ".join([name, *(f"{key}: {value}" for key, value in keys.items())]), side, partial(make, **keys)

    for depth in (8, 14, 20, 32, 44, 56, 110):
        yield f"resnet{depth}", 32, partial(cifar_resnet, depth, wide=False)
    for depth in (8, 32):
        yield f"resnet{depth}x4", 32, partial(cifar_resnet, depth, wide=True)
    wide = partial(wide_resnet.wide_resnet, dropout_p=0.3, num_classes=CLASSES, pretrained=False, progress=False)
    for depth, k in ((16, 2), (16, 8), (28, 10), (40, 1), (40, 2), (40, 4)):
        yield f"wide_resnet{depth}_{k}", 32, partial(wide, depth, k)
    yield with_keys("wide_resnet", 32, wide, depth=10, k=3)
    for name in ("densenet_bc_k12_depth100", "densenet_bc_k24_depth250", "densenet_bc_k40_depth190"):
        yield name, 16, partial(getattr(densenet, name), num_classes=CLASSES)
    for depth, depths in CIFAR_VGGS.items():
        yield f"cifar_vgg{depth}", 32, partial(cifar_vgg, depths)

    vision = partial(torchvision.models.get_model, num_classes=CLASSES)
    for name in TORCHVISION.split():
        yield name, 64, partial(vision, name)
    yield with_keys("mobilenet_v2", 64, partial(vision, "mobilenet_v2"), width_mult=0.35)
    for name in ("vit_b_16", "vit_b_32", "vit_l_16", "vit_l_32"):
        yield name, 64, partial(vision, name, image_size=64)

    from_timm = partial(timm.create_model, num_classes=CLASSES, img_size=64)
    for size in ("tiny", "small", "base"):
        for name in (f"vit_{size}", f"deit_{size}", f"deit_{size}_distilled"):
            yield f"{name}_patch16_224", 64, partial(from_timm, f"{name}_patch16_224")
    yield "vit_large_patch16_224", 64, partial(from_timm, "vit_large_patch16_224")
    name = "deit_tiny_distilled_patch16_224"
    yield with_keys(
        name, 64, partial(from_timm, name), drop_rate=0.1, pos_drop_rate=0.2, proj_drop_rate=0.3, drop_path_rate=0.4
    )

    yield "hub_vit", 64, hub_vit
    small = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 3, "intermediate_size": 80}
    yield with_keys("hub_vit", 64, hub_vit, **small)
    yield with_keys(
        "hub_vit",
        64,
        hub_vit,
        **small,
        patch_size=8,
        layer_norm_eps=0.01,
        qkv_bias=False,
        hidden_act="gelu_new",
        hidden_dropout_prob=0.1,
    )


def tensors_of(model: nn.Module) -> dict[str, Tensor]:
    """By their names in a weights file, which a hub model's modules no longer have."""
    state = model.state_dict(keep_vars=True)
    if not isinstance(model, transformers.PreTrainedModel):
        return state
    tensors = list(state.values())
    with tempfile.TemporaryDirectory() as folder:
        numbered = {name: torch.tensor([number]) for number, name in enumerate(state)}
        model.save_pretrained(folder, state_dict=numbered)
        return {name: tensors[int(number)] for name, number in load_file(f"{folder}/model.safetensors").items()}


def rounded(values: Tensor, digits: int = 7) -> list[float]:
    return [float(f"{value:.{digits}g}") for value in values.detach().flatten()]


def sizes_by_role(tensors: dict[str, Tensor]) -> Tensor:
    """The sum of root mean squares over each group of names that differ only in their numbers."""
    sums: dict[str, float] = defaultdict(float)
    for name, tensor in tensors.items():
        sums[re.sub(r"\d", "", name)] += tensor.detach().double().square().mean().sqrt().item()
    return torch.tensor([sums[role] for role in sorted(sums)], dtype=torch.double)


def share_dropped(module: nn.Module) -> float:
    kinds = (nn.Dropout, torchvision.ops.StochasticDepth, timm.layers.DropPath)
    return float(getattr(module, "p", getattr(module, "drop_prob", 0))) if isinstance(module, kinds) else 0


def describe(name: str, side: int, model: nn.Module, runs_all: bool) -> dict[str, object]:
    state = tensors_of(model)
    parameters = {key: tensor for key, tensor in state.items() if tensor.requires_grad}
    listing = "".join(f"{key} {list(state[key].shape)}\n" for key in sorted(state))
    found: dict[str, object] = {
        "side": side,
        "listing_crc32": zlib.crc32(listing.encode()),
        "parameters": sum(parameter.numel() for parameter in parameters.values()),
    }
    trains = runs_all or TRAINED.match(name)
    if not trains and not EVALUATED.match(name):
        return found

    found["start"] = rounded(sizes_by_role(parameters), 3)
    for key, tensor in state.items():
        if tensor.is_floating_point():
            tensor.detach().copy_(filled(key, tensor))
    model.double()
    images = pattern("images", (SAMPLES, 3, side, side)).double() * 4

    def scores() -> Tensor:
        output = model(images)
        logits: Tensor = getattr(output, "logits", output)
        return logits

    dropouts = [module for module in model.modules() if share_dropped(module)]
    shares: list[float] = []
    for dropout in dropouts:
        dropout.register_forward_hook(lambda module, *_: shares.append(share_dropped(module)))
    model.eval()
    found["eval"] = rounded(scores())
    found["dropouts"] = rounded(torch.tensor(shares, dtype=torch.double))
    if trains:
        model.train()
        for dropout in dropouts:
            dropout.eval()
        output = scores()
        gradients = torch.autograd.grad((output * pattern("loss", (SAMPLES, CLASSES))).sum(), list(parameters.values()))
        found["train"] = rounded(output)
        found["gradients"] = rounded(sizes_by_role(dict(zip(parameters, gradients, strict=True))))
        statistics = {key: tensor for key, tensor in tensors_of(model).items() if "running_" in key}
        found["statistics"] = rounded(sizes_by_role(statistics))
    return found


def main() -> None:
    torch.manual_seed(0)
    lines = [
        f'"{name}": {json.dumps(describe(name, side, make(), "--all" in sys.argv))}' for name, side, make in originals()
    ]
    Path(__file__).with_name("models.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
