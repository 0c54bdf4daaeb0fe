"""`export`."""

from collections.abc import Sequence
from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import print_out, print_result
from arena.cli.progress import ProgressDisplay
from arena.errors import UsageError
from arena.lab.export import Exported
from arena.lab.export.destination import format_of
from arena_protocol.text import plural


@command(
    word("words", "FILE", "Its ending chooses the format: .jsonl, .jsonl.gz or .npz.", list[str]),
    flag("--bot BOT", "Only the moves of this bot, or of name@version."),
    flags.TOURNAMENT,
    flag("--ladder ID", "Only this ladder.", int),
    flag("--seats N", "Only tables of this size. With --play, the table size.", int),
    flag("--public", "Use aliases, and leave out the try-outs of refused uploads."),
    flag("--overwrite", "Write over FILE if it exists."),
    flag("--play BOT...", "Export new matches among these bots. They are not stored.", list[str]),
    flag("--matches N", "With --play: how many. Default: 1,000.", int),
    flags.FAST,
    *flags.CONFIG,
    flags.SEED,
    flags.WORKERS,
    flags.JSON,
    *flags.SANDBOX,
)
def export(
    arena: Arena, words: list[str], json: bool, play: Sequence[str] = (), **given: Any
) -> None:
    # A flag takes one word, so the rest of `--play A B C` arrives with the other words.
    file, *more = sorted(words, key=lambda each: format_of(each) is None)
    if more and not play:
        raise UsageError(f"export takes one file. To choose a bot, write --bot {more[0]}.")
    with ProgressDisplay() as progress:
        result = arena.export(file, play=[*play, *more], **given, progress=progress)
    print_result(result, json, _print_exported)


def _print_exported(result: Exported) -> None:
    rows, matches = plural(result.rows, "row"), plural(result.matches, "match", "matches")
    seed = f" Seed: {result.seed}" if result.seed else ""
    print_out(f"Wrote {result.file}: {rows} from {matches}.{seed}")
    if count := result.stand_in_moves:
        print_out(f"Left out: {plural(count, 'move')} by stand-ins.")
    if count := result.unencoded_moves:
        print_out(f"Left out: {plural(count, 'move')} that the encoding has no number for.")
    if count := result.damaged_matches:
        print_out(f"Left out: {plural(count, 'match', 'matches')} that could not be replayed.")
