"""What `arena debug` found, for a person."""

from arena.cli.output import print_indented, print_out, print_wrapped
from arena.cli.screen import print_picture
from arena.lab.rerun import Choice, Findings
from arena_leaderboard.games import load_drawing
from arena_leaderboard.games.base import Audience
from arena_protocol.record import Record
from arena_protocol.replay import Exchange
from arena_protocol.text import plural

_LISTED_MOVES = 8


def print_findings(
    findings: Findings, record: Record, exchanges: dict[int, Exchange], audience: Audience
) -> None:
    drawing = load_drawing(record["game"])

    def draw(move: int) -> None:
        if view := exchanges[move].message.get("view"):
            print_out()
            print_picture(drawing.table(view, audience))
        print_out()

    def print_choice(heading: str, choice: Choice, move: int) -> None:
        view = exchanges[move].message["view"]
        print_wrapped(f"{heading:7} {drawing.describe(choice.action, view, audience)}")
        for label, text in (("note", choice.note), ("stderr", choice.stderr)):
            if text:
                print_indented(f"      {label}: " + text.rstrip().replace("\n", "\n" + " " * 14))

    differences, fault, logged = findings.differences, findings.fault, findings.logged_fault
    if differences:
        first = differences[0]
        draw(first.move)
        print_out(f"Move {first.move} is the first that differs.")
        print_choice("Logged:", first.logged, first.move)
        print_choice("Now:", first.new, first.move)
        later = [str(each.move) for each in differences[1:]]
        listed = ", ".join(later[:_LISTED_MOVES]) + ", ..." * (len(later) > _LISTED_MOVES)
        print_out()
        print_wrapped(
            f"With the match going on as logged, it differs in {len(differences):,} of "
            f"{plural(findings.compared, 'move')}" + (f" (also {listed})." if later else ".")
        )
    elif not fault and findings.compared:
        before = " before the fault" if logged else ""
        print_out(f"All moves{before} agree with the log ({findings.compared:,}).")
    if fault:
        if differences:
            print_out()
        else:
            draw(fault.move)
        cause, _, details = fault.message.partition("\n")
        verdict = "Reproduced" if findings.reproduced else "A fault that the log does not have"
        print_wrapped(f"{verdict}: {fault._name}: {cause}")
        if details := details or findings.stderr.get(fault.move, ""):
            print_indented(details)
        if logged and (logged.kind, logged.move) != (fault.kind, fault.move):
            print_out(f"The log has: {logged._name}.")
    elif logged:
        print_wrapped(f"The logged fault ({logged._name}) no longer happens.")
