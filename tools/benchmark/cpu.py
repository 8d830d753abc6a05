"""What this machine's processor is and can do."""

import platform
from pathlib import Path


def cpu_fields() -> dict[str, str]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}


def cpu_features() -> list[str]:
    fields = cpu_fields()
    flags = fields.get("flags", fields.get("Features", "")).split()
    return [flag for flag in ("avx2", "avx512f", "avx512_bf16", "amx_bf16", "bf16") if flag in flags]


def has_bf16(device: str) -> bool:
    return device == "cuda" or any(feature.endswith("bf16") for feature in cpu_features())


def fastest_precision(device: str) -> str:
    # Without instructions for it, bf16 is PyTorch's slowest way and no fair peer.
    return "bf16" if has_bf16(device) else "fp32"


def cpu_description() -> str:
    name = cpu_fields().get("model name", platform.machine())
    return f"{name} ({', '.join(cpu_features())})" if cpu_features() else name
