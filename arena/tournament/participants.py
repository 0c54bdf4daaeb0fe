"""Reads from the home's present state who takes part, for a tournament to keep."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from arena.model.names import name_key, same_name
from arena.model.participants import Part, Participant
from arena.model.versions import Enrolment, Upload, Version
from arena.settings import EntryRules
from arena.store.home import Store
from arena.tournament.lateness import Lateness


def participants_now(
    store: Store,
    rules: EntryRules,
    game: str,
    entered: Iterable[Version],
    reference: Collection[int] = (),
) -> list[Participant]:
    """The versions entered, and everyone else but the samples and the reference bots."""
    with store.database.frozen():
        members = {name_key(each.owner): each.members for each in store.entrants.all()}
        lateness = Lateness(store, rules, game)
        return [
            replace(
                each,
                members=members.get(name_key(each.owner or ""), ()),
                deadline=lateness.deadlines.of(each.owner),
                late_left_out=lateness.latest_is_left_out(each.name, each.owner),
            )
            for each in _everyone(store, lateness, game, entered, reference)
        ]


def _everyone(
    store: Store,
    lateness: Lateness,
    game: str,
    entered: Iterable[Version],
    reference: Collection[int],
) -> Iterator[Participant]:
    enrolments = {name_key(each.version.name): each for each in store.bots.enrolments(game)}
    upload_of, playing = dict[str, Upload](), defaultdict(list)
    for version in entered:
        playing[version.name].append(version)
    times = {name_key(each.bot): each.submitted for each in store.entrants.attempts(game)}
    for upload in store.bots.uploads(game):
        key = name_key(upload.name)
        bot = enrolments[key].version if key in enrolments else None
        if bot and (upload.version_id or not bot.owner or same_name(bot.owner, upload.owner)):
            upload_of[bot.name] = upload
            continue
        status = "missing" if upload.status == "enrolled" else upload.status
        row = Participant(upload.name, upload.owner, upload.alias, (), status)
        yield replace(row, hash=upload.hash, reason=upload.reason, submitted=times.get(key))
    measures = {each.name for each in store.bots.versions() if each.id in reference}
    for enrolment in enrolments.values():
        name, current = enrolment.version.name, enrolment.version
        if playing[name] or name in upload_of or not (current.sample or name in measures):
            own: Sequence[Version | None] = playing[name]
            for played in own or [None]:
                yield _with_a_bot(enrolment, played, upload_of.get(name), lateness)


def _with_a_bot(
    enrolment: Enrolment, entered: Version | None, upload: Upload | None, lateness: Lateness
) -> Participant:
    current, on_time = enrolment.version, lateness.playing(enrolment.version)
    version = entered or on_time or current
    receipt, owner = lateness.receipt(version), version.owner or (upload.owner if upload else None)
    status: Part = "entered" if entered else "not entered" if on_time else "refused"
    row = Participant(version.name, owner, version.alias, (), status, hash=version.hash)
    row = replace(
        row, sample=version.sample, retired=enrolment.retired, submitted=receipt.submitted
    )
    if status == "refused":
        return replace(row, reason="It came after the deadline. Late entries are left out.")
    reason = ""
    # A version that was submitted by hand after the refusal has overtaken it.
    if upload and upload.status in ("refused", "untried") and upload.version_id == current.id:
        fate = "refused" if upload.status == "refused" else "not tried out"
        reason = f"The latest upload was {fate}. {upload.reason}"
    elif version.id != current.id:
        why = "was the current one" if on_time == current else "came after the deadline"
        reason = f"Version {current.number} {why}."
    return replace(row, version_id=version.id, reason=reason, late=receipt.late)
