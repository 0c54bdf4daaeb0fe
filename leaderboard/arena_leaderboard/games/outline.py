"""Any view, event or action in a shape that people can read, for a game that draws nothing itself.

An outline is JSON, which the terminal and the web both draw. It is a line of text, or one of:

    {"lines": [...]}                     text that keeps its layout
    {"paragraphs": [[...], ...]}         a tall text, whose parts may stand side by side
    {"board": [...], "tinted": bool}     a grid of cells, "" where one is empty
    {"columns": [...], "rows": [...]}    a table
    {"fields": [[name, outline], ...]}
    {"parts": [outline, ...]}            a picture of several parts
    {"grid": ...}, {"cards": ...}, {"seats": ...}    the pieces of pieces.py
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from arena_leaderboard.games.pieces import Seats, chess_board
from arena_protocol.games.base import OBSERVER
from arena_protocol.text import printable

MAX_ITEMS = 500
"""Of a list or a map. The rest are only counted."""
_MAX_DEPTH = 6
_MAX_CELL_CHARS = 4
_MAX_PIECES = 5
_MAX_COLUMNS = 6
_EMPTY = (None, "", " ", ".")
_LINE_CHARS = 72
_TALL_LINES = 15
# Only before a heading: another blank line may be a part of a board.
_BREAK = re.compile(r"\n\n+(?=[A-Za-z][\w' ]{2,40}:)")
_HOLDINGS = re.compile(r"\b(hands?|cards|dice)$")  # Often equally long, but no board.
_BOARD = re.compile(r"(board|grid)s?$")
_FEN = re.compile(r"((?:[1-8KQRBNPkqrbnp?]{1,8}/){7}[1-8KQRBNPkqrbnp?]{1,8})(?:\[\w*\])? [wb] .*")
_SEAT = re.compile(r"(^|_)(seat|player|me|you|viewer)(_id|_index)?$")
_BY_SEAT = re.compile(r"^(scores|totals|returns|players|seats|hands)$|(^|_)by_seat$")

Outline = str | dict[str, Any]


def view_outline(view: Any, names: Sequence[str], by_seat: Mapping[str, bool]) -> Outline:
    """With its lists by seat beside the players. For a key not in `by_seat`, its name tells."""
    if not isinstance(view, Mapping):
        return outline(view)
    rest, columns = without_observer(view), dict[str, Sequence[object]]()
    for key, each in view.items():
        is_list = isinstance(each, list | tuple) and len(each) == len(names)
        if not is_list or not by_seat.get(key, _BY_SEAT.search(key)):
            continue
        if isinstance(table := _as_table(each), dict):
            found = dict(zip(table["columns"], zip(*table["rows"], strict=True), strict=True))
        else:
            found = {_name(key): list(map(in_words, each))} if all(map(_is_flat, each)) else {}
        if found and not found.keys() & columns.keys() and len(columns | found) <= _MAX_COLUMNS:
            columns |= found
            del rest[key]
        else:
            rest[key] = {f"{seat} {names[seat]}": part for seat, part in enumerate(each)}
    if not columns:
        return outline(rest)
    return {"parts": [Seats(columns).outline(), *[outline(rest)] * bool(rest)]}


def without_observer(data: Mapping[str, Any]) -> dict[str, Any]:
    """The seat -1 is nobody's."""
    return {key: each for key, each in data.items() if each != OBSERVER or not _SEAT.search(key)}


def outline(value: Any, depth: int = 0, name: str = "") -> Outline:
    if isinstance(value, str) and value:
        return _as_text(value) if "\n" in value else _as_chess(value) or in_words(value)
    if not isinstance(value, Mapping | list | tuple) or not value or depth == _MAX_DEPTH:
        return in_words(value)
    if isinstance(value, Mapping):
        return (depth and _as_line(value)) or _fields(list(value.items()), depth)
    if _are_tuples(value) and not _BOARD.search(name) and not name.endswith("hands"):
        return in_words(value)
    return (
        (None if _HOLDINGS.search(name) else _as_board(value))
        or _as_rows_of_text(value)
        or _as_table(value)
        or _as_line(value)
        or _fields(list(enumerate(value)), depth, name.removesuffix("s"))
    )


