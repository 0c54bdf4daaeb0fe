"""What the commands for bot authors print."""

import os
import sys
import textwrap
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from rich.console import Console, Group, RenderableType
from rich.style import Style

from arena.arguments import Help, Index, Lens
from arena.cli.call import Call, Json, or_json
from arena.cli.main_job import print_estimate
from arena.cli.output import (
    fitted,
    print_err,
    print_indented,
    print_json,
    print_json_list,
    print_next_steps,
    print_out,
    print_wrapped,
)
from arena.cli.screen import bar, console, print_picture, print_table
from arena.cli.streams import only_for_a_reader
from arena.errors import UsageError
from arena.model.match import describe_fault
from arena.model.params import describe_params, value_text, variant_label
from arena.model.progress import Progress
from arena.model.values import as_dict
from arena.wording import duration, moment
from arena_protocol.games import load_game
from arena_protocol.record import Player, Record, seat_label
from arena_protocol.scoring import counted_scores
from arena_protocol.text import plural, printable

if TYPE_CHECKING:
    from arena import results

_CHECK_HEADINGS = ("result", ">moves", ">mean move", ">worst move", ">bank used", ">start-up")
_LISTED_MOVES = 8
_DIFF_STYLES = {"file": "bold", "hunk": "cyan", "added": "green", "removed": "red", "context": ""}
_TUNING_ADVICE = {
    "better": "The gain is confirmed on fresh deals. To enrol the tuned bot:",
    "same": "No gain: on fresh deals the tuned params are as good as the starting ones, within "
    "the margin. To enrol them all the same:",
    "undecided": "No gain is confirmed: the fresh deals could not tell the tuned params from the "
    "starting ones. A larger --matches goes on with the search. To enrol them all the same:",
    "spent": "No gain is confirmed beyond these few matches. To enrol the tuned params:",
    "worse": "No gain: on fresh deals the tuned params are worse. Keep the starting ones.",
}


def new(call: Call) -> None:
    bot: results.Starter = call.run()
    title = load_game(bot.game).title
    if len(bot.files) == 1:
        print_wrapped(f"Wrote {bot.files[0]}, a {title} bot that works as it is.")
    else:
        print_wrapped(f"Wrote a {title} bot in {bot.path}/. The file to edit is {bot.to_edit}.")
    print_next_steps(bot.detail)


@or_json
def check(result: "results.Check") -> None:
    config, limits = result.detail, result.limits
    print_wrapped(f"Checked {result.bot} at {config.game.title} ({config.describe()}).")
    print_out()
    times = (f"{ms:,} ms" for ms in (limits["move_ms"], limits["bank_ms"], limits["start_ms"]))
    last = "", "limit", "", "", *times, f"{limits['memory_mb']:,} MB"
    by_seat = len(config.game.seats) == 1
    rows = [(table.seat if by_seat else table.seats, *_cells(table)) for table in result.tables]
    print_table((">seat" if by_seat else ">seats", *_CHECK_HEADINGS, ">memory"), [*rows, last])
    print_out()
    if failed := [
        (table.seat if by_seat else table.seats, table.fault)
        for table in result.tables
        if table.fault
    ]:
        print_wrapped(
            f"{result.bot} failed at {len(failed)} of {plural(len(result.tables), 'table')}."
        )
        first_of_kind = {fault.kind: (at, fault) for at, fault in reversed(failed)}
        for at, fault in sorted(first_of_kind.values()):
            cause, _, details = str(fault).partition("\n")
            print_out()
            print_wrapped(f"In seat {at}, {cause}" if by_seat else f"At {at} seats, {cause}")
            if details:
                print_indented(details)
    else:
        exactly = ", and repeats exactly on the same deals" if result.repeats else ""
        print_wrapped(f"{result.bot} passed{exactly}.")
    for warning in result.warnings:
        print_wrapped(f"Warning: {warning}")
    if result.reproduce:
        print_out("\nTo reproduce it:", multiline=True)
        print_indented("\n".join(result.reproduce))


