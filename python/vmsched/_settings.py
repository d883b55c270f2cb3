"""Turns keyword arguments into the flags of ``vmsched gym``."""

import json
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

Name = str | os.PathLike[str]

# The built-in config behind each id.
SCENARIOS = {
    "vmsched/Fading-v0": "fading",
    "vmsched/Recovering-v0": "recovering",
    "vmsched/Expansion-v0": "expansion",
    "vmsched/Waiting-v0": "waiting",
    "vmsched/Fleet-v0": "fleet",
    "vmsched/GpuPacking-v0": "gpu-packing",
    "vmsched/Energy-v0": "energy",
    "vmsched/Rejecting-v0": "rejecting",
}

# Keywords that are not keys of a config.
_FLAGS: dict[str, Callable[[Any], object]] = {
    "observation": str,
    "illegal": str,
    "reward": str,
    "split": str,
    "max_pms": operator.index,
    "cards": bool,
}
_FILES = {"trace": "trace.path", "nodes": "cluster_args.nodes.path", "state": "cluster_args.state.path"}


def flags(scenario: Name, settings: Mapping[str, Any]) -> list[str]:
    """Returns the flags for an id, a built-in config or a file, and for settings over it. None is no setting."""
    name = os.fspath(scenario)
    result = [f"-config={SCENARIOS.get(name, name)}"]
    for key, value in settings.items():
        if value is None:
            continue
        if key == "config":
            result += repeated("config", value)
        elif key in _FLAGS:
            result.append(f"-{key.replace('_', '-')}={_FLAGS[key](value)}")
        elif key in _FILES:
            section = _FILES[key].removesuffix(".path")
            result.append(f"-set={section if isinstance(value, Mapping) else _FILES[key]}={_yaml(value)}")
        else:
            result.append(f"-set={key}={_yaml(value)}")
    return result


def repeated(flag: str, values: Name | Sequence[Name]) -> list[str]:
    """Returns a flag for one value, or for each of several."""
    listed = [values] if isinstance(values, str | os.PathLike) else values
    return [f"-{flag}={os.fspath(value)}" for value in listed]


def _yaml(value: Any) -> str:
    def plain(other: Any) -> Any:
        return other.tolist() if hasattr(other, "tolist") else os.fspath(other)

    return json.dumps(value, default=plain, ensure_ascii=False)