def in_words(value: Any, depth: int = 0) -> str:
    """On one line."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.10g}"
    if value is None or value == "":
        return "-"
    if not isinstance(value, Mapping | list | tuple):
        return printable(" ".join(value.splitlines()) if isinstance(value, str) else str(value))
    if not value or depth == _MAX_DEPTH:
        return "..." if value else "none"
    if isinstance(value, Mapping):
        parts = [f"{_name(key)} {in_words(each, depth + 1)}" for key, each in value.items()]
    else:
        parts = [in_words(each, depth + 1) for each in value[:MAX_ITEMS]]
    text = ", ".join([*parts[:MAX_ITEMS], *_rest(value)])
    return f"({text})" if depth else text


def deed(data: Mapping[str, Any]) -> str:
    """An action or an event: its `text`, or else its `kind` and the rest."""
    if isinstance(text := data.get("text"), str) and text.strip():
        return in_words(text.strip())
    kind = [_name(data["kind"])] if "kind" in data else []
    rest = [f"{_name(key)} {in_words(each, 1)}" for key, each in data.items() if key != "kind"]
    if len(rest) == 1 and kind and rest[0].startswith(f"{kind[0]} "):
        return rest[0]
    return " ".join([*kind, ", ".join(rest)]).strip()


def _name(key: object) -> str:
    return in_words(key).replace("_", " ")


def _rest(items: Sequence[Any] | Mapping[Any, Any]) -> list[str]:
    return [f"and {len(items) - MAX_ITEMS:,} more"] * (len(items) > MAX_ITEMS)


def _is_plain(value: Any) -> bool:
    return "\n" not in value if isinstance(value, str) else not _is_nested(value)


def _is_nested(value: Any) -> bool:
    return isinstance(value, Mapping | list | tuple)


def _is_flat(value: Any) -> bool:
    if not _is_nested(value):
        return _is_plain(value)
    return all(map(_is_plain, value.values() if isinstance(value, Mapping) else value))


def _as_text(text: str) -> Outline:
    text = printable(text.strip("\n"), multiline=True)
    lines, paragraphs = text.split("\n"), [part.split("\n") for part in _BREAK.split(text)]
    is_tall = len(lines) > _TALL_LINES and len(paragraphs) > 1
    return {"paragraphs": paragraphs} if is_tall else {"lines": lines}


def _as_chess(text: str) -> Outline | None:
    if not (found := _FEN.fullmatch(text)):
        return None
    ranks = re.sub(r"\d", lambda empty: " " * int(empty[0]), found[1]).split("/")
    if set(map(len, ranks)) != {8}:
        return None
    return {"parts": [chess_board(text).outline(), {"lines": [printable(text)]}]}


def _as_line(value: Any) -> Outline | None:
    text = in_words(value) if _is_flat(value) else None
    return None if text and isinstance(value, Mapping) and len(text) > _LINE_CHARS else text


def _are_tuples(rows: Sequence[Any]) -> bool:
    """Such as cards or points: pairs, or rows that mix text and numbers in the same way."""
    if not all(isinstance(row, list | tuple) and _is_flat(row) for row in rows):
        return False
    if all(len(row) == 2 for row in rows):
        return True
    shapes = {tuple(isinstance(cell, str) for cell in row) for row in rows}
    is_full = not any(cell in _EMPTY for row in rows for cell in row)
    return is_full and len(shapes) == 1 and len(set(*shapes)) == 2


def _as_board(rows: Sequence[Any]) -> Outline | None:
    if not all(isinstance(row, list | tuple) and _is_flat(row) for row in rows):
        return None
    widths = set(map(len, rows))
    if len(widths) > 1 or min(widths) < 2 or max(len(rows), *widths) > MAX_ITEMS:
        return None
    board = [["" if cell in _EMPTY else in_words(cell) for cell in r] for r in rows]
    is_fine = all(len(cell) <= _MAX_CELL_CHARS for row in board for cell in row)
    marks = {cell for row in board for cell in row}
    is_pieces = len(marks) <= _MAX_PIECES and all(len(mark) <= 1 for mark in marks)
    return {"board": board, "tinted": is_pieces} if is_fine else None


def _as_rows_of_text(rows: Sequence[Any]) -> Outline | None:
    """A board with a string for each row, or a list of sentences."""
    if not 1 < len(rows) <= MAX_ITEMS or not all(type(r) is str and _is_plain(r) for r in rows):
        return None
    is_grid = len(set(map(len, rows))) == 1 and min(len(rows), len(rows[0])) >= 3
    return {"lines": list(map(printable, rows))} if is_grid or " " in "".join(rows) else None


def _as_table(rows: Sequence[Any]) -> Outline | None:
    if not all(isinstance(row, Mapping) and all(map(_is_flat, row.values())) for row in rows):
        return None
    keys = list(rows[0])
    if len(rows) > MAX_ITEMS or not keys or any(row.keys() != rows[0].keys() for row in rows):
        return None
    cells = [[in_words(row[key]) for key in keys] for row in rows]
    return {"columns": list(map(_name, keys)), "rows": cells}


def _fields(pairs: Sequence[tuple[Any, Any]], depth: int, item: str = "") -> Outline:
    """The items of a list go by its name in the singular."""
    fields = [
        [_name(key), outline(each, depth + 1, item or _name(key))]
        for key, each in pairs[:MAX_ITEMS]
    ]
    return {"fields": fields + [["...", rest] for rest in _rest(pairs)]}