def _cells(table: "results.Usage") -> tuple[object, ...]:
    return (
        table.fault.kind if table.fault else "pass",
        table.moves,
        *(f"{ms:,.2f} ms" if table.moves else "-" for ms in (table.mean_ms, table.worst_ms)),
        f"{table.bank_used_ms:,.0f} ms" if table.moves else "-",
        f"{table.start_ms:,.0f} ms" if table.start_ms else "-",
        f"{table.peak_mb:,.0f} MB",
    )


def compare(call: Call, json: Json = False) -> None:
    if "to" in call.flags:
        from arena.live.challenges.client import (
            describe,  # Few need it, and urllib is slow to load.
        )
        from arena.live.client import find_token

        os.environ["ARENA_TOKEN"] = find_token()
    result = call.run(_draw_test)
    if json:
        print_json(result)
    elif "dry_run" in call.flags:
        _print_forecast(result)
    elif "to" in call.flags:
        for line in describe(as_dict(result)).splitlines():
            print_out(line)
    elif not result.matches:
        print_out(f"same: {result.new} and {result.old} are one bot. Nothing was played.")
    else:
        _print_comparison(call, result)
        if "keep" in call.flags:
            listing = call.arena.command_line("matches", "--last", result.matches)
            print_out(f"Its matches are logged, two for each deal: {listing}")


def _print_forecast(found: "results.Forecast") -> None:
    lines = [f"Earlier commands have played {found.resumed:,} more."] * bool(found.resumed)
    lines += ["That is the most. It stops as soon as it can tell:"] * bool(found.stops)
    for stop in found.stops:
        case = "by the deals so far" if stop.gain is None else f"if the true gap is {stop.gain:g}"
        end = f"likely after {stop.matches:,} matches, in {duration(stop.seconds)}"
        lines.append(f"  {case}: {end if stop.matches < found.matches else 'likely undecided'}")
    print_estimate(found, lines)


def _draw_test(progress: Progress, detail: Any, screen: Console) -> RenderableType:
    from arena_leaderboard.terminal.comparison import comparison_view

    if not detail:  # A tuning is still searching.
        return bar(progress, None, screen)
    test, new, old, left = detail
    return Group(comparison_view(test, new=new, old=old, width=screen.width), left.capitalize())


def _print_comparison(call: Call, result: "results.Comparison") -> None:
    from arena_leaderboard.terminal.comparison import comparison_view

    new, old, faults, unit = result.new, result.old, result.faults, result.detail.unit
    print_picture(comparison_view(result.detail, new=new, old=old, width=console().width))
    if means := result.mean_score if result.objective == "score" else result.mean_place:
        print_out(f"Mean {result.objective}: {new} {means['new']:z.2f}, {old} {means['old']:z.2f}")
    print_out(f"Opponents: {', '.join(result.opponents)}, at {result.seats} seats")
    print_out(
        f"Faults: {new} {faults['new']:,}, {old} {faults['old']:,}, "
        f"opponents {faults['opponents']:,}"
    )
    print_out(
        f"Margin: {result.margin:g} {unit}. Budget: {result.matches:,} of "
        f"{plural(result.budget, 'match', 'matches')} used. Nothing was rated."
    )
    if result.repeated and result.verdict == "undecided":
        print_wrapped(
            "Where neither the game nor the bots use chance, a match is the same every time, and "
            "counts once. Let the bots choose at random among their best moves, or name more "
            "opponents with --against."
        )
    for side, match in result.first_faults.items():
        replay = call.arena.command_line("replay", match)
        print_out(f"First fault of {getattr(result, side)}: {replay}")
    if result.next_command:
        print_wrapped(
            f"A verdict needs about {result.more_matches:,} more matches. This goes on from the "
            f"{result.matches:,} played, and has the budget for one 9 times in 10:"
        )
        print_out(f"  {result.next_command}")


def _load_optimiser() -> None:
    """It would load scipy.stats, which takes a second or more, for optimisers that are not used."""
    if "scipy.stats" not in sys.modules:
        sys.modules["scipy.stats"] = None  # type: ignore[assignment]
        with suppress(ImportError):  # The API says what to install.
            import cmaes  # noqa: F401
        del sys.modules["scipy.stats"]


