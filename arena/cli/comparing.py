"""`arena compare`."""

from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.matches import command_line
from arena.cli.output import console, print_json, say, show, tell
from arena.model.params import split_pairs
from arena_leaderboard.text import plural

if TYPE_CHECKING:
    from rich.console import RenderableType

    from arena.cli.workspace import Workspace
    from arena.lab.comparison import Comparison
    from arena.model.match import Contender, MatchConfig
    from arena.runners.runner import Runner


def compare(
    bots: Annotated[
        list[str], typer.Argument(metavar="NEW OLD", help="Names, name@version or paths.")
    ],
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="BOT...", help="Opponents. Else OLD and the roster's strongest."),
    ] = None,
    seats: Annotated[int | None, typer.Option(metavar="N", help="Table size. Else 4.")] = None,
    margin: Annotated[
        float | None, typer.Option(metavar="PLACES", help="Closer than this is the same. Else 0.1.")
    ] = None,
    matches: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The budget. Else 1,500 blocks.")
    ] = None,
    params: Annotated[
        list[str] | None, typer.Option("--param", metavar="KEY=VALUE", help="For NEW alone.")
    ] = None,
    game: flags.Game = None,
    rounds: flags.Rounds = None,
    seed: flags.Seed = None,
    sets: flags.Sets = None,
    workers: flags.Workers = None,
    as_json: flags.Json = False,
    unsafe: flags.Unsafe = False,
    settings: flags.SettingsFile = None,
    home: flags.Home = None,
) -> None:
    """Find out whether a new bot is better than an old one."""
    from arena.cli.workspace import Workspace, choose_seed
    from arena.model.params import parse_params

    # An option takes one word, so the rest of `--against A B C` arrives with the arguments.
    if len(bots) < 2 or (len(bots) > 2 and not against):
        raise typer.BadParameter("compare takes two bots, NEW and OLD.")
    with Workspace(home, settings, unsafe=unsafe) as space:
        rules = space.settings.config(game, rounds, split_pairs(sets or (), "--set"))
        size = space.table_size() if seats is None else seats
        rules.game.check_players(size)
        pool = space.pool(workers)
        from arena.lab.comparison import SIDES, Comparison
        from arena_leaderboard.sequential import DEFAULT_BUDGET, DEFAULT_MARGIN, SequentialTest

        budget = DEFAULT_BUDGET if matches is None else matches // (len(SIDES) * size)
        if budget < 1:
            raise typer.BadParameter(f"--matches must cover a block, which is {len(SIDES) * size}.")
        try:
            comparison = SequentialTest(size, DEFAULT_MARGIN if margin is None else margin, budget)
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None
        had_home = space.has_home
        new = space.contender(bots[0], rules, parse_params(params or ()))
        old = space.contender(bots[1], rules)
        named = [space.contender(bot, rules) for bot in [*(against or ()), *bots[2:]]]
        opponents = named or _strongest(space, rules, pool, new, old, size - 1)
        labels = _labels(new, old, bots)
        duel = Comparison(rules, new, old, opponents, choose_seed(seed), comparison)
        names = [_label(opponent) for opponent in opponents]
        tell(f"Comparing {labels[0]} with {labels[1]}, against {', '.join(names)}.")
        _watch(duel, pool, labels)
        logged = {}
        for side, (deal, spec, played) in duel.first_faults.items() if had_home else ():
            space.home.store.matches.store_casual(rules, deal, spec, played)
            logged[side] = spec.id
    if as_json:
        print_json(_as_json(duel, labels, names, logged))
        return
    show(_picture(duel, labels))
    _print_details(duel, labels, names)
    for side, match_id in logged.items():
        label = labels[SIDES.index(side)]
        say(f"First fault of {label}: {command_line(home, 'replay', match_id)}")


def _label(contender: "Contender") -> str:
    from arena_protocol.record import seat_label

    return seat_label(contender.player)


