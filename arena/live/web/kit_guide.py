"""The parts of the kit's AGENTS.md that follow from the contest's game and settings."""

import json
import re
from collections.abc import Container
from contextlib import suppress
from html.parser import HTMLParser
from inspect import cleandoc
from typing import Any

from jinja2 import TemplateNotFound

from arena.live.contest import Contest
from arena.model.match import MatchConfig
from arena_leaderboard.site.rendering import Renderer
from arena_protocol.chance import seed_key
from arena_protocol.games import GameError
from arena_protocol.match import Match
from arena_protocol.record import Player

_MOST_MOVES, _LIST_ITEMS, _LINE_CHARS = 600, 2, 420
_ANYONE: Player = {"bot": "", "version": 0, "hash": "", "params": {}}
_STARTS = {"h2": "\n\n### ", "p": "\n\n", "figcaption": "\n", "figure": "\n\n", "tr": "\n| "}
_STARTS |= {"li": "\n- ", "dt": "\n- ", "dd": ": ", "div": "\n", "ul": "\n", "dl": "\n"}
_MODELS = """
## Language models

Your bot may ask a model: `turn.ask(text, model="NAME")` returns the answer as text. In place of
`text`, you can give a list of `{{"role": ..., "content": ...}}`. The contest makes the call, and
the wait is not on your clock.

{terms}

Try-outs, the ladder and challenges all use the allowance, and its second half is only for
try-outs. Your page shows what is left. The final needs none of it. There your bot may ask at least
twice as much as in its try-out, but only the models that it asked before the final.

Catch `arena_protocol.ModelError`, and play a move of your own: if you do not, it is a crash. Its
`kind` says why, such as `allowance` or `too_long`. play.py has no model, so there every `ask`
raises it, with the kind `unavailable`. To try the real model, use challenge.py or submit.py.
"""


def guide_values(contest: Contest, seats: tuple[int, ...], kit: Container[str]) -> dict[str, str]:
    """`kit` has the names of its files."""
    config, rules = contest.config.resolved(), contest.settings.serve
    types = f"arena_protocol/games/{config.game_name}/types.py"
    aim = "the best place in each match"
    if config.objective == "score":
        aim = "the highest mean score, whoever wins"
    values = {
        **config.limits,
        "game": config.game.title,
        "aim": aim,
        "seats": " or ".join(map(str, seats)),
        "options": ", ".join(f"`{key}={value}`" for key, value in config.options.items()) or "none",
        "rules": _rules(config),
        "examples": _examples(config, seats[0]),
        "types": f" `{types}` explains the fields." * (types in kit),
        "address": " URL is the contest's address." * (not rules.url),
        "models": _models(contest),
        "deadline": contest.deadline() or "none is set",
        "upload_mb": rules.upload_mb,
        "uploads_per_hour": rules.uploads_per_hour,
        "allowance": f"{rules.challenge_minutes} minutes of CPU time a day"
        if rules.challenge_minutes
        else "this contest has none, so leave step 2 out",
    }
    return {key: str(value) for key, value in values.items()}


def _models(contest: Contest) -> str:
    """Only what an entrant may know: no address, and nothing of a key."""
    terms = "\n".join(
        f"- `{x.name}`: {x.seat_calls:,} calls and {x.seat_tokens:,} tokens for a seat in a match, "
        f"{x.request_bytes:,} bytes a request, {x.answer_tokens:,} tokens an answer.\n"
        f"  Your allowance is {x.entrant_calls:,} calls until the deadline."
        for x in contest.settings.models.values()
    )
    return _MODELS.format(terms=terms) if terms else ""


def _rules(config: MatchConfig) -> str:
    """What the site's page of rules says, under the contest's options."""
    values: dict[str, Any] = {"game": config.game, "options": config.options, "terms": ()}
    try:
        page = Renderer(config.game_name).page("", "rules.html", **values)
    except TemplateNotFound:
        return cleandoc(config.game.description) or "The game does not describe its rules."
    text = _Text()
    text.feed(page.decode())
    lines = (" ".join(line.split()) for line in "".join(text.parts).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


class _Text(HTMLParser):
    """A picture gives its label, and not its scattered words."""

    def __init__(self) -> None:
        super().__init__()
        self.parts, self._pictures = list[str](), 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if not self._pictures:
            label = dict(attrs).get("aria-label") or "" if tag == "svg" else ""
            self.parts.append(_STARTS.get(tag, "") + f" {label} " * (tag in ("svg", "span")))
        self._pictures += tag == "svg"

    def handle_endtag(self, tag: str) -> None:
        self._pictures -= tag == "svg"
        self.parts.append(" | " if tag in ("td", "th") else "")

    def handle_data(self, data: str) -> None:
        # Where a style sheet parts two words, the page has no space.
        is_glued = self.parts[-1:] == [""] and re.match(r"[A-Z0-9+]", data)
        self.parts.append("" if self._pictures else " " * bool(is_glued) + data.replace("\n", " "))


def _examples(config: MatchConfig, seats: int) -> str:
    """From a match of random moves: a view, and one action and one event of each kind."""
    views, actions, events = list[Any](), dict[str, Any](), dict[str, Any]()
    with suppress(GameError):  # The first try-out tells the organiser of it.
        players, key = [_ANYONE] * seats, seed_key("example")
        match = Match.deal(config.game, config.options, config.limits, players, key)
        while (seat := match.state.to_act) is not None and len(views) < _MOST_MOVES:
            message = match.act_message(seat)
            views.append(message["view"])
            for found, items in ((actions, message["legal"]), (events, message["events"])):
                for item in items:
                    found.setdefault(str(item.get("kind")) if isinstance(item, dict) else "", item)
            match.play_stand_in(seat)
    view = views[len(views) // 3] if views else {}
    fields = view.items() if isinstance(view, dict) else [("view", view)]
    return "\n".join(
        [
            "turn.view",
            *(f"  {name}: {_short(value)}" for name, value in fields),
            "turn.legal",
            *(f"  {_short(each)}" for each in actions.values()),
            "turn.events",
            *(f"  {_short(each)}" for each in events.values()),
        ]
    )


def _short(value: Any) -> str:
    def cut(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: cut(each) for key, each in value.items()}
        if isinstance(value, list | tuple) and len(json.dumps(value)) > _LINE_CHARS // 4:
            return [*map(cut, value[:_LIST_ITEMS]), *["..."] * (len(value) > _LIST_ITEMS)]
        return value

    text = json.dumps(cut(value), ensure_ascii=False)
    return text if len(text) <= _LINE_CHARS else f"{text[:_LINE_CHARS]}..."
