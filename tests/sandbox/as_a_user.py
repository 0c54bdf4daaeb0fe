"""Run by an ordinary user's Python, which has copies of only what a worker imports."""

import json
import os

from arena.model.match import Block, Contender, MatchConfig, casual_spec
from arena.play.block import play_block
from arena.sandbox import selftest
from arena.sandbox.launcher import Sandbox
from arena.sandbox.program import Program
from arena.sandbox.spec import SandboxSpec
from arena_protocol.options import resolve_limits
from tests.sandbox.running import HERE, check_outside_is_unchanged, ordinary_failures


def faults(sandbox, *misdeeds):
    program = Program(str(HERE.parent / "bad_bots"), ("python", "misbehave.py"), uses_sdk=True)
    seats = [
        Contender({"bot": "bad", "version": 0, "hash": "", "params": {"misdeed": misdeed}}, program)
        for misdeed in misdeeds
    ]
    limits = resolve_limits({"move_ms": 50, "bank_ms": 150})
    config = MatchConfig("startups", {"rounds": 1}, limits).resolved()
    (played,) = play_block(sandbox, Block(0, config, (casual_spec("seed", seats),)))
    return [seat.fault for seat in played.seats]


found = {"user": os.geteuid()}
for mounts in (True, False):
    with Sandbox(SandboxSpec(mounts=mounts)) as sandbox:
        escapes = selftest.try_escapes(sandbox) | selftest.try_caps(sandbox)
        failures = ordinary_failures(sandbox, "python", "calls.py")
        assert failures.keys() <= {"trios_loop"}, failures  # This Python may have no trio.
        check_outside_is_unchanged(sandbox)
        worked = [name for name, worked in escapes.items() if worked]
        found[str(mounts)] = worked, faults(sandbox, "litter_scratch", "sleep", "nothing")
print(json.dumps(found | {"left": os.listdir(os.environ["TMPDIR"])}))
