"""A table's processes are forked together, before they know their bots."""

import json

import psutil

from arena.sandbox.launcher import Sandbox
from arena.sandbox.program import Program
from arena.sandbox.spec import SandboxSpec
from tests.sandbox.running import output_of

OPEN_FILES = """
import json, os
found = set()
for descriptor in range(1024):
    try:
        found.add(os.fstat(descriptor).st_ino)
    except OSError:
        pass
print(json.dumps([os.getpid(), len(found)]))
"""


def test_a_bot_holds_only_its_own_pipes_and_an_unused_child_ends_with_the_sandbox(tmp_path):
    arena = psutil.Process()
    others, descriptors = set(arena.children(recursive=True)), arena.num_fds()
    with Sandbox(SandboxSpec()) as sandbox:
        for _ in range(2):  # As after a match that failed to start: no more are forked.
            sandbox.expect([Program(str(tmp_path), ("python", "script.py"))] * 7)
        (spawner,) = set(arena.children()) - others
        waiting = spawner.children()
        assert len(waiting) == 7
        for _ in range(3):
            pid, files = json.loads(output_of(sandbox, tmp_path, OPEN_FILES))
            assert pid in {each.pid for each in waiting} and files == 3
        assert spawner.children()
    assert not any(each.is_running() for each in waiting)
    assert arena.num_fds() <= descriptors
