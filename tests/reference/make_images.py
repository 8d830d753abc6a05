"""Writes images/: one small picture in many forms, with Pillow's pixels for each and torchvision's resizings."""

import struct
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from safetensors.torch import save_file
from torchvision import transforms as t
from torchvision.transforms.functional import pil_to_tensor

FOLDER = Path(__file__).with_name("images")
ORIENTATION_TAG = 0x0112
# The first row and column, and the steps down and across, of each pass of an interlaced PNG.
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]


def picture(height: int, width: int) -> Image.Image:
    """Slopes of colour, with speckles that make a cubic filter overshoot."""
    rows, columns = np.mgrid[:height, :width]
    pixels = np.stack([rows * 7, columns * 5, (rows + columns) * 9], axis=2) % 256
    draws = np.random.default_rng(0).random(pixels.shape)
    return Image.fromarray(np.where(draws < 0.1, 255, np.where(draws > 0.9, 0, pixels)).astype(np.uint8))


def write_deep_png(name: str, pixels: NDArray[np.uint16], is_interlaced: bool) -> None:
    """Pillow writes neither 16-bit colour nor interlacing."""

    def chunk(content: bytes) -> bytes:
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    passes = [pixels[top::down, left::across] for top, left, down, across in ADAM7] if is_interlaced else [pixels]
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for part in passes for row in part)
    colour_type = 2 if pixels.ndim == 3 else 0
    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 16, colour_type, 0, 0, is_interlaced)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    (FOLDER / name).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))


def write_forms() -> None:
    large, small = picture(35, 51), picture(9, 11)
    for name, subsampling in [("444", 0), ("422", 1), ("420", 2)]:
        large.save(FOLDER / f"colour_{name}.jpg", subsampling=subsampling)
    large.save(FOLDER / "progressive.jpg", progressive=True)
    small.convert("L").save(FOLDER / "grey.jpg")
    inks = Image.merge("CMYK", [*small.split(), small.convert("L")])
    inks.save(FOLDER / "cmyk.jpg")
    ycck = bytearray((FOLDER / "cmyk.jpg").read_bytes())
    ycck[ycck.index(b"Adobe") + 11] = 2
    (FOLDER / "ycck.jpg").write_bytes(ycck)
    for code in range(2, 9):
        exif = Image.Exif()
        exif.endian = "<" if code % 2 else ">"
        exif[ORIENTATION_TAG] = code
        small.save(FOLDER / f"turned_{code}.jpg", exif=exif)

    translucent = Image.merge("RGBA", inks.split())
    translucent.save(FOLDER / "alpha.png")
    translucent.convert("LA").save(FOLDER / "grey_alpha.png")
    small.convert("1").save(FOLDER / "one_bit.png")
    small.quantize(12).save(FOLDER / "palette.png", transparency=3)
    small.save(FOLDER / "png_by_content.jpg", format="png")
    deep = np.asarray(small).astype(np.uint16) * 256 + 200
    write_deep_png("deep_interlaced.png", deep, is_interlaced=True)
    write_deep_png("deep_grey.png", deep[..., 0], is_interlaced=False)
    small.save(FOLDER / "lossy.webp")
    translucent.save(FOLDER / "lossless_alpha.webp", lossless=True)


def decoded(path: Path) -> Image.Image:
    image = ImageOps.exif_transpose(Image.open(path))
    if image.mode == "I;16":  # Pillow would clip it to 255.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image.convert("RGB")


def resizings() -> dict[str, torch.Tensor]:
    cubic, nearest = t.InterpolationMode.BICUBIC, t.InterpolationMode.NEAREST
    chains: dict[str, list[Callable[[Image.Image], Image.Image]]] = {
        "shorter_side": [t.Resize(12)],
        "max_size": [t.Resize(12, max_size=14)],
        "cubic_down": [t.Resize([9, 20], cubic)],
        "cubic_up": [t.Resize([40, 70], cubic), t.CenterCrop([37, 9])],
        "nearest": [t.Resize([14, 6], nearest)],
        "down_first": [t.Resize([6, 45], cubic)],
        "one_axis": [t.Resize([35, 4])],
        "resize_crop": [t.Resize(24), t.CenterCrop(15)],
        "crop_resize_twice": [t.CenterCrop([20, 33]), t.Resize(25), t.Resize(8, cubic)],
        "pad_resize": [t.Pad(3), t.Resize(10)],
        "middle_for_want_of_a_draw": [t.RandomResizedCrop(10, scale=(1, 1), ratio=(0.5, 0.6))],
    }
    image = decoded(FOLDER / "colour_420.jpg")
    floats = pil_to_tensor(image) / 255
    return {name: pil_to_tensor(t.Compose(chain)(image)) for name, chain in chains.items()} | {
        "floats_bilinear": t.Resize([9, 13])(floats),
        "floats_bicubic": t.Resize([5, 60], cubic)(floats),
        "grey": pil_to_tensor(image.convert("L")),
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_forms()
    pixels = {path.name: pil_to_tensor(decoded(path)) for path in FOLDER.iterdir() if path.suffix != ".safetensors"}
    for file, tensors in [("decoded", pixels), ("resized", resizings())]:
        save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, FOLDER / f"{file}.safetensors")
