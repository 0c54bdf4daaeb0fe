"""The conformance suite: what the arena relies on in every game, its own included."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from textwrap import fill, indent
from types import ModuleType
from typing import Any, Literal

from arena_protocol.games.registry import find_entry, load_game
from arena_protocol.options import OptionError, resolve

__all__ = ["Check", "Report", "check_game"]

CHECKS = {
    "ends": "Random play ends, and nothing raises.",
    "messages": "Views, events and actions are plain data.",
    "actions": "Legal actions are distinct and accepted, and others are refused.",
    "determinism": "The same key and moves give the same match, in any process.",
    "records": "Records replay, and rebuild every message.",
    "copies": "A copy of a state plays on alone.",
    "encoding": "Each view has its features, and each legal action a number of its own.",
    "scores": "No score was below `lowest_score`, which is what a fault scores.",
    "leaks": "No view, event or legal list gave away what is hidden.",
}
"""Each check's name, and what its passing means."""
_CHILD = (
    "import json, sys; job = json.load(sys.stdin); sys.path[:] = job.pop('path'); "
    "from arena_protocol.conformance.suite import serve; serve(**job)"
)


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["passed", "failed", "not checked"]
    detail: str
    traceback: str = ""


@dataclass(frozen=True)
class Report:
    """It is false if a check failed."""

    ok: bool
    game: str
    matches: int
    checks: list[Check]

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        lines = []
        for check in self.checks:
            status = "FAILED" if check.status == "failed" else check.status
            head = f"{status:12} {check.name:12} "
            lines.append(fill(check.detail, 96, initial_indent=head, subsequent_indent=" " * 26))
            if check.traceback:
                lines.append(indent(check.traceback.rstrip(), "    "))
        return "\n".join(lines)


def check_game(
    game: str | ModuleType,
    *,
    matches: int | None = None,
    options: Mapping[str, object] | None = None,
) -> Report:
    """Check an installed game by its name, or the `GAME` of a module, by random play.

    Every version of its rules is played, at each table size and with each option's listed and
    outer values. `options` holds some of them still. `matches` is the least number to play.
    """
    if isinstance(game, ModuleType):
        rules, target = game.GAME, f"{game.__name__}:GAME"
    else:
        rules = load_game(game)
        target = find_entry(rules.name.partition(":")[0]).target
    if matches is not None and matches < 1:
        raise OptionError(f"matches cannot be {matches}. It should be a whole number from 1.")
    given = options or {}
    fixed = {name: value for name, value in resolve(rules.options, given).items() if name in given}
    job = {"name": rules.name, "target": target, "options": fixed, "matches": matches}
    try:
        found = _ask(job, hash_seed=1)
        checks = {each["name"]: Check(**each) for each in found["checks"]}
        # Python orders a set of texts differently in each process.
        if checks["determinism"].status == "passed":
            again = _ask(job | {"matches": found["matches"], "only_digest": True}, hash_seed=2)
            if again["digest"] != found["digest"]:
                checks["determinism"] = replace(
                    checks["determinism"],
                    status="failed",
                    detail="The same key and moves gave another match in another process. "
                    "Look for a loop over a set, or for hash(), id() or the clock.",
                )
    except subprocess.CalledProcessError as error:
        died = f"The game ended its whole process, with the status {error.returncode}."
        rest = [Check(name, "not checked", "The process ended.") for name in list(CHECKS)[1:]]
        return Report(
            False, rules.name, 0, [Check("ends", "failed", died, error.stderr[-3000:]), *rest]
        )
    ok = all(check.status != "failed" for check in checks.values())
    return Report(ok, rules.name, found["matches"], list(checks.values()))


def _ask(job: Mapping[str, object], hash_seed: int) -> Any:
    """In a process of its own, where a game can hang, print or exit."""
    done = subprocess.run(
        [sys.executable, "-P", "-X", "faulthandler", "-c", _CHILD],
        input=json.dumps({**job, "path": list(map(str, sys.path))}),
        env=os.environ | {"PYTHONHASHSEED": str(hash_seed)},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode or not done.stdout:
        raise subprocess.CalledProcessError(done.returncode, done.args, stderr=done.stderr)
    return json.loads(done.stdout)
