"""Why a leaderboard and a site of one home can show different rankings, in sentences for each."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from arena.model.versions import Version
from arena.tournament.history import progress_of
from arena.tournament.result_set import ResultSet
from arena.wording import some
from arena_leaderboard.standings import Standing

_MOST_NAMED = 5


def leaderboard_notes(
    result_set: ResultSet, shown: Sequence[Standing], every: Callable[[], Sequence[Standing]]
) -> Iterator[str]:
    """`every` ranks all versions. It is called only if a bot may have dropped out of `shown`."""
    for each in result_set.tournaments:
        if each.live:
            yield f"Not final: tournament {each.id} is a live ladder, which plays on."
        elif not each.finished:
            played, scheduled = progress_of(result_set.home, each)
            yield f"Not final: tournament {each.id} is at {played:,} of {scheduled:,} matches."
    yield from result_set.repeats()
    if result_set.named:
        yield from site_notes(result_set, shown, {})
        return
    if len(result_set.tournaments) > 1:
        yield f"This counts {result_set.title}. --tournament ID ranks one alone."
    listed = {row.bot for row in shown}
    absent = {
        name
        for name, enrolment in result_set.enrolments.items()
        if enrolment.active and name not in listed and _has_others(result_set, enrolment.version)
    }
    if not absent:
        return
    published = ResultSet(result_set.home, result_set.ladder, as_entered=True).entered
    rows = [row for row in every() if row.id in published.get(row.bot, ())]
    ranked = [
        f"{row.label} at rank {rank} (score {row.score:z.2f})"
        for rank, row in enumerate(rows, 1)
        if row.bot in absent
    ]
    if ranked:
        yield (
            "This lists current versions only. Until a new version plays, a site or a report "
            f"ranks the one before it: {some(ranked, _MOST_NAMED)}. --all lists every version."
        )


def _has_others(result_set: ResultSet, version: Version) -> bool:
    return any(
        other.name == version.name and other.id != version.id
        for other in result_set.versions.values()
    )


def site_notes(
    result_set: ResultSet, shown: Sequence[Standing], names: Mapping[str, str]
) -> Iterator[str]:
    """For a ranking of the versions that were entered. `names` has any aliases."""

    def label(version: Version) -> str:
        return f"{names.get(version.name, version.name)}@{version.number}"

    for each in result_set.tournaments:
        if each.plan.get("ending", {}).get("abandoned"):
            yield f"Tournament {each.id} was ended early, so its schedule was not played in full."
    replaced, retired = [], []
    for row in shown:
        enrolment, version = result_set.enrolments.get(row.bot), result_set.versions[row.id]
        if enrolment is None or not row.current:
            continue
        if enrolment.retired:
            retired.append(label(version))
        elif enrolment.version.id not in result_set.entered[row.bot]:
            replaced.append(f"{label(version)} (now {label(enrolment.version)})")
    if replaced:
        yield (
            f"Ranked in the version that played, though since replaced: {some(replaced)}. "
            "`arena leaderboard` lists current versions only, so its order can differ."
        )
    if retired:
        yield (
            f"Ranked, though since retired: {some(retired)}. "
            "`arena leaderboard` leaves retired bots out, so its order can differ."
        )
    ladder = result_set.ladder.id
    played = sum(each.ladder.id == ladder for each in result_set.home.store.tournaments.all())
    if played > len(result_set.tournaments):
        yield (
            f"This counts {result_set.title} alone. `arena leaderboard` counts all {played} "
            "tournaments played under these rules, so its order can differ."
        )
