"""The final: an ordinary tournament under [schedule], on a seed that nothing has used.

It is stored with its terms: the settings, deadlines and uploads that it was drawn from. When those
change it stays as it is, and the organiser chooses between it and a new one.
"""

import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from arena.errors import HostError, InvalidInput, NotFound, UsageError
from arena.live.contest import Contest
from arena.model.history import Tournament
from arena.model.live import GIVEN_UP_AFTER, UNTRIED, Draw
from arena.model.match import RULES_VERSION, MatchConfig
from arena.model.values import Detailed, Value
from arena.model.versions import Version
from arena.play.runner import Runner
from arena.settings import Schedule
from arena.store.home import Store
from arena.tournament.history import finish
from arena.tournament.proposal import TournamentRequest
from arena.tournament.run import Run
from arena.tournament.start import admit, connect, play_tournament, require_same_rules
from arena.wording import some
from arena.workspace import Workspace, choose_seed
from arena_protocol.text import plural, printable


@dataclass(frozen=True)
class Final(Value, Detailed[str]):
    """Its detail is the question for the organiser, if one is open."""

    tournament: int
    finished: bool
    changes: list[str]
    """Why it no longer fits the settings or the uploads."""
    choice: Literal["keep", "new"] | None


def open_runner(space: Workspace, workers: int | None, cluster: str | None) -> Runner:
    """Refuses unless the sandbox holds."""
    runner = space.pool(workers) if cluster is None else connect(space, cluster, workers)
    admit(runner, space.config())
    return runner


def final_request(contest: Contest, seed: str) -> TournamentRequest:
    return TournamentRequest(
        contest.config, (), Schedule(), seed, False, gauntlet=None, with_reference=True, final=True
    )


def play_final(
    space: Workspace, contest: Contest, workers: int | None, cluster: str | None
) -> Tournament:
    """Starts it, or resumes it, or only returns it."""
    final = contest.final()
    if final is None:
        if missing := contest.missing_bots():
            raise InvalidInput(
                f"There are too few bots: a table needs {plural(missing, 'more bot')}. Enrol some "
                "with `arena submit` or `arena import`, or move the deadline."
            )
        _end_the_last(contest)
        if owners := sorted({each.owner for each in contest.live.with_status(UNTRIED)}):
            space.progress.remark(
                f"Warning: the final lacks an upload of {some(owners)}, which this machine failed "
                f"to try out. It is kept in {contest.uploads}."
            )
        seed = choose_seed(None)
        contest.live.announce_final(seed, _terms(contest))
        play_tournament(space, final_request(contest, seed), workers, cluster)
    elif not final.finished:
        runner = open_runner(space, workers, cluster)
        with space.home.tournament_lock():
            _resume(space, runner, space.home.store.tournaments.get(final.id))
    draw = contest.live.last_draw()  # The organiser may have given it up meanwhile.
    if draw is None or not (final := contest.home.store.tournaments.get(draw.tournament)).finished:
        raise HostError("The final is unfinished, because blocks of it were set aside.")
    return final


def _end_the_last(contest: Contest) -> None:
    """So that `tournament --resume` cannot take up a final that the organiser gave up."""
    with contest.home.tournament_lock():
        draw = contest.live.last_draw()
        if draw and not (last := contest.home.store.tournaments.get(draw.tournament)).finished:
            finish(contest.home, last, abandoned=True)


def _resume(space: Workspace, runner: Runner, final: Tournament) -> None:
    if not final.finished:  # Another command may have finished it before the lock was taken.
        require_same_rules(space.home, final.ladder.config)
        space.progress.remark(f"Resuming the final, tournament {final.id}.")
        Run(space.home, final).play(runner, space.progress)


# What it was drawn from.


def _rules(config: MatchConfig) -> dict[str, object]:
    game = {"game": config.game_name, RULES_VERSION: config.rules_version}
    return {**game, **config.options, **config.limits}


def _settings(contest: Contest) -> dict[str, Any]:
    """Those that shape a final, as they are after storing."""
    settings = contest.settings
    found = {
        **_rules(contest.config),
        **{f"[schedule] {key}": value for key, value in asdict(settings.schedule).items()},
        "[reference] bots": settings.reference,
        "[reference] blocks": settings.reference_blocks,
        "samples": settings.samples,
    }
    stored: dict[str, Any] = json.loads(json.dumps(found))
    return stored


def _numbers(versions: Iterable[Version]) -> dict[str, int]:
    return {each.name: each.number for each in versions if not each.sample}


def _terms(contest: Contest) -> dict[str, Any]:
    """With the bots that are retired or disqualified, so that a sanction changes none of it."""
    rule, enrolled = (
        contest.lateness(),
        contest.home.store.bots.enrolments(contest.config.game_name),
    )
    return {
        "settings": _settings(contest),
        "deadline": rule.deadlines.usual,
        "own": rule.deadlines.own,
        "versions": _numbers(rule.field(each.version for each in enrolled)),
    }


