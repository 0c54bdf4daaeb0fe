"""`review`."""

from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import print_indented, print_json_list, print_out
from arena.cli.progress import ProgressDisplay
from arena.cli.screen import console
from arena.errors import UsageError
from arena_leaderboard.terminal.audience import audience_for
from arena_leaderboard.terminal.review import print_review


@command(
    word("match", "ID|FILE", "A logged match. `arena matches --bot BOT` lists them."),
    flag("--seat N", "Whose decisions to review. Required.", int),
    flag("--rollouts N", "For each decision. Four times as many halve the error.", int),
    flag("--workers N", "Decisions at once. Default: one for each core.", int),
    flags.LENS,
    flags.JSON,
)
def review(arena: Arena, match: str, json: bool, lens: str | None = None, **given: Any) -> None:
    record = arena.replay(match)
    audience = audience_for(record, lens)
    if "seat" not in given:
        seats = ", ".join(f"{seat} is {name}" for seat, name in enumerate(audience.names))
        raise UsageError(f"review needs --seat N: whose decisions to review. Here {seats}.")
    with ProgressDisplay() as progress:
        result = arena.review(match, **given, progress=progress)
    if json:
        print_json_list(result)
        return
    found, seat = result.detail, given["seat"]
    print_review(console(), record, found, audience)
    if record["seats"][seat]["fault"]:
        print_out("\nTo find the cause of the fault:", multiline=True)
        print_indented(arena._command("debug", match, "--seat", seat))
    elif found.mistakes:
        print_out("\nTo step through them in a browser:", multiline=True)
        page = ["--seat", seat, "--review", "--html", "review.html"]
        # With other rollouts, the page would list other mistakes.
        page += ["--rollouts", given["rollouts"]] if "rollouts" in given else []
        page += ["--lens", lens] if lens else []
        print_indented(arena._command("replay", match, *page))
