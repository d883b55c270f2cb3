"""The environments."""

import json
import math
import operator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ._child import Bytes, Child, IllegalActionError, Kind
from ._settings import Name, flags
from ._spaces import Actions, Mask, Observation, Observations, VectorActions

Info = dict[str, Any]


class _Batch:
    """The environments of a child. Each reply has memory of its own, so a caller may keep its arrays."""

    def __init__(self, envs: int, scenario: Name, settings: dict[str, Any]) -> None:
        if settings.pop("render_mode", None) is not None:
            raise ValueError("these environments do not render; `vmsched view` replays episodes")
        self.child = Child([f"-envs={operator.index(envs)}", *flags(scenario, settings)])
        self.envs = envs
        described = self.child.spaces
        self.space = Observations(described)
        self.actions: int = described["actions"]
        self.constants: dict[str, str] = described["constants"]
        self.figures = np.dtype([tuple(figure) for figure in described["figures"]])

        observation, mask = ("f4", self.space.shape), ("?", (self.actions,))
        self.ended = np.dtype(
            [("env", "u4"), ("observation", *observation), ("mask", *mask), ("figures", self.figures)]
        )
        self._rewards = 4 * envs * math.prod(self.space.shape)
        self._masks = self._rewards + 4 * envs
        self._flags = self._masks + envs * self.actions
        self._records = self._flags + 2 * envs

    def reset(self, random: np.random.Generator, options: dict[str, Any] | None) -> Bytes:
        options = options or {}
        if options.keys() - {"start", "requests"} or (options and "start" not in options):
            raise ValueError(f"the options of reset are start and, with it, requests; got {list(options)}")
        request = {"seeds": random.integers(2**63, size=self.envs).tolist()}
        if options:
            request["starts"] = self._for_each(options["start"])
            request["requests"] = self._for_each(options.get("requests", 0))
        return self.child.exchange(Kind.RESET, json.dumps(request).encode())[1]

    def _for_each(self, numbers: ArrayLike) -> list[int]:
        return [operator.index(number) for number in np.broadcast_to(numbers, self.envs)]

    def state(self, reply: Bytes, lead: tuple[int, ...]) -> tuple[Observation, Mask]:
        """Returns the observations and the masks, with the given leading axes."""
        return (
            np.ndarray(lead + self.space.shape, np.float32, reply),
            np.ndarray((*lead, self.actions), np.bool_, reply, self._masks),
        )

    def rewards(self, reply: Bytes) -> NDArray[np.float32]:
        return np.ndarray(self.envs, np.float32, reply, self._rewards)

    def endings(self, reply: Bytes) -> Mask:
        """Returns two rows: whether each episode has terminated, and whether it was truncated."""
        return np.ndarray((2, self.envs), np.bool_, reply, self._flags)

    def records(self, reply: Bytes) -> NDArray[np.void] | None:
        """Returns a record for each episode that has ended, or None if none has."""
        return reply[self._records :].view(self.ended) if len(reply) > self._records else None