def _known_terms(store: Store, final: Tournament, today: dict[str, Any]) -> dict[str, Any]:
    """For a final stored without terms. A bot that was there and did not play was barred."""
    now = today["versions"]
    versions = [each for each in store.bots.versions() if each.created < final.created]
    barred = _numbers(each for each in versions if now.get(each.name) == each.number)
    played = _numbers(each for each in versions if each.id in final.plan["entrants"])
    return today | {"settings": _rules(final.ladder.config), "versions": barred | played}


def _changes(contest: Contest, draw: Draw, final: Tournament) -> Iterator[str]:
    now, store = _terms(contest), contest.home.store
    then = draw.terms or _known_terms(store, final, now)

    def when(time: float | None) -> str:
        return "not set" if time is None else contest.settings.entries.describe(time)

    def shown(value: object) -> str:
        return "not set" if value is None else json.dumps(value, ensure_ascii=False)

    for key, old in then["settings"].items():
        if (new := now["settings"].get(key, old)) != old:
            yield f"{key} was {shown(old)}, and is now {shown(new)}."
    last = contest.deadlines().last
    if then["deadline"] != now["deadline"]:
        yield f"The deadline was {when(then['deadline'])}, and is now {when(now['deadline'])}."
    elif moved := sorted({key for key, _ in then["own"].items() ^ now["own"].items()}):
        yield f"These have another deadline now: {some(moved)}."
    elif draw.choice != "keep" and not (last and last < final.created <= time.time()):
        yield (
            f"It was drawn at {when(final.created)} by this machine's clock, "
            + ("which has since been put back." if final.created > time.time() else "too early.")
            + f" The last deadline is {when(last)}."
        )
    bots = [x.version.name for x in store.bots.enrolments(contest.config.game_name) if x.active]
    pairs = ((bot, then["versions"].get(bot), now["versions"].get(bot)) for bot in bots)
    top_ups = [x for x in store.tournaments.all() if x.result_id == final.id != x.id]
    ids = {id for each in top_ups for id in each.plan["entrants"]}
    added = {(each.name, each.number) for each in store.bots.versions() if each.id in ids}
    if differences := [_difference(*x) for x in pairs if x[1] != x[2] and x[::2] not in added]:
        yield f"Other bots would play now: {some(differences)}."


def _difference(bot: str, then: int | None, now: int | None) -> str:
    if then and now:
        return f"{bot}@{now} instead of {bot}@{then}"
    return f"also {bot}@{now}" if now else f"not {bot}@{then}"


def question(contest: Contest) -> str:
    """What the organiser must decide, if anything."""
    with contest.home.store.database.frozen():
        draw, final = contest.live.last_draw(), contest.final()
        if not (draw and final and (changes := list(_changes(contest, draw, final)))):
            return ""
    return "\n".join(
        [
            f"The final, tournament {final.id}, no longer fits the settings or the uploads.",
            *map(printable, changes),
            f"It stays {'published' if final.finished else 'unfinished'} until you choose.",
            f"To let it stand, and end the contest: {contest.final_command} --keep",
            f"To play a new one, once uploads have closed: {contest.final_command} --new",
        ]
    )


# The organiser's choice.


def _served(contest: Contest) -> tuple[Path, str]:
    """Where a server notes the settings that it runs under, and these."""
    rules = contest.settings.entries
    facts = _settings(contest), rules.closes, rules.late
    return contest.folder / "settings.json", json.dumps(facts)


def begin_serving(contest: Contest) -> None:
    final = contest.final()
    if final and (game := final.ladder.config.game_name) != contest.config.game_name:
        raise InvalidInput(
            f"This home's final, tournament {final.id}, is of the game {game}. Set that game again "
            f"to show it, or give it up for a new contest: {contest.final_command} --new"
        )
    path, settings = _served(contest)
    path.write_text(settings)


def choose_final(space: Workspace, *, keep: bool, new: bool) -> Final:
    if keep and new:
        raise UsageError("Choose one: --keep or --new.")
    contest = Contest.of(space, space.config())
    if not (draw := contest.live.last_draw()) or not (contest.final() or draw.choice == "new"):
        raise NotFound("There is no final yet. `arena serve` plays one after the deadline.")
    final = space.home.store.tournaments.get(draw.tournament)
    changes = list(_changes(contest, draw, final))
    if keep or new:
        path, settings = _served(contest)
        with contest.alone() as is_alone:
            if not is_alone and path.read_text() != settings:
                raise InvalidInput(
                    "The server is running under other settings. Start it again, and then choose."
                )
        if new and not changes and not draw.choice:
            raise InvalidInput(
                f"The final, tournament {final.id}, fits the settings and the uploads, so it "
                "stands. After a sanction, play the top-up that the sanction advises."
            )
        terms = _terms(contest)
        if new:
            then = draw.terms or _known_terms(space.home.store, final, terms)
            terms = then | {GIVEN_UP_AFTER: max(x.id for x in space.home.store.tournaments.all())}
        draw = replace(draw, terms=terms, choice="keep" if keep else "new")
        contest.live.update_draw(draw)
    return Final(final.id, final.finished, changes, draw.choice)._with(question(contest))
