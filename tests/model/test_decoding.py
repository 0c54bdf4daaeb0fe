"""Decoded text feeds snapshot hashes, so it must not change with the library that decodes it."""

import codecs
import subprocess
import sys

import pytest

from arena.bots.intake.reading import read_entry
from arena.course.importing.copies import code_fingerprint
from arena.errors import BotRejected, InvalidInput
from arena.model.decoding import decode_text
from tests.bots.intake.uploads import BOT, make_folder

WESTERN = ["", "é", "Åberg", "€5", "ÀÉÎÕÜ àéîõü çñß", "“it\u2019s” … £ § ° ± ½", "!@#$%^&*~" * 9]
OTHERS = ["王小明", "これはコメントです", "Иван", "Łukasz Żółć", "🎉🚀🔥", "┌" + "─" * 70 + "┐"]
SHAPES = ["{}", "# {}\nimport os\n", "# coding: cp1252\n'{}'\n", "x = 1\n" * 999 + "# {}\n"]
MARKED = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
UNKNOWN = "# これは、コメント\n".encode("shift_jis")


@pytest.mark.parametrize("words", WESTERN + OTHERS, ids=ascii)
def test_text_is_read_as_it_was_written(words):
    # Only files of even length can be mistaken for UTF-16.
    for text in (shape.format(words) + padding for shape in SHAPES for padding in ("", " ")):
        windows = text.replace("\n", "\r\n")
        saved = [text.encode(), *(f"\ufeff{windows}".encode(encoding) for encoding in MARKED)]
        saved += [windows.encode("cp1252")] if words in WESTERN else []
        assert {decode_text(data, "file") for data in saved} == {text}


@pytest.mark.parametrize(
    ("name", "encoding", "first_release"),
    [
        ("bot.py", "utf-8", "67a6938d69435d98"),
        ("bot.py", "utf-8-sig", "3241b1cb5ec81ad3"),
        ("bot.py", "utf-16", "e5f7314cdb35c2e8"),
        ("bot.py", "utf-32", "e5f7314cdb35c2e8"),
        ("bot.py", "cp1252", "e5f7314cdb35c2e8"),
        ("bot.toml", "utf-8", "b7543d9b73120637"),
        ("bot.toml", "utf-16", "b7543d9b73120637"),
        ("bot.toml", "cp1252", "b7543d9b73120637"),
    ],
)
def test_hashes_are_those_of_the_first_release(tmp_path, name, encoding, first_release):
    content = '# Åberg, “€5”\r\nrun = "node a.js"\r\n'.encode(encoding)
    assert read_entry(make_folder(tmp_path, {name: content})).snapshot.hash[:16] == first_release


@pytest.mark.parametrize(
    "data",
    [UNKNOWN, BOT.decode().encode("utf-16-le"), codecs.BOM_UTF8 + b"Zo\xeb", b"\x7fELF\0\xff"],
    ids=["shift-jis", "unmarked utf-16", "wrong mark", "binary"],
)
def test_other_files_are_named(tmp_path, data):
    with pytest.raises(InvalidInput, match=r"^roster\.csv .* Save it as UTF-8"):
        decode_text(data, "roster.csv")
    *_, remark = read_entry(make_folder(tmp_path, {"bot.py": BOT, "tactics.py": data})).remarks
    assert remark.startswith("tactics.py") and "Save it as UTF-8" in remark


def test_data_and_declared_encodings_are_kept_as_they_are(tmp_path):
    script = b"# coding: shift_jis\n" + UNKNOWN + BOT
    snapshot = read_entry(make_folder(tmp_path, {"main.py": script, "book": UNKNOWN})).snapshot
    assert snapshot.files == {"book": UNKNOWN, "bot.py": script}
    assert code_fingerprint(snapshot)[:16] == "86260e58a92465c9"
    with pytest.raises(BotRejected, match="book is not a bot"):
        read_entry(tmp_path / "book")


def test_the_library_is_not_loaded_until_something_is_decoded():
    script = (
        "import sys, arena.settings, arena.play.worker\n"
        "assert 'charset_normalizer' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
