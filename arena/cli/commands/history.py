"""`tournaments`, `ladders`, `reveal` and `verify`."""

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import print_out, print_result, print_wrapped
from arena.cli.progress import ProgressDisplay
from arena.cli.screen import print_table
from arena.model.values import Rows
from arena.tournament.audit import Verification
from arena.tournament.history import NOTHING_PLAYED, LadderRow, RevealedSeed, TournamentRow
from arena.wording import moment
from arena_protocol.text import plural

_SHOWN_PROBLEMS = 50


@command(flags.JSON)
def tournaments(arena: Arena, json: bool) -> None:
    print_result(arena.tournaments(), json, _print_tournaments)


def _print_tournaments(rows: Rows[TournamentRow]) -> None:
    def cells(row: TournamentRow) -> tuple[object, ...]:
        notes = [
            *[f"unfinished ({row.scheduled:,} scheduled)"] * (not row.finished),
            *["guessable seed"] * row.seed_chosen,
            *[plural(len(row.host_failures), "host failure")] * bool(row.host_failures),
            *[plural(len(row.game_failures), "game failure")] * bool(row.game_failures),
        ]
        facts = row.game, row.ladder, row.bots, f"{row.matches:,}"
        return row.id, moment(row.created), *facts, ", ".join(notes)

    if rows:
        print_table(
            (">id", "started", "game", ">ladder", ">bots", ">matches", "notes"), map(cells, rows)
        )
    else:
        print_out(NOTHING_PLAYED)


@command(flags.JSON)
def ladders(arena: Arena, json: bool) -> None:
    print_result(arena.ladders(), json, _print_ladders)


def _print_ladders(rows: Rows[LadderRow]) -> None:
    if rows:
        cells = ((row.id, row.game, f"{row.matches:,}", row.detail) for row in rows)
        print_table((">ladder", "game", ">matches", "rules"), cells)
    else:
        print_out(NOTHING_PLAYED)


@command(
    word("number", "[ID]", "Default: the latest.", int),
    flag("--abandon", "End an unfinished tournament for good first."),
    flags.JSON,
)
def reveal(arena: Arena, json: bool, abandon: bool, number: int | None = None) -> None:
    print_result(arena.reveal(number, abandon=abandon), json, _print_seed)


def _print_seed(found: RevealedSeed) -> None:
    print_out(f"Seed of tournament {found.tournament}: {found.seed}")
    print_out(f"Its SHA-256: {found.seed_hash}")


@command(flags.JSON)
def verify(arena: Arena, json: bool) -> int:
    with ProgressDisplay() as progress:
        found = arena.verify(progress=progress)
    print_result(found, json, _print_verification)
    return not found.ok


def _print_verification(found: Verification) -> None:
    scope, problems = found.detail, found.problems
    for number, seed_chosen, seed_hash, digest in scope.digests:
        print_out(f"Tournament {number}" + " (its seed was chosen)" * seed_chosen)
        print_out(f"  seed hash {seed_hash}")
        print_out(f"  digest    {digest or 'none: it is unfinished'}")
    if scope.disqualified:
        print_out(f"Disqualified, so their tables do not count: {', '.join(scope.disqualified)}")
    if found.not_derived:
        print_out("Not derived from a seed, which is no fault:")
        for part in found.not_derived:
            print_wrapped(part, as_item=True)
    if found.not_checked:
        print_out("Not checked, which is no fault:")
        for part in found.not_checked:
            print_wrapped(part, as_item=True)
    for problem in problems[:_SHOWN_PROBLEMS]:
        print_out(problem)
    if len(problems) > _SHOWN_PROBLEMS:
        print_out(f"... and {len(problems) - _SHOWN_PROBLEMS:,} more, which --json lists.")
    verdict = f"{'what could be checked' if found.not_checked else 'all'} is in order."
    print_out(
        f"Checked {plural(found.matches, 'match', 'matches')}, "
        f"{plural(scope.snapshots, 'snapshot')} and the ratings: "
        + (f"{plural(len(problems), 'problem')}." if problems else verdict)
    )
