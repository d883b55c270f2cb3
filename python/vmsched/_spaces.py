"""Spaces whose random actions are legal, and the named parts of a raw observation."""

import math
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

Observation = NDArray[np.float32]
Mask = NDArray[np.bool_]


class Observations(spaces.Box):
    """The space of one observation. ``parts`` has the name and shape of each array in a raw one, in order."""

    def __init__(self, described: dict[str, Any]) -> None:
        shape = tuple(described["shape"])
        high = np.resize(np.array(described["high"], np.float32), shape)
        super().__init__(np.full(shape, described["low"], np.float32), high)
        self.parts = {part["name"]: tuple(part["shape"]) for part in described["parts"] or []}


def unpack(space: Space[Any], observation: Observation) -> dict[str, Observation]:
    """Returns views of the named parts of a raw observation, or of a batch of them.

    ``space`` is an environment's ``observation_space``, or a vector's ``single_observation_space``.
    """
    if not isinstance(space, Observations) or not space.parts:
        raise ValueError("unpack takes the space of a single raw observation")
    views, start = {}, 0
    for name, shape in space.parts.items():
        end = start + math.prod(shape)
        views[name] = observation[..., start:end].reshape(observation.shape[:-1] + shape)
        start = end
    return views


class Actions(spaces.Discrete):  # type: ignore[type-arg]
    """The actions of one environment. Unless it is told otherwise, ``sample`` draws one that is legal now."""

    def __init__(self, n: int) -> None:
        super().__init__(n)
        self.legal: Mask = np.ones(n, np.bool_)
        self.drawn: object = None

    def sample(self, mask: Any = None, probability: Any = None) -> np.int64:
        if mask is not None or probability is not None:
            return np.int64(super().sample(None if mask is None else np.asarray(mask, np.int8), probability))
        self.drawn = action = np.int64(super().sample(self.legal.view(np.int8)))
        return action


class VectorActions(spaces.MultiDiscrete):
    """The actions of a vector. Unless it is told otherwise, ``sample`` draws ones that are legal now."""

    def __init__(self, envs: int, n: int) -> None:
        super().__init__(np.full(envs, n))
        self.legal: Mask = np.ones((envs, n), np.bool_)

    def sample(self, mask: Any = None, probability: Any = None) -> NDArray[Any]:
        if mask is not None or probability is not None:
            return super().sample(mask, probability)
        return np.asarray((self.np_random.random(self.legal.shape) + self.legal).argmax(axis=1))
