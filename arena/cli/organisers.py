"""What the commands for organisers print."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from arena.cli.call import Call, Json, or_json
from arena.cli.output import (
    fitted,
    print_err,
    print_json,
    print_out,
    print_wrapped,
)
from arena.cli.screen import print_table
from arena.errors import HostError
from arena.model.values import Rows
from arena.wording import NOTHING_PLAYED, gist, moment
from arena_protocol.games import load_game
from arena_protocol.text import plural

if TYPE_CHECKING:
    from arena import results

_TAKEN = ("new", "updated", "restored")
_SHOWN_PROBLEMS = 50


@or_json
def doctor(found: "results.Diagnosis") -> None:
    print_out(f"Sandbox: {found.sandbox}")
    print_out(f"Bots' Python: {found.python}")
    print_out(f"Other runtimes: {', '.join(found.runtimes) or 'none'}")
    compilers = (f"{lang} ({version})" for lang, version in found.compilers.items())
    print_out(f"Builds: {', '.join(compilers) or 'nothing, as no compiler works here'}")
    for line in found.detail.checks:
        print_out(f"  {line}")
    for text in (*found.advice, *(found.problems or ["Everything holds."])):
        for line in text.splitlines():
            print_out(line)


def import_(call: Call, json: Json = False) -> None:
    result: results.Imported = call.run()
    (print_json if json else _print_import)(result)
    if count := sum(row.status == "untried" for row in result.entries):
        entries = plural(count, "entry", "entries")
        raise HostError(f"This machine failed on {entries}. Fix that, then import again.")


def _print_import(result: "results.Imported") -> None:
    rows, detail = result.entries, result.detail
    _print_taken(rows)
    _print_list("Refused:", [_refusal(row) for row in rows if row.status == "refused"])
    untried = [_refusal(row) for row in rows if row.status == "untried"]
    _print_list("Not tried out, because this machine failed:", untried)
    missing = [_who(row) for row in rows if row.status == "missing"]
    _print_list("On the roster, but with no upload:", missing)
    _print_list("Notes:", [f"{_who(row)}: {' '.join(row.notes)}" for row in rows if row.notes])
    if result.lacking:
        _print_list("What the class needs, and the bots' Python lacks:", result.lacking)
        print_wrapped(
            "Entrants wrote these names, and an import may be a forgotten file, so check each one. "
            "Install packages in the Python that the `python` setting names, then import again."
        )
        print_out()
    leads = [_describe_similar(lead, detail.owners) for lead in result.leads]
    _print_list("Possible copies, for a person to check:", leads)
    counts = Counter[str](row.status for row in rows)
    words = {"kept": "enrolled earlier", "restored": "back to an earlier version"}
    order = (*_TAKEN, "unchanged", "kept", "retired", "refused", "untried", "missing")
    parts = ", ".join(f"{counts[key]:,} {words.get(key, key)}" for key in order if counts[key])
    source = f" from {detail.layout}" * bool(detail.layout)
    late = f" {detail.late:,} came late." * bool(detail.late)
    entries, title = plural(len(rows), "entry", "entries"), load_game(result.game).title
    print_wrapped(f"{entries}{source} for {title}: {parts}.{late}")
    for line in detail.commands:
        print_out(f"Next: {line}")


def _print_taken(rows: Sequence["results.EntryRow"]) -> None:
    if taken := [(row, row.detail) for row in rows if row.status in _TAKEN and row.detail]:
        table = {
            "entry": [row.entry or "" for row, _ in taken],
            "enrolled as": [bot.label for _, bot in taken],
            "owner": [bot.owner or "" for _, bot in taken],
            "alias": [bot.alias or "" for _, bot in taken],
        }
        _print_columns(table)


def _print_columns(table: dict[str, list[str]]) -> None:
    table = {heading: cells for heading, cells in table.items() if any(cells)}
    print_table(list(table), zip(*table.values(), strict=True))
    print_out()


def _who(row: "results.EntryRow") -> str:
    return f"{row.entry} ({row.owner})" if row.entry and row.owner else row.entry or row.owner or ""


def _refusal(row: "results.EntryRow") -> str:
    version, reason = row.detail, gist(row.reason or "").rstrip(".")
    stays = f" {version.label} plays on." if version and not version.disqualified else ""
    if row.entry and reason.startswith(f"{row.entry} is "):
        reason = "It" + reason.removeprefix(row.entry)
    return f"{_who(row)}: {reason}.{stays}"


def _describe_similar(lead: "results.SimilarBots", owners: dict[str, str | None]) -> str:
    bots = [f"{bot} ({owners[bot]})" if owners.get(bot) else bot for bot in lead.bots]
    bots += [f"the sample {name}" for name in lead.samples]
    what = f"choices in all {lead.decisions:,} decisions" if lead.decisions else "code"
    return f"Identical {what}: {', '.join(bots)}."


def _print_list(heading: str, items: Sequence[str]) -> None:
    if items:
        print_out(heading)
        for item in items:
            print_wrapped(item, as_item=True)
        print_out()


@or_json
def uploads(rows: "Rows[results.UploadRow]") -> None:
    if not rows:
        print_out("No uploads have arrived yet.")
        return
    table = {
        "owner": [row.owner or "" for row in rows],
        "bot": [f"{row.bot}@{row.version}" if row.version else row.bot or "" for row in rows],
        "status": [row.status + ", late" * row.late for row in rows],
        "received": [moment(row.created) if row.created else "" for row in rows],
        "entry": [row.entry or "" for row in rows],
    }
    _print_columns(table)
    teams = {f"{row.owner}: {', '.join(row.members)}." for row in rows if row.members[1:]}
    _print_list("Teams:", sorted(teams))
    reasons = [
        f"{row.entry or row.bot or row.owner}: {gist(row.reason).rstrip('.')}."
        + f" `arena replay {row.match}` shows its try-out." * bool(row.match)
        for row in rows
        if row.reason
    ]
    _print_list("Not enrolled:", list(dict.fromkeys(reasons)))


def report(call: Call) -> None:
    written: results.Written[results.ReportDetail] = call.run()
    _print_what_counts(written)
    for sentence in written.detail.summary:
        print_wrapped(sentence)
    if written.detail.more_matches:
        print_out(written.detail.more_matches, multiline=True)
    print_out(f"\nIn {written.folder}:", multiline=True)
    for name, what in written.detail.files:
        print_out(f"  {name:<16}{what}")


def site(call: Call) -> None:
    written: results.Written[int] = call.run()
    _print_what_counts(written)
    print_out(f"Wrote a site of {plural(written.detail, 'bot')}. All of it may be published.")
    print_out(f"Open {written.folder / 'index.html'}")


def _print_what_counts(written: "results.Written[Any]") -> None:
    for warning in written.warnings:
        print_err(fitted(f"Warning: {warning}"), multiline=True)
    print_wrapped(written.description)


def invite(call: Call, json: Json = False) -> None:
    invites: Rows[results.Invite] = call.run()
    if json:
        print_json(invites)
    elif not invites:
        print_err("Everyone has a link. To replace one, name its owner.")
    elif "csv" in call.flags:
        print_out(f"Wrote {plural(len(invites), 'link')} to {call.flags['csv']}. Keep it private.")
    else:
        for each in invites:
            print_out(f"{each.detail}  {each.owner or 'the organiser'}")
        print_err("A link is private, and cannot be shown again.")


def serve(call: Call) -> None:
    call.run()


@or_json
def final(found: "results.Final") -> None:
    verdicts = {
        None: "fits the settings and the uploads.",
        "keep": "stands, as you chose.",
        "new": "is given up. `arena serve` plays a new one, once uploads have closed.",
    }
    text = found.detail or f"The final, tournament {found.tournament}, {verdicts[found.choice]}"
    for line in text.splitlines():
        print_out(line)


def retire(call: Call) -> None:
    for name in dict.fromkeys(row.bot for row in call.run()):
        print_out(f"Retired {name}. Its results stay; submitting it again brings it back.")


def disqualify(call: Call) -> None:
    done: results.Sanction = call.run()
    if done.changed:
        undo = call.arena.command_line("reinstate", done.bot)
        print_out(f"Disqualified {done.bot}. To undo it: {undo}")
        _print_effect(done, "drops")
    else:
        new_reason = " The reason is new." * bool(call.flags.get("reason", "").strip())
        print_out(f"{done.bot} was already disqualified.{new_reason}")


def reinstate(call: Call) -> None:
    done: results.Sanction = call.run()
    print_out(f"Reinstated {done.bot}." if done.changed else f"{done.bot} is not disqualified.")
    _print_effect(done, "restores")


def amend(call: Call) -> None:
    done: results.Amendment = call.run()
    if done.top_up is None:
        print_out(f"Tournament {done.tournament} has them as they are today. Nothing was changed.")
        return
    print_out(f"Amended tournament {done.tournament}, by top-up {done.top_up}:")
    for change in done.changes:
        print_wrapped(change, as_item=True)


def _print_effect(done: "results.Sanction", verb: str) -> None:
    detail = done.detail
    if detail.counted is None:
        return
    print_out(f"That {verb} {plural(done.matches, 'match', 'matches')} of {detail.counted}.")
    if detail.live:
        print_out("The live ladder plays more matches where they are needed, under `arena serve`.")
        return
    if not done.short:
        aside = f": none is over {detail.tolerated_loss:.0%} short" * detail.some_lost
        print_out(f"No bot needs more matches{aside}.")
        return
    print_out(
        f"\n{plural(len(done.short), 'bot needs', 'bots need')} more matches:", multiline=True
    )
    ordered = sorted(done.short, key=lambda each: (each.has, each.due))
    for (has, due), alike in groupby(ordered, lambda each: (each.has, each.due)):
        print_wrapped(f"{has:,} of {due:,}: {', '.join(each.bot for each in alike)}", as_item=True)
    if done.command is None:
        print_wrapped(f"They cannot play yet. {detail.obstacle}")
        return
    print_out("\nThis makes up the difference:", multiline=True)
    print_out(f"  {done.command}")


@or_json
def tournaments(rows: "Rows[results.TournamentRow]") -> None:
    def cells(row: "results.TournamentRow") -> tuple[object, ...]:
        notes = [
            *[f"unfinished ({row.scheduled:,} scheduled)"] * (not row.finished),
            *[f"tops up {row.tops_up}"] * bool(row.tops_up),
            *["practice"] * row.practice,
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


@or_json
def ladders(rows: "Rows[results.LadderRow]") -> None:
    if rows:
        cells = ((row.id, row.game, f"{row.matches:,}", row.detail) for row in rows)
        print_table((">ladder", "game", ">matches", "rules"), cells)
    else:
        print_out(NOTHING_PLAYED)


@or_json
def verify(found: "results.Verification") -> None:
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


@or_json
def reveal(found: "results.RevealedSeed") -> None:
    print_out(f"Seed of tournament {found.tournament}: {found.seed}")
    print_out(f"Its SHA-256: {found.seed_hash}")
