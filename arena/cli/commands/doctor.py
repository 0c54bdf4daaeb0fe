"""`doctor`."""

from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command
from arena.cli.output import print_out, print_result
from arena.cli.progress import ProgressDisplay
from arena.lab.doctor import Diagnosis
from arena.sandbox.selftest import ESCAPES


@command(flags.JSON, *flags.SANDBOX)
def doctor(arena: Arena, json: bool, **given: Any) -> int:
    with ProgressDisplay() as progress:
        found = arena.doctor(**given, progress=progress)
    print_result(found, json, _print_diagnosis)
    return not found.ok


def _print_diagnosis(found: Diagnosis) -> None:
    print_out(f"Sandbox: {found.sandbox}")
    print_out(f"Bots' Python: {found.python}")
    print_out(f"Other runtimes: {', '.join(found.runtimes) or 'none'}")
    for name, holds in found.holds.items():
        aside = " (nor can one outside the sandbox)" * (name in found.detail.impossible)
        print_out(
            f"  {'holds  a bot cannot' if holds else 'FAILS  a bot can'} {ESCAPES[name]}{aside}"
        )
    for text in (*found.advice, *(found.problems or ["Everything holds."])):
        for line in text.splitlines():
            print_out(line)
