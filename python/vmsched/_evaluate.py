"""Scores Python policies as ``vmsched eval`` scores its own."""

import contextlib
import json
import operator
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._child import Bytes, Child, Kind, parse
from ._settings import Name, flags, repeated
from ._spaces import Mask, Observation

if TYPE_CHECKING:
    import pandas

Policy = Callable[[Observation, Mask], Any]

_DECIDE = struct.Struct("=ii")  # which policy is asked, and for how many decisions


class Report:
    """The table of ``vmsched eval``. It prints as that does.

    ``rows`` has a dict for the bound and for each policy, and ``episodes`` one for each policy and episode.
    """

    def __init__(self, tables: dict[str, str]) -> None:
        self.episodes: list[dict[str, Any]] = json.loads(tables.pop("episodes"))["rows"]
        summary = json.loads(tables["json"])
        self.title: str = summary["title"]
        self.notes: list[str] = summary["notes"]
        self.rows: list[dict[str, Any]] = summary["rows"]
        self._tables = tables

    def __repr__(self) -> str:
        return self.format("text")

    def __getitem__(self, policy: str) -> dict[str, Any]:
        """Returns the row of a policy, or of "bound"."""
        return {row["policy"]: row for row in self.rows}[policy]

    def format(self, name: str) -> str:
        """Returns the table as text, markdown, csv, json or latex."""
        if name not in self._tables:
            raise ValueError(f"the formats are {', '.join(self._tables)}, not {name!r}")
        return self._tables[name]

    def to_pandas(self) -> "pandas.DataFrame":
        """Returns the rows, by policy."""
        import pandas

        return pandas.DataFrame(self.rows).set_index("policy")


def evaluate(
    policy: Policy | Mapping[str, Policy],
    scenario: Name = "fading",
    *,
    beside: Name | Sequence[Name] = (),
    baseline: Name | None = None,
    episodes: int | Name | None = None,
    split: str | None = None,
    batched: bool = False,
    **settings: Any,
) -> Report:
    """Plays a policy on the episodes of ``vmsched eval``, and returns the same table.

    Args:
        policy: takes an observation and its mask, and returns an action. A mapping names several.
        scenario: an id, a built-in config or a config file.
        beside: rules, policy files and run directories to compare it with; by default, every rule.
        baseline: the policy that differences are taken from; by default, best-fit.
        episodes: their number, or a CSV file of them.
        split: "test", the default, or "validation".
        batched: whether the policy takes several observations and masks at once, and returns an action for each.
        settings: those of the environment that the policy was trained on.
    """
    policies = dict(policy) if isinstance(policy, Mapping) else {_name(policy): policy}
    if not policies:
        raise ValueError("there is no policy to evaluate")
    settings["eval.episodes" if isinstance(episodes, int) else "eval.file"] = episodes
    settings["eval.split"] = split
    arguments = flags(scenario, settings) + repeated("policy", beside) + repeated("caller", list(policies))
    arguments += repeated("baseline", baseline or ())
    callers = list(policies.values())
    with contextlib.closing(Child(arguments)) as child:
        kind, body = child.exchange()
        while kind == Kind.DECIDE:
            number, observations, masks = _decisions(body, child.spaces)
            caller = callers[number]
            chosen = caller(observations, masks) if batched else map(caller, observations, masks)
            actions = np.fromiter(map(operator.index, chosen), np.int64)
            kind, body = child.exchange(Kind.ACTIONS, actions.tobytes())
        return Report(parse(body))


def _name(policy: Policy) -> str:
    name: str = getattr(policy, "__name__", type(policy).__name__)
    return "python" if name == "<lambda>" else name


def _decisions(body: Bytes, spaces: dict[str, Any]) -> tuple[int, Observation, Mask]:
    number, count = _DECIDE.unpack_from(body.data)
    observations: Observation = np.ndarray((count, *spaces["shape"]), np.float32, body, _DECIDE.size)
    masks: Mask = np.ndarray((count, spaces["actions"]), np.bool_, body, _DECIDE.size + observations.nbytes)
    return number, observations, masks
