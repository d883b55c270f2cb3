"""The child process and its messages. The Go package experiment/gym is the other end."""

import contextlib
import enum
import io
import json
import os
import select
import shutil
import struct
import subprocess
import sys
import time
import warnings
import weakref
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

PROTOCOL = 1

Bytes = NDArray[np.uint8]


class VmschedError(RuntimeError):
    """The simulator could not be started, or refused a setting or a request."""


class IllegalActionError(VmschedError, ValueError):
    """An action that the mask rules out. It changes nothing in any environment."""


class ChildDiedError(VmschedError):
    """The simulator's process has ended."""


class VersionError(VmschedError):
    """The vmsched program and this package do not speak the same protocol."""


class Kind(enum.IntEnum):
    GREETING = 1
    SPACES = 2
    FAILURE = 3
    RESET = 4
    ACTIONS = 5
    STATE = 6
    DECIDE = 7
    REPORT = 8


_HEADER = struct.Struct("=II")  # the kind, and the length of the body
_PIPE_SIZE = 1 << 20  # Linux's limit for ordinary users; most messages then pass in one piece
_SMALL_REQUEST = 128  # bytes; the child answers such a request on one core, in microseconds
_SPIN_SECONDS = 50e-6


class Child:
    """A running ``vmsched gym``, with what it says of its spaces."""

    def __init__(self, flags: list[str]) -> None:
        program = _find_program()
        # In a session of its own, the child does not get the Ctrl-C that a notebook survives.
        self.process = subprocess.Popen(
            [program, "gym", *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        self._requests = cast(io.BufferedWriter, self.process.stdin)
        self._replies = cast(io.BufferedReader, self.process.stdout)
        self._stop = weakref.finalize(self, _stop, self.process, os.getpid())
        self._ended = "the environment is closed"
        try:
            if sys.platform == "linux":
                _widen(self._replies.fileno())
            self._check_version(program)
            self.spaces: dict[str, Any] = parse(self.exchange()[1])
            for warning in self.spaces["warnings"] or []:
                warnings.warn(warning, stacklevel=3)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._stop()

    def exchange(self, kind: Kind | None = None, body: bytes = b"") -> tuple[int, Bytes]:
        """Sends a message, if there is one, and returns the kind and the body of the next that comes back."""
        if self._requests.closed:
            raise VmschedError(self._ended)
        try:
            if kind:
                self._requests.write(_HEADER.pack(kind, len(body)) + body)
                self._requests.flush()
                if sys.platform == "linux" and len(body) <= _SMALL_REQUEST:
                    _spin_until_readable(self._replies.fileno())
            answer, size = _HEADER.unpack(self._replies.read(_HEADER.size))
            reply = np.empty(size, np.uint8)
            if self._replies.readinto(reply.data) < size:
                raise EOFError
        except (OSError, EOFError, struct.error):
            self.close()
            self._ended = f"the vmsched process has ended, with status {self.process.returncode}"
            raise ChildDiedError(self._ended) from None
        except BaseException:
            # Half a message may be left in the pipe, and the next reply could not be told from it.
            self.close()
            self._ended = "the environment was interrupted in the middle of a call; make a new one"
            raise
        if answer == Kind.FAILURE:
            failure = parse(reply)
            raise (IllegalActionError if failure["illegal"] else VmschedError)(failure["message"])
        return answer, reply

    def _check_version(self, program: str) -> None:
        advice = "install the program and the package from the same release"
        if not self._replies.peek(_HEADER.size).startswith(struct.pack("=I", Kind.GREETING)):
            raise VersionError(f"{program} does not answer as `vmsched gym` does, and may be too old; {advice}")
        greeting = parse(self.exchange()[1])
        if greeting["protocol"] != PROTOCOL:
            raise VersionError(
                f"{program} is version {greeting['version']}, which speaks protocol {greeting['protocol']}, "
                f"and this package speaks protocol {PROTOCOL}; {advice}"
            )


def parse(body: Bytes) -> Any:
    return json.loads(body.tobytes())


def _find_program() -> str:
    given = os.environ.get("VMSCHED")
    program = shutil.which(given or "vmsched")
    if program:
        return program
    if given:
        raise VmschedError(f"$VMSCHED is {given}, which is not a program")
    raise VmschedError("vmsched is not on the PATH; run `go install ./cmd/vmsched`, or name the program in $VMSCHED")


def _widen(pipe: int) -> None:
    import fcntl

    with contextlib.suppress(OSError):  # a user's pipes have a quota, past which they are only slower
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)


def _spin_until_readable(pipe: int) -> None:
    """Waits briefly without sleeping, since waking a core takes longer than a step does."""
    poll = select.poll()
    poll.register(pipe, select.POLLIN)
    deadline = time.perf_counter() + _SPIN_SECONDS
    while not poll.poll(0) and time.perf_counter() < deadline:
        os.sched_yield()  # the child may be waiting for this core


def _stop(process: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() != owner:  # a fork must leave its parent's child alone
        return
    process.kill()
    with contextlib.suppress(OSError), process:  # this closes the pipes, and waits
        pass
