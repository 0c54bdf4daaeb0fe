"""Results go to stdout, and everything else to stderr. Nothing printed here is markup."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable

from arena.model.values import as_dict
from arena_protocol.text import printable, wrap


def print_out(text: str = "", *, multiline: bool = False) -> None:
    print(printable(text, multiline=multiline), flush=True)


def print_err(text: str = "", *, multiline: bool = False) -> None:
    print(printable(text, multiline=multiline), file=sys.stderr, flush=True)


def fitted(text: str, indent: str = "", *, first: str | None = None) -> str:
    """Prose, wrapped to the terminal. Commands are never wrapped, so that they can be copied."""
    return wrap(text, indent, first=first, width=min(100, shutil.get_terminal_size().columns))


def print_wrapped(text: str, *, as_item: bool = False) -> None:
    print_out(fitted(text, "    ", first="  ") if as_item else fitted(text), multiline=True)


def print_indented(text: str) -> None:
    print_out(textwrap.indent(printable(text.rstrip(), multiline=True), "  "), multiline=True)


def print_next_steps(purposes: dict[str, str]) -> None:
    print_out("\nNext:", multiline=True)
    width = max(map(len, purposes))
    for step, purpose in purposes.items():
        print_indented(f"{step:{width if width <= 40 else 0}}  # {purpose}")


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False, default=as_dict))


def print_json_list(items: Iterable[object]) -> None:
    """One item to a line, without holding them all."""
    opening = "[\n"
    for item in items:
        sys.stdout.write(opening + json.dumps(item, default=as_dict))
        opening = ",\n"
    print("[]" if opening == "[\n" else "\n]")