def tune(call: Call, json: Json = False) -> None:
    _load_optimiser()
    result = call.run(_draw_test)
    if json or "dry_run" in call.flags:
        (print_json if json else _print_forecast)(result)
        return
    print_table(
        ("param", ">start", ">tuned", ">effect", "matters"),
        (
            (
                each.param,
                "default" if each.start is None else value_text(each.start),
                value_text(each.tuned),
                f"{each.places:.2f} +/- {each.error:.2f}",
                "yes" if each.matters else "not clearly",
            )
            for each in result.effects
        ),
    )
    faults = f", with {plural(result.faults, 'fault')}" * bool(result.faults)
    print_wrapped(
        f"The effect is the {result.confirmation.detail.unit} between a param's best and worst "
        f"values, as the {result.matches:,} matches of the search suggest{faults}."
    )
    print_out()
    if not result.confirmation.matches:
        print_out("No gain: the best params are the starting ones.")
        return
    _print_comparison(call, result.confirmation)
    print_out()
    is_spent = result.confirmation.detail.is_spent
    print_wrapped(_TUNING_ADVICE["spent" if is_spent else result.confirmation.verdict])
    if result.confirmation.verdict != "worse":
        print_out(f"  {result.command}")


def match(call: Call, json: Annotated[bool, Help("Print the record.")] = False) -> None:
    record: Record = call.run()
    if json:
        print_json(record)
        return
    seats = sorted(enumerate(record["seats"]), key=lambda pair: pair[1]["rank"])
    heading = "scores"
    scores = [
        " ".join(f"{played['scores'][number]:>3g}" for played in record["rounds"])
        for number in range(len(seats))
    ]
    if load_game(record["game"], record["rules_version"]).objective == "score":
        heading, scores = ">score", [f"{score:g}" for score in counted_scores(record)]
    print_table(
        (">place", ">seat", "bot", heading, "fault"),
        (
            (
                seat["rank"],
                number,
                _label(seat),
                scores[number],
                seat["fault"]["kind"] if seat["fault"] else "",
            )
            for number, seat in seats
        ),
    )
    for number, seat in enumerate(record["seats"]):
        if fault := describe_fault(record, number):
            print_out(f"\nSeat {number}, {_label(seat)}: {fault}", multiline=True)
    print_out(f"\nTo watch it: {call.arena.command_line('replay', record['id'])}", multiline=True)


def _label(seat: Player) -> str:
    """A version's number stands for its params."""
    return variant_label(seat_label(seat), {} if seat["version"] else seat["params"])


@or_json
def export(result: "results.Exported") -> None:
    rows, matches = plural(result.rows, "row"), plural(result.matches, "match", "matches")
    seed = f" Seed: {result.seed}" if result.seed else ""
    print_out(f"Wrote {result.file}: {rows} from {matches}.{seed}")
    if count := result.stand_in_moves:
        print_out(f"Left out: {plural(count, 'move')} by stand-ins.")
    if count := result.unencoded_moves:
        print_out(f"Left out: {plural(count, 'move')} that the encoding has no number for.")
    if count := result.damaged_matches:
        print_out(f"Left out: {plural(count, 'match', 'matches')} that could not be replayed.")


def debug(
    call: Call,
    pdb: Annotated[
        bool, Help("Stop in pdb at an exception, or else at the first bad move.")
    ] = False,
    move: Annotated[Index | None, Help("Stop in pdb at this move of the replay.", "K")] = None,
    lens: Lens = None,
    json: Json = False,
) -> None:
    if pdb or move is not None:
        if json:
            raise UsageError("--pdb and --move talk to you, so they take no --json.")
        _stop_in_pdb(call.run(method=call.arena.prepare_pdb, move=move), lens)
        return
    result: results.Debugged = call.run()
    case, findings = result.detail
    if json:
        print_json(result)
        return
    _print_case(case, findings, lens)
    if case.can_pdb and result.verdict not in ("agrees", "fixed"):
        path = "PATH" if case.contender.version_id else case.bot or "PATH"
        print_out()
        print_out(f"To stop there in pdb{', with the path of your file' * (path != case.bot)}:")
        again = "debug", call.words[0], "--seat", case.seat, path, "--pdb"
        print_indented(call.arena.command_line(*again))


