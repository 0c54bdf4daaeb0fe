import unicodedata

import pytest

from arena_protocol.text import plural, printable, spreadsheet_cell


@pytest.mark.parametrize("text", ["plain", "[bold]x[/]", "日本語 é", "👩\u200d🚀", "a\u00a0b"])
def test_ordinary_text_is_left_alone(text):
    assert printable(text) == text


@pytest.mark.parametrize(
    "text, shown",
    [
        ("\x1b[2J", r"\x1b[2J"),
        ("\x9b31m", r"\x9b31m"),
        ("a\rb\nc\td", r"a\rb\nc\td"),
        ("\u202egpj.exe", r"\u202egpj.exe"),
        ("\u2028", r"\u2028"),
        ("\ud800", r"\ud800"),
    ],
)
def test_what_could_steer_a_terminal_is_spelt_out(text, shown):
    assert printable(text) == shown


def test_a_log_keeps_its_lines_and_indents():
    assert printable("a\r\n\tb\rc\x07", multiline=True) == "a\n    b\\rc\\x07"


def test_no_control_character_survives():
    text = "".join(map(chr, range(0x11000)))
    shown = printable(text)
    assert not {unicodedata.category(character) for character in shown} & {"Cc", "Cs"}
    assert printable(shown) == shown


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\uff1d1"])
def test_a_formula_is_disarmed(text):
    assert spreadsheet_cell(text) == "'" + text


def test_other_cells_are_only_made_printable():
    assert [spreadsheet_cell(text) for text in ("", "a=b", "\t=1")] == ["", "a=b", r"\t=1"]


def test_plural():
    assert [plural(count, "coin") for count in (0, 1, 1200)] == ["0 coins", "1 coin", "1,200 coins"]
    assert plural(2, "match", "matches") == "2 matches"