class Env(gymnasium.Env[Observation, Any]):
    """One scenario. A step places one VM, and the action is ``pm * nodes + node``.

    ``scenario`` is an id, a built-in config or a config file. docs/python.md lists the settings.
    """

    action_space: Actions

    def __init__(self, scenario: Name = "fading", **settings: Any) -> None:
        self._batch = _Batch(1, scenario, settings)
        self.observation_space = self._batch.space
        self.action_space = Actions(self._batch.actions)
        self._request = np.zeros(2, np.int64)
        self._playing = False
        self._drawn_before_reset: object = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Begins an episode: a drawn one, or the one that ``options={"start": s}`` names."""
        super().reset(seed=seed)
        self._playing = False
        observation, self.action_space.legal = self._batch.state(self._batch.reset(self.np_random, options), ())
        self._playing, self._drawn_before_reset = True, self.action_space.drawn
        return observation, {"action_mask": self.action_space.legal}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        """Places the VM. The last info of an episode has the columns of ``vmsched eval -per-episode``."""
        if not self._playing:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset")
        batch, space = self._batch, self.action_space
        try:
            self._request[0] = operator.index(action)
        except (TypeError, OverflowError):
            raise IllegalActionError(f"an action is a whole number below {space.n}, not {action!r}") from None
        # A draw of sample() from before the reset stands for any legal action. Gymnasium's checker takes one.
        self._request[1] = action is self._drawn_before_reset
        reply = batch.child.exchange(Kind.ACTIONS, self._request.tobytes())[1]
        self._drawn_before_reset = None
        reward, records = batch.rewards(reply).item(), batch.records(reply)
        if records is None:
            observation, space.legal = batch.state(reply, ())
            return observation, reward, False, False, {"action_mask": space.legal}
        self._playing = False
        space.legal = records["mask"][0]
        figures = dict(zip(batch.figures.names or (), records["figures"][0].item(), strict=True))
        terminated, truncated = batch.endings(reply)[:, 0].tolist()
        info = {"action_mask": space.legal, **figures, **batch.constants}
        return records["observation"][0].copy(), reward, terminated, truncated, info

    def action_masks(self) -> Mask:
        """Returns whether each action is legal."""
        return self.action_space.legal

    def close(self) -> None:
        self._batch.child.close()


class VectorEnv(gymnasium.vector.VectorEnv[Observation, Any, Any]):
    """Many episodes of one scenario, stepped on all cores. It takes the settings of ``Env``.

    The step that ends an episode begins the next. Its info then has ``final_obs`` and ``final_info``.
    """

    action_space: VectorActions

    def __init__(self, num_envs: int = 1, scenario: Name = "fading", **settings: Any) -> None:
        self._batch = _Batch(num_envs, scenario, settings)
        self.num_envs = num_envs
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}
        self.single_observation_space = self._batch.space
        self.single_action_space = gymnasium.spaces.Discrete(self._batch.actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = VectorActions(num_envs, self._batch.actions)
        self._request = np.zeros(num_envs + 1, np.int64)
        self._everywhere = np.broadcast_to(True, num_envs)
        self._constants = {
            key: np.broadcast_to(np.array(text, object), num_envs) for key, text in self._batch.constants.items()
        }

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Begins an episode everywhere. ``options={"start": s}`` names one for all, or one for each."""
        super().reset(seed=seed)
        return self._observe(self._batch.reset(self.np_random, options))

    def step(self, actions: ArrayLike) -> tuple[Observation, NDArray[np.float32], Mask, Mask, Info]:
        """Places a VM in each environment. If any action is illegal, none is taken."""
        batch, given = self._batch, np.asarray(actions)
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
            raise IllegalActionError(
                f"step takes {self.num_envs} whole numbers, not {given.dtype} of shape {given.shape}"
            )
        self._request[:-1] = given
        reply = batch.child.exchange(Kind.ACTIONS, self._request.tobytes())[1]
        observations, info = self._observe(reply)
        terminated, truncated = batch.endings(reply)
        records = batch.records(reply)
        if records is not None:
            info.update(self._final(records, terminated | truncated))
        return observations, batch.rewards(reply), terminated, truncated, info

    def action_masks(self) -> Mask:
        """Returns a row for each environment, which says whether each action is legal."""
        return self.action_space.legal

    def close_extras(self, **kwargs: Any) -> None:
        self._batch.child.close()

    def _observe(self, reply: Bytes) -> tuple[Observation, Info]:
        observations, self.action_space.legal = self._batch.state(reply, (self.num_envs,))
        return observations, {"action_mask": self.action_space.legal, "_action_mask": self._everywhere}

    def _final(self, records: NDArray[np.void], ended: Mask) -> Info:
        """Returns ended episodes in Gymnasium's form: an entry for each environment, and under _KEY which count."""
        numbers = records["env"]
        observations = np.empty(self.num_envs, object)
        for number, observation in zip(numbers.tolist(), records["observation"].copy(), strict=True):
            observations[number] = observation
        masks = np.zeros_like(self.action_space.legal)
        masks[numbers] = records["mask"]
        figures = np.zeros(self.num_envs, self._batch.figures)
        figures[numbers] = records["figures"]
        info = {"action_mask": masks, **{key: figures[key] for key in figures.dtype.names or ()}, **self._constants}
        info.update({"_" + key: ended for key in info})
        return {"final_obs": observations, "_final_obs": ended, "final_info": info, "_final_info": ended}
