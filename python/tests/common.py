import json
import os
import subprocess
from typing import Any

import gymnasium
import numpy as np

from vmsched._settings import SCENARIOS, flags

IDS = list(SCENARIOS)


def small(name: str) -> dict[str, Any]:
    """Returns settings under which a scenario's episodes are short."""
    if "GpuPacking" in name:
        groups = [
            {"count": 2, "cpu": 96, "mem": 768, "gpu": 8, "labels": models} for models in ["V100|A100", "T4|P100"]
        ]
        return {"trace": {"vms": 100}, "cluster_args": {"groups": groups}}
    if "Fleet" in name:
        return {"trace": {"vms": 1500}}
    counted = any(scenario in name for scenario in ["Expansion", "Energy", "Rejecting"])
    warmup = 100 if "Rejecting" in name else None
    return {"trace": {"vms": 20_000}, "env_args.requests": 300 if counted else None, "env_args.warmup": warmup}


def make(name: str = "vmsched/Fading-v0", **settings: Any) -> Any:
    return gymnasium.make(name, **small(name) | settings)


def make_vec(envs: int, name: str = "vmsched/Fading-v0", **settings: Any) -> Any:
    return gymnasium.make_vec(name, envs, **small(name) | settings)


def first_fit(_: object, mask: Any) -> Any:
    return np.argmax(mask, axis=-1)


def run_eval(name: str, settings: dict[str, Any], *arguments: str) -> Any:
    """Returns the table of the eval command."""
    command = [os.environ["VMSCHED"], "eval", "-format=json", *flags(name, small(name) | settings), *arguments]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
