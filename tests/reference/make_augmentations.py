"""Writes data/augmentations.safetensors: all that torchvision's augmentations can make of a few small images."""

from collections import Counter
from itertools import permutations, product
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms.v2 import functional

JITTERS = {"brightness": 1.3, "contrast": 0.6, "saturation": 1.7, "hue": -0.2}


def tally(name: str, results: list[Tensor]) -> dict[str, Tensor]:
    """The distinct ones among equally likely results, and the chance of each."""
    keys = [result.numpy().tobytes() for result in results]
    distinct = dict(zip(keys, results, strict=True))
    chances = [count / len(results) for count in Counter(keys).values()]
    return {name: torch.stack(list(distinct.values())), f"{name}.chances": torch.tensor(chances)}


def outcomes(transform: v2.RandAugment | v2.TrivialAugmentWide, image: Tensor, bins: list[int]) -> list[Tensor]:
    results = []
    for (operation, (scale, is_signed)), index, sign in product(transform._AUGMENTATION_SPACE.items(), bins, (1, -1)):
        magnitudes = scale(transform.num_magnitude_bins, *image.shape[1:])
        magnitude = 0.0 if magnitudes is None else float(magnitudes[index]) * (sign if is_signed else 1)
        results.append(
            transform._apply_image_or_video_transform(
                image, operation, magnitude, transform.interpolation, transform._fill
            )
        )
    return results


def jittered(image: Tensor, order: tuple[str, ...]) -> Tensor:
    for name in order:
        image = getattr(functional, f"adjust_{name}")(image, JITTERS[name])
    return image


def erased_boxes(side: int, draws: int) -> Tensor:
    """The mean and deviation of a box's top, left, height and width."""
    eraser = v2.RandomErasing()
    boxes = [eraser.make_params([torch.empty(1, side, 2 * side)]) for _ in range(draws)]
    sides = torch.tensor([[box[key] for key in "ijhw"] for box in boxes if box["v"] is not None]).float()
    return torch.stack([sides.mean(0), sides.std(0)])


def own_shares(mixer: v2.MixUp | v2.CutMix, draws: int) -> Tensor:
    """The 1st to 9th deciles of the share that an image keeps."""
    images, labels = torch.zeros(2, 1, 12, 16), torch.arange(2)
    shares = torch.stack([mixer(images, labels)[1][0, 0] for _ in range(draws)])
    return shares.quantile(torch.arange(1, 10) / 10)


def main() -> None:
    torch.manual_seed(0)
    # Equalising needs more than 255 pixels, and does most to uneven ones.
    colour = (torch.rand(3, 15, 20).square() * 220 + 10).byte()
    colour[:, 0, :3] = 90
    grey = colour[:1].clone()
    floats = torch.rand(3, 5, 8)
    smooth = v2.RandAugment(magnitude=20, interpolation=InterpolationMode.BILINEAR, fill=102)
    tensors = {
        "colour": colour,
        "grey": grey,
        "floats": floats,
        "grey_floats": grey / 255,
        "colour.grayscale": v2.Grayscale()(colour),
        "floats.grayscale": v2.Grayscale()(floats),
        "grey_floats.equalized": functional.equalize(grey / 255),
        "erased_boxes": erased_boxes(12, 40_000),
        "mixup_0.2": own_shares(v2.MixUp(alpha=0.2, num_classes=2), 40_000),
        "mixup_3": own_shares(v2.MixUp(alpha=3.0, num_classes=2), 40_000),
        "cutmix_1": own_shares(v2.CutMix(num_classes=2), 40_000),
        **tally("colour.rand", outcomes(v2.RandAugment(), colour, [9])),
        **tally("floats.rand", outcomes(v2.RandAugment(fill=[0.25, 0.5, 1.0]), floats, [9])),
        **tally("grey.bilinear", outcomes(smooth, grey, [20])),
        **tally("grey.trivial", outcomes(v2.TrivialAugmentWide(num_magnitude_bins=4), grey, [0, 1, 2, 3])),
        **tally("colour.jitter", [jittered(colour, order) for order in permutations(JITTERS)]),
        **tally("floats.jitter", [jittered(floats, order) for order in permutations(("contrast", "hue"))]),
    }
    contiguous = {name: tensor.contiguous() for name, tensor in tensors.items()}
    save_file(contiguous, Path(__file__).with_name("data") / "augmentations.safetensors")


if __name__ == "__main__":
    main()
