import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from common import make

import vmsched
from vmsched import _child


def test_a_dead_child_raises() -> None:
    with make() as env:
        env.reset()
        env._batch.child.process.kill()
        with pytest.raises(vmsched.ChildDiedError, match="status -9"):
            env.step(0)


def test_closing_or_dropping_an_environment_ends_its_child() -> None:
    closed, dropped = make(), make()
    processes = [env._batch.child.process for env in (closed, dropped)]
    closed.close()
    del dropped
    assert all(process.returncode is not None for process in processes)
    with pytest.raises(vmsched.VmschedError, match="closed"):
        closed.reset()


def test_a_child_goes_with_a_killed_parent_though_its_input_stays_open() -> None:
    # The fork holds the child's input until the test ends. Only the child holds standard error.
    script = """if True:
        import os, sys, vmsched
        env = vmsched.Env(trace={"vms": 1000})
        os.close(2)
        if os.fork():
            print(flush=True)
        sys.stdin.read()
    """
    pipe = subprocess.PIPE
    root = Path(vmsched.__file__).parents[1]
    with subprocess.Popen([sys.executable, "-c", script], cwd=root, stdin=pipe, stdout=pipe, stderr=pipe) as parent:
        assert parent.stdout and parent.stderr and parent.stdout.readline()
        assert not select.select([parent.stderr], [], [], 0)[0]
        os.kill(parent.pid, signal.SIGKILL)
        assert select.select([parent.stderr], [], [], 10)[0]
        assert parent.stderr.read() == b""


def test_another_protocol_is_refused(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_child, "PROTOCOL", 0)
    with pytest.raises(vmsched.VersionError, match="this package speaks protocol 0"):
        make()


@pytest.mark.parametrize(
    ("program", "message"), [("false", "too old"), ("echo", "too old"), ("/absent", "not a program")]
)
def test_another_program_is_refused(program: str, message: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("VMSCHED", program)
    with pytest.raises(vmsched.VmschedError, match=message):
        make()
