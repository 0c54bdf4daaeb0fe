"""Corrects a result's entrants or its marking rule, by a top-up that plays no match."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from arena.errors import InvalidInput, NotFound, UsageError
from arena.model.history import MARKS, TOPS_UP
from arena.model.names import name_key
from arena.model.participants import Participant
from arena.model.values import Value
from arena.tournament.history import finish
from arena.tournament.participants import participants_now
from arena.tournament.plan import Plan, seed_hash
from arena.tournament.result_set import ResultSet, published_results
from arena.tournament.shortfall import last_result
from arena.wording import utc
from arena.workspace import Workspace, choose_seed
from arena_protocol.options import suggestion
from arena_protocol.text import printable


@dataclass(frozen=True)
class Amendment(Value):
    tournament: int
    top_up: int | None
    """None if there was nothing to change."""
    changes: list[str]


def amend(space: Workspace, names: Sequence[str], number: int | None, *, marks: bool) -> Amendment:
    """Each name is a bot's or an owner's. Their versions, matches and ranks stay."""
    if not (names or marks):
        raise UsageError("Name a bot or an owner, or add --marks.")
    if marks and not space.settings.marks:
        raise InvalidInput("The settings have no marking rule. Add [marks] to arena.toml.")
    home, rules = space.home, space.settings.entries
    with home.tournament_lock():
        result = published_results(home, [number] if number else [])
        first, before = last_result(result), result.participants(rules)
        entered = [result.versions[x.version_id or 0] for x in before if x.status == "entered"]
        config = result.ladder.config
        today = participants_now(home.store, rules, config.game_name, entered)
        rows, changes = [], []
        for new in dict.fromkeys(row for name in names for row in _named(name, today)):
            old = next((each for each in before if _is_same(each, new)), None)
            if old and new.status == "entered":
                new = replace(new, reason=old.reason, late_left_out=old.late_left_out)
            if said := "; ".join(_changes(old, new)):
                rows.append(new)
                changes.append(printable(f"{new.name or new.owner}: {said}."))
        terms: dict[str, object] = {TOPS_UP: first.id, "package": config.package}
        if marks and (rule := space.settings.marks) and rule.toml != kept_rule(result):
            terms[MARKS] = rule.toml
            changes.append(f"The marking rule: {'; '.join(rule.toml.splitlines()[1:])}.")
        if not changes:
            return Amendment(first.id, None, [])
        seed, plan = choose_seed(None), Plan((), (), tuple(first.plan["sizes"]), None, passes=0)
        top_up = home.store.tournaments.create(
            config,
            seed,
            seed_chosen=False,
            seed_hash=seed_hash(seed),
            plan=plan.dump() | terms,
            slots=(),
            participants=rows,
        )
        finish(home, top_up, abandoned=False)
    return Amendment(first.id, top_up.id, changes)


def kept_rule(result: ResultSet) -> str | None:
    """The marking rule, as TOML, that its last result began with or was last given."""
    own = (x for x in reversed(result.tournaments) if x.result_id in result.named[-1:])
    return next((each.plan[MARKS] for each in own if MARKS in each.plan), None)


def _named(name: str, everyone: Sequence[Participant]) -> list[Participant]:
    labels = [(label, each) for each in everyone for label in (each.name, each.owner) if label]
    if found := [each for label, each in labels if name_key(label) == name_key(name)]:
        return found
    hint = suggestion(name, [label for label, _ in labels]) or " `arena uploads` lists them."
    raise NotFound(printable(f"There is no bot or owner named {name!r}.{hint}"))


def _is_same(old: Participant, new: Participant) -> bool:
    if new.status == "entered":
        return old.version_id == new.version_id
    return old.owner == new.owner and old.name in (new.name, "")


def _changes(old: Participant | None, new: Participant) -> list[str]:
    def facts(each: Participant) -> dict[str, object]:
        return {
            "status": each.status,
            "owner": each.owner,
            "alias": each.alias,
            "members": " + ".join(person.name for person in each.members),
            "ids": " ".join(sorted(value for person in each.members for _, value in person.ids)),
            "linked by name": "yes" if any(person.by_name for person in each.members) else "no",
            "deadline": each.deadline and utc(each.deadline),
            "handed in": each.submitted and utc(each.submitted),
            "late": "yes" if each.late else "no",
            "retired": "yes" if each.retired else "no",
        }

    if old is None:
        return [f"a new row, {new.status}"]
    pairs = zip(facts(old).values(), facts(new).items(), strict=True)
    return [
        f"{key} {now or 'none'} (was {was or 'none'})" for was, (key, now) in pairs if was != now
    ]
