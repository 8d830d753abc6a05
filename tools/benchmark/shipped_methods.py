"""The methods' configs, read as far as is needed to shorten them."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from .program import CONFIGS

METHODS = CONFIGS / "fashion_mnist" / "methods"
ROTATED = CONFIGS / "fashion_mnist" / "rotated"


def merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in own.items():
        before = base.get(key)
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict) and isinstance(before, dict) and value.get("type") in (None, before.get("type")):
            result[key] = merged(before, value)
        else:
            result[key] = value
    return result


def read_config(path: Path) -> dict[str, Any]:
    """With `extends` applied, and the stages by name."""
    own: dict[str, Any] = yaml.safe_load(path.read_text())
    own["stages"] = {stage["name"]: stage for stage in own.get("stages", [])}
    return merged(read_config(path.parent / own["extends"]), own) if "extends" in own else own


@dataclass(frozen=True)
class Method:
    path: Path
    config: dict[str, Any]

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def last_stage(self) -> str:
        return str(list(self.config["stages"])[-1])

    @property
    def loaded_runs(self) -> dict[str, str]:
        """The run that each model's weights come from."""
        return {name: model["weights"] for name, model in self.config["models"].items() if model.get("weights")}

    def steps_before(self, stage: str) -> int:
        """In a shortened run."""
        return list(self.config["stages"]).index(stage)

    def shortened(self, timed_stage: str, steps: int) -> dict[str, object]:
        """Overrides that leave one step of each other stage, one round of each, and next to no scoring."""
        overrides: dict[str, object] = {"test": None, "datasets.test": None}
        if "val" in self.config["datasets"]:
            # Without validation a teacher would be scored on a thousand training samples. This split loads faster.
            overrides["datasets.val"] = {"split": "test", "holdout": None, "limit": 2}
        for name, stage in self.config["stages"].items():
            overrides[f"stages.{name}"] = {"epochs": None, "steps": steps if name == timed_stage else 1}
            if rounds := stage.get("repeat"):
                overrides[f"stages.{name}.repeat"] = rounds[-1:] if isinstance(rounds, list) else 1
        return overrides


def find_methods(*folders: Path) -> dict[str, Method]:
    """Files without an output are only there to be extended."""
    methods = (Method(path, read_config(path)) for folder in folders for path in sorted(folder.glob("*.yaml")))
    return {method.name: method for method in methods if "output" in method.config}


def choose(parser: argparse.ArgumentParser, methods: dict[str, Method], names: list[str]) -> list[Method]:
    if unknown := [name for name in names if name not in methods]:
        parser.error(f"there is no method {', '.join(unknown)}; choose from {', '.join(methods)}")
    return [methods[name] for name in dict.fromkeys(names or methods)]
