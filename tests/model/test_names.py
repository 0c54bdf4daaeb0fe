from pathlib import Path
from random import Random

import pytest

from arena.errors import ArenaError
from arena.model.names import check_name, default_name, name_key


@pytest.mark.parametrize("name", ["a", "_x", "7 of 9", "v1.2-b", "机器人", "हिन्दी", "x" * 40])
def test_names_of_any_script_are_allowed(name):
    assert check_name(name) == name


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "empty"),
        ("x" * 41, "41 characters"),
        ("a@2", 'holds "@"'),
        ("a/b", 'holds "/"'),
        ("[red]x", 'holds "["'),
        ("a\x1b[0m", "U+001B"),
        ("a\u200bb", "U+200B"),
        ("a\u3164", "U+3164"),
        ("a\udcff", "U+DCFF"),
        ("-a", 'starts with "-"'),
        ("..", 'starts with "."'),
        ("a ", "ends with a space"),
        ("NUL.x", "Windows"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(name, cause):
    with pytest.raises(ArenaError) as refusal:
        check_name(name)
    assert cause in str(refusal.value)
    assert b"\x1b" not in str(refusal.value).encode()


def test_case_and_unicode_form_make_no_difference():
    assert check_name("Zoe\u0308") == "Zoë"
    assert name_key("ZOE\u0308") == name_key("\uff5aoë") != name_key("zoe")
    assert name_key("Straße") == name_key("STRASSE")


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("x/shark.PY", "shark"),
        ("shark/Bot.py", "shark"),
        ("shark/bot.toml", "shark"),
        ("shark.v2.zip", "shark.v2"),
        ("shark.py.txt", "shark"),
        ("Ann's bot (1).py", "Anns bot 1"),
        ("(!).py", "bot"),
    ],
)
def test_default_names(path, name):
    assert default_name(Path(path)) == name


def test_a_folder_keeps_its_whole_name(tmp_path, monkeypatch):
    (tmp_path / "shark.v2").mkdir()
    monkeypatch.chdir(tmp_path / "shark.v2")
    assert default_name(Path()) == default_name(Path("bot.py")) == "shark.v2"


def test_a_default_name_is_always_valid():
    chance = Random(0)
    scripts = [chr(chance.randrange(2**bits)) for bits in (7, 10, 14, 15, 17, 20) * 200]
    for alphabet in (scripts, "con. -e\u0301\u200b", ["con", "NUL", "com1", ".", " ", "-"]) * 200:
        text = "".join(chance.choices(alphabet, k=chance.randint(0, chance.choice((4, 60)))))
        name = default_name(Path(text + ".py"))
        assert check_name(name) == name, ascii(text)