def _stop_in_pdb(pdb: "results.Pdb", lens: str | None) -> None:
    _print_case(pdb.case, pdb.findings, lens)
    if not pdb.stops:
        print_out("So --pdb has nowhere to stop. --move K stops at a move of your choice.")
        return
    move = pdb.move
    where = "the exception" if move is None else f"move {move}" if move else "its first line"
    step = "`u` goes up a call" if move is None else "`n` steps"
    print_out()
    print_wrapped(
        f"Running {pdb.case.bot} outside the sandbox, with all of your rights and no limits. "
        f"pdb stops at {where}: `p NAME` prints, {step}, `q` quits."
    )
    pdb.start()


def _print_case(
    case: "results.Case", findings: "results.Findings | None", lens: str | None
) -> None:
    from arena_leaderboard.watching import audience_for

    audience = audience_for(case.record, lens)
    logged = case.record["seats"][case.seat]
    same = "the code" if case.contender.player["hash"] == logged["hash"] else "not the code"
    match = case.record["id"][:40]
    print_wrapped(f"Seat {case.seat} of match {match}, sent to {case.label} ({same} that played).")
    if case.params != logged["params"]:
        now, then = (describe_params(each) or "none" for each in (case.params, logged["params"]))
        print_wrapped(f"Params: {now}. In the match: {then}.")
    if findings:
        _print_findings(case, findings, audience)


def _print_findings(case: "results.Case", findings: "results.Findings", audience: Any) -> None:
    from arena_leaderboard.games import load_drawing

    drawing, exchanges = load_drawing(case.record["game"]), case.exchanges

    def draw(move: int) -> None:
        if view := exchanges[move].message.get("view"):
            print_out()
            print_picture(drawing.table(view, audience))
        print_out()

    def print_choice(heading: str, choice: "results.Choice", move: int) -> None:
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


def review(call: Call, lens: Lens = None, json: Json = False) -> None:
    from arena_leaderboard.terminal.review import print_review
    from arena_leaderboard.watching import audience_for

    if "bot" in call.flags or not call.words:
        habits: results.Habits = call.run()
        if json:
            print_json(habits)
        else:
            _print_habits(call, habits, lens)
        return
    (match,) = call.words
    record = call.arena.replay(match)
    audience = audience_for(record, lens)
    if "seat" not in call.flags:
        seats = ", ".join(f"{seat} is {name}" for seat, name in enumerate(audience.names))
        raise UsageError(f"review needs --seat N: whose decisions to review. Here {seats}.")
    result: results.Review = call.run()
    if json:
        print_json_list(result)
        return
    found, seat = result.detail, call.flags["seat"]
    print_review(console(), record, found, audience)
    if record["seats"][seat]["fault"]:
        print_out("\nTo find the cause of the fault:", multiline=True)
        print_indented(call.arena.command_line("debug", match, "--seat", seat))
    elif found.mistakes:
        print_wrapped("One match is thin evidence. `arena review --bot BOT` finds a bot's habits.")
        print_out("\nTo step through them in a browser:", multiline=True)
        page = ["--seat", seat, "--review", "--html", "review.html"]
        # With other rollouts, the page would list other mistakes.
        page += ["--rollouts", call.flags["rollouts"]] if "rollouts" in call.flags else []
        page += ["--lens", lens] if lens else []
        print_indented(call.arena.command_line("replay", match, *page))


def _print_habits(call: Call, found: "results.Habits", lens: str | None) -> None:
    count = plural(len(found.habits), "costly habit") if found.habits else "no clear habit"
    print_wrapped(f"{found.bot} shows {count} in {found.matches:,} matches.")
    if found.detail.faults:
        print_wrapped(
            f"It faulted in {found.detail.faults:,} of them, which is not counted here. "
            "Mend that first: `arena matches --faults` lists them."
        )
    for number, habit in enumerate(found.habits, 1):
        sign = "+/-" if console().options.ascii_only else "±"
        cost = f"{habit.cost:.2f} {sign} {habit.error:.2f} {found.unit} a match"
        print_out(f"\n{number}. {cost}, in {habit.moves:g} moves a match", multiline=True)
        _print_habit(call, habit, lens)
    print_out()
    if not found.habits:
        print_wrapped("More matches can show a smaller one: play more, and raise --last.")
        return
    print_wrapped(
        "Costs are measured on other matches than those that suggested the habits, and the "
        "margins hold together 95% of the time. They leave out the error of the rollouts, which "
        + ("are random play in this game" if found.detail.is_random else "follow rules of thumb")
        + ", so only `compare` can confirm a habit. Change one thing at a time."
    )
    *before, compare = found.commands
    if before:
        print_out("\nFirst run:", multiline=True)
        for command in before:
            print_out(f"  {command}")
    print_out()
    print_wrapped(
        f"To try habit 1 in Python, add this to the bot in {found.detail.files}, and let `act` "
        "return mended(turn, move):"
    )
    # It is not indented, so that it can be pasted as it is.
    body = textwrap.indent(f"{found.habits[0].code}\nreturn action", "    ")
    print_out(f"\ndef mended(turn, action):\n{body}\n\nThen see if it helped:", multiline=True)
    print_out(f"  {compare}")


