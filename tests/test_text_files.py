import codecs
import json
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.errors import InvalidInput, UsageError
from arena.text_files import decode, plain_text, read_toml

WORDS = ["", "é", "€5", "“it\u2019s” … ½", "王小明", "Иван", "Łukasz Żółć", "🎉🚀"]
UNICODE = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
CODE_PAGES = {"cp1250": "Żółć", "cp1251": "Иван", "cp1252": "Zoë", "cp1254": "Ayşe", "gbk": "王明"}


@pytest.mark.parametrize("encoding", [None, "cp1250"])
@pytest.mark.parametrize("words", WORDS, ids=ascii)
def test_unicode_is_read_as_it_was_written_and_goes_back_as_it_came(words, encoding):
    for data in (
        f"a\n{words}\n".encode(),
        *(f"\ufeffa\r\n{words}\r\n".encode(codec) for codec in UNICODE),
    ):
        text, codec = decode(data, "file", encoding)
        assert (plain_text(text), text.encode(codec)) == (f"a\n{words}\n", data)


@pytest.mark.parametrize(("encoding", "name"), CODE_PAGES.items())
def test_a_code_page_is_never_guessed(encoding, name):
    written = f"id,name\r\n1,Ann\r\n2,{name},x\r\n3,Ben\r\n"
    with pytest.raises(InvalidInput, match=r'^a\.csv is not UTF-8.* Line 3 reads "2,.+,x"\. Do\.$'):
        decode(written.encode(encoding), "a.csv", advice="Do.")
    assert decode(written.encode(encoding), "a.csv", encoding) == (written, encoding)


@pytest.mark.parametrize(
    ("data", "encoding", "words"),
    [
        ("ab\n".encode("utf-16-le"), None, r'not UTF-8 text. Line 1 reads "a\x00b\x00"'),
        ("a\nb".encode("utf-16")[:-1], None, "not UTF-16-LE text. Line 2"),
        (codecs.BOM_UTF8 + b"Zo\xeb", "cp1252", "not UTF-8 text. Line 1"),
        (b"\x1b[2J" + b"\xff" * 9999, None, "not UTF-8 text. Line 1"),
        (b"a\rb\r\x81", "cp1252", "not CP1252 text. Line 3"),
    ],
    ids=["no mark", "cut short", "wrong mark", "binary", "wrong code page"],
)
def test_other_files_are_refused_with_their_line(data, encoding, words):
    with pytest.raises(InvalidInput) as refusal:
        decode(data, "file", encoding)
    message = str(refusal.value)
    assert words in message and message.isprintable() and len(message) < 200


@pytest.mark.parametrize("encoding", ["cp125", "", "base64", "idna", "punycode", "a\0"])
def test_an_unknown_encoding_is_refused_even_where_it_is_not_needed(encoding):
    with pytest.raises(UsageError, match="There is no encoding"):
        decode(b"plain", "file", encoding)


LONG_KEY = "a." * 12_000 + "a"
COSTLY = {
    f"{LONG_KEY} = 1": "8 parts",
    f"[{LONG_KEY}]": "8 parts",
    f"[[{LONG_KEY}]]": "8 parts",
    f"x = {{ {LONG_KEY} = 1 }}": "8 parts",
    '"=" . ' * 6000 + "a = 1": "8 parts",
    "'#'." * 9000 + "a = 1": "8 parts",
    f'x = {{ y = """a\\""""", {LONG_KEY} = 1 }}': "8 parts",
    f"x = {{ y = '''\\'''', {LONG_KEY} = 1 }}": "8 parts",
    f'# """\n{LONG_KEY} = 1': "line 2: A dotted",
    "x = " + "[" * 60_000: "nested too deeply",
    "x = " + "{a=" * 20_000: "nested too deeply",
    "x = " + '["]",\n' * 9000: "nested too deeply",
    "x = " + "9" * 60_000: "100 characters",
    "x = 0x" + "f" * 60_000: "100 characters",
    "x = " + '\\"""' * 15_000 + "\\": "not valid TOML",
    "x = " + '"\\' * 30_000: "not valid TOML",
    "#" * 70_000: "limit of 64 KB",
    "[a.a.a.a.a.a.a.a]\n" + "".join(f"{n}.a.a.a.a.a.a.a=[]\n" for n in range(2900)): "read",
}
UNDER_CAPS = """
import json, resource, sys
from arena.errors import InvalidInput
from arena.text_files import read_toml

resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_AS, (150 * 2**20, 150 * 2**20))
for text in json.load(sys.stdin):
    try:
        read_toml(text.encode(), "bot.toml")
        print("read")
    except InvalidInput as error:
        print(error)
"""


def test_a_small_toml_file_cannot_cost_much():
    command, files = [sys.executable, "-c", UNDER_CAPS], json.dumps(list(COSTLY))
    answers = subprocess.check_output(command, input=files, text=True).splitlines()
    for answer, words in zip(answers, COSTLY.values(), strict=True):
        assert words in answer


@settings(derandomize=True, database=None, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from([*"\"'\\#\n ", "a." * 9, "[" * 9, "9" * 101]), max_size=8))
def test_the_limits_apply_outside_strings_and_comments_only(pieces):
    body = "".join(pieces)
    for quote in ('"', "'", '"""', "'''"):
        text = f"x = [{quote}{body}{quote}, {'0.5, ' * 20}] # {'[.' * 20}\n"
        try:
            table = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            continue
        assert read_toml(text.encode(), "file") == table
        with pytest.raises(InvalidInput, match="8 parts"):
            read_toml(f"{text}{'a.' * 8}a = 1".encode(), "file")
