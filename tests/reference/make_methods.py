"""Writes methods/: each loss's value and gradients by an oracle; and data/rotations.safetensors, by torchvision."""

import json
from pathlib import Path

import torch
from method_oracles import contrastive, features, logits, relations
from method_oracles.case import SAMPLES, Case, Heads, make_features
from safetensors.torch import save_file
from torch import Tensor
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional

FOLDER = Path(__file__).parent
ANGLES = (-110, -25, 0, 17, 90, 180)


def evaluate(case: Case, shared: dict[str, Tensor]) -> tuple[float, dict[str, Tensor]]:
    """The value, and by their use: the batch's own entries, what to load, the gradients and the buffers afterwards."""

    def leaves(names: str, learn: bool) -> dict[str, Tensor]:
        return {
            key: tensor.double().requires_grad_(learn) if tensor.is_floating_point() else tensor
            for name in names.split()
            for key, tensor in (shared | case.batch).items()
            if key.partition(".")[0] == name
        }

    heads = Heads()
    arguments = leaves(case.inputs, True) | leaves(case.targets, case.trains_target)
    value = case.oracle(heads, *arguments.values(), **case.options)
    value.backward()
    gradients = {name: leaf.grad for name, leaf in (arguments | heads.parameters).items() if leaf.grad is not None}
    assert all(gradient.isfinite().all() for gradient in gradients.values()), case.keys
    parts = {"batch": case.batch, "loaded": heads.loaded, "gradients": gradients, "buffers": heads.buffers}
    return value.item(), {f"{use}.{name}": tensor for use, part in parts.items() for name, tensor in part.items()}


def rotations() -> dict[str, Tensor]:
    torch.manual_seed(0)
    image = torch.rand(3, 7, 9)
    tensors = {"image": image}
    for angle in ANGLES:
        tensors[f"nearest.{angle}"] = functional.rotate(image, angle)
        tensors[f"bilinear.{angle}"] = functional.rotate(image, angle, InterpolationMode.BILINEAR, fill=[0.25, 0.5, 1])
    return tensors


def save(tensors: dict[str, Tensor], name: str) -> None:
    narrowed = {key: tensor.float() if tensor.is_floating_point() else tensor for key, tensor in tensors.items()}
    save_file({key: tensor.detach().contiguous().clone() for key, tensor in narrowed.items()}, FOLDER / name)


def main() -> None:
    torch.manual_seed(0)
    shared = make_features() | {"inputs": torch.zeros(SAMPLES, 1, 4, 4)}
    tensors = {f"features.{name}": tensor for name, tensor in shared.items()}
    lines = []
    for index, case in enumerate(logits.cases() + features.cases() + relations.cases() + contrastive.cases()):
        torch.manual_seed(0)
        value, own = evaluate(case, shared)
        tensors |= {f"{index}.{name}": tensor for name, tensor in own.items()}
        keys = f"{case.keys}, input: [{', '.join(case.inputs.split())}]"
        keys += f", target: [{', '.join(case.targets.split())}]" if case.targets else ""
        lines.append(json.dumps({"keys": keys, "samples": case.samples, "is_random": case.is_random, "value": value}))
    (FOLDER / "methods/cases.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
    save(tensors, "methods/tensors.safetensors")
    save(rotations(), "data/rotations.safetensors")


if __name__ == "__main__":
    main()