def _labels(new: "Contender", old: "Contender", given: list[str]) -> tuple[str, str]:
    for labels in ((_label(new), _label(old)), (given[0], given[1])):
        if labels[0] != labels[1]:
            return labels
    return f"{given[0]} (new)", f"{given[1]} (old)"


def _strongest(
    space: "Workspace",
    rules: "MatchConfig",
    runner: "Runner",
    new: "Contender",
    old: "Contender",
    count: int,
) -> list["Contender"]:
    """OLD, and the best of the rest: by rating, or if none is rated, by a quick trial."""
    from arena.lab.comparison import rank_quickly
    from arena.tournament.rankings import Ranking, choose_scope

    home = space.borrow_home()
    sides = [new.player, old.player]
    rivals = {
        entry.version.id: entry.version
        for entry in home.store.bots.enrolments(rules.game_name)
        if entry.active
        and not any(
            entry.version.name == s["bot"] or entry.version.hash == s["hash"] for s in sides
        )
    }
    scope = choose_scope(home, game=rules.game_name)
    standings = Ranking(home, scope).standings() if scope else []
    best = [home.contender(rivals[row.id]) for row in standings if row.id in rivals][: count - 1]
    if not best and count > 1:
        candidates = [home.contender(version) for version in rivals.values()]
        if len(candidates) >= count:
            tell("Nobody is rated yet, so a short trial picks the strongest opponents.")
            candidates = rank_quickly(runner, rules, candidates)
        best = candidates[: count - 1]
    return [old, *best]


def _picture(duel: "Comparison", labels: tuple[str, str]) -> "RenderableType":
    from arena_leaderboard.terminal.comparison import comparison_view

    return comparison_view(duel.comparison, new=labels[0], old=labels[1], width=console().width)


def _watch(duel: "Comparison", runner: "Runner", labels: tuple[str, str]) -> None:
    from time import monotonic

    from rich.live import Live

    screen = console(stderr=True)
    interval = 0.25 if screen.is_terminal else 10.0
    due = monotonic() + interval
    with Live(console=screen, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        for _ in duel.play(runner):
            if monotonic() < due:
                continue
            due = monotonic() + interval
            if screen.is_terminal:
                live.update(_picture(duel, labels), refresh=True)
            else:
                low, high = duel.comparison.interval
                tell(
                    f"{duel.matches:,} matches: {duel.comparison.difference:+.3f} places "
                    f"({low:+.3f} to {high:+.3f})"
                )


def _print_details(duel: "Comparison", labels: tuple[str, str], opponents: list[str]) -> None:
    comparison, faults = duel.comparison, duel.faults
    budget = comparison.budget * comparison.seats * 2
    new, old = duel.mean_place("new"), duel.mean_place("old")
    say(f"Mean place: {labels[0]} {new:.2f}, {labels[1]} {old:.2f}")
    say(f"Opponents: {', '.join(opponents)}, at {comparison.seats} seats")
    say(
        f"Faults: {labels[0]} {faults['new']:,}, {labels[1]} {faults['old']:,}, "
        f"opponents {faults['opponents']:,}"
    )
    say(
        f"Margin: {comparison.margin:g} places. Budget: {duel.matches:,} of "
        f"{plural(budget, 'match', 'matches')} used. Nothing was rated."
    )


def _as_json(
    duel: "Comparison", labels: tuple[str, str], opponents: list[str], logged: dict[str, str]
) -> dict[str, object]:
    comparison = duel.comparison
    return {
        "verdict": comparison.verdict,
        "matches": duel.matches,
        "new": labels[0],
        "old": labels[1],
        "difference": comparison.difference,
        "interval": comparison.interval,
        "mean_place": {side: duel.mean_place(side) for side in ("new", "old")},
        "opponents": opponents,
        "seats": comparison.seats,
        "faults": {side: duel.faults[side] for side in ("new", "old", "opponents")},
        "first_faults": logged,
        "margin": comparison.margin,
        "budget": comparison.budget * comparison.seats * 2,
    }