def _print_habit(call: Call, habit: "results.Habit", lens: str | None) -> None:
    from arena_leaderboard.games import load_drawing
    from arena_leaderboard.watching import audience_for

    example = habit.example
    record = call.arena.replay(example.match)
    drawing, audience = load_drawing(record["game"]), audience_for(record, lens)
    played, better = (
        drawing.describe(action, example.detail, audience)
        for action in (example.played, example.better)
    )
    rows = {"It plays": habit.played, "Better": habit.instead}
    for label, text in {**rows, "Example": f'It played "{played}". Better: "{better}".'}.items():
        print_out(fitted(printable(text), " " * 13, first=f"   {label + ':':10}"), multiline=True)
    where = example.match, "--seat", example.seat, "--move", example.number
    print_out(" " * 13 + call.arena.command_line("replay", *where, *["--lens", lens] * bool(lens)))


def diff(call: Call) -> None:
    result: results.Diff = call.run()
    old, new, lines = result.detail
    width = max(len(old.label), len(new.label))
    for side in (old, new):
        version = side.version
        facts = f"{moment(version.created)}  {version.message}" if version else "not submitted"
        print_out(f"{side.label:{width}}  {facts}".rstrip())
    if old.version and new.version:
        before, after = (describe_params(each.params) for each in (old.version, new.version))
        if before != after:
            print_out(f"Params: {before or 'none'} -> {after or 'none'}")
    print_out()
    if not lines:
        print_out("The files are the same.")
    screen = console()
    coloured = screen.color_system is not None and not screen.no_color
    for role, line in lines:
        text = "\t".join(map(printable, line.split("\t")))
        print(Style.parse(_DIFF_STYLES[role]).render(text) if coloured else text)


def checkout(call: Call) -> None:
    copy: results.Checkout = call.run()
    files = plural(len(copy.files), "file")
    print_wrapped(f"Wrote {copy.bot}@{copy.version} to {call.words[1]} ({files}).")
    print_out("To enrol it as your own:" if copy.detail else "To make it current again:")
    print_out(f"  {copy.command}")


def play(call: Call, lens: Lens = None) -> None:
    from arena_leaderboard.terminal.human import HumanSeat, PlayerLeft
    from arena_leaderboard.watching import audience_for

    seat, names = call.flags.get("seat", 0), list[str]()

    def sit(heading: Record) -> HumanSeat:
        audience = audience_for(heading, lens)
        names.extend(audience.names)
        rivals = [name for number, name in enumerate(names) if number != seat]
        print_wrapped(
            f"{load_game(heading['game']).title}, against {', '.join(rivals)}. "
            f"You are {names[seat]}, in seat {seat}, and have no clock."
        )
        return HumanSeat(console(), heading["game"], audience)

    try:
        with only_for_a_reader():
            record = call.run(sit=sit)
    except BaseException as stop:
        if names:
            print_err("\nThe match was left unfinished, so it was not logged.", multiline=True)
        if isinstance(stop, PlayerLeft):
            return
        raise
    print_out()
    for number, name in enumerate(names):
        if fault := describe_fault(record, number):
            print_wrapped(f"A stand-in finished for {name}, after its {fault.splitlines()[0]}")
    replay = call.arena.command_line("replay", record["id"], "--step")
    print_out(f"Logged, unrated. To watch it: {replay}")
