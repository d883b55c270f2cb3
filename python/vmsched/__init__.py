"""Gymnasium environments for scheduling virtual machines (VMs) on physical machines (PMs).

Importing the package registers them, as ``vmsched/Fading-v0`` and so on. The simulator is the ``vmsched``
program, which runs as a child process. It is found in ``$VMSCHED`` or on the PATH.
"""

import gymnasium

from ._child import ChildDiedError, IllegalActionError, VersionError, VmschedError
from ._envs import Env, VectorEnv
from ._evaluate import Report, evaluate
from ._settings import SCENARIOS
from ._spaces import unpack

__all__ = [
    "ChildDiedError",
    "Env",
    "IllegalActionError",
    "Report",
    "VectorEnv",
    "VersionError",
    "VmschedError",
    "evaluate",
    "unpack",
]

for _id, _scenario in SCENARIOS.items():
    gymnasium.register(
        _id,
        entry_point="vmsched:Env",
        vector_entry_point="vmsched:VectorEnv",
        kwargs={"scenario": _scenario},
        # Env checks the order of calls itself, and a wrapper would hide action_masks.
        order_enforce=False,
        disable_env_checker=True,
    )
