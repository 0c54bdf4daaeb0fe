"""One set of protocol cases, which the library of every starter must pass."""

import fcntl
import json
import struct
import subprocess
import termios
import time

import msgpack
import pytest

from arena.lab.new import SUFFIXES, TEMPLATES, Starter, write_starter
from tests import needs
from tests.lab.languages import ECHOES, need_language
from tests.marks import long

# The strict build, in which a warning is an error, and then the command that runs it.
COMMANDS = {
    "js": ("true", "node bot.js"),
    "c": ("gcc -std=c11 -Wall -Wextra -pedantic -Werror *.c -o bot", "./bot"),
    "cpp": ("g++ -std=c++17 -Wall -Wextra -pedantic -Werror bot.cpp -o bot", "./bot"),
    "rust": ("rustc --edition 2021 -D warnings bot.rs", "./bot"),
    "go": ("go build -trimpath -buildvcs=false -o bot", "./bot"),
    "java": ("javac -J-XX:TieredStopAtLevel=1 -Xlint:all -Werror *.java", "java -cp . Bot"),
}

POWERS = [2**bits for bits in (5, 7, 8, 15, 16, 31, 32, 53, 63)]
EDGES = [edge for power in POWERS for edge in (power - 1, power, -power, 1 - power)]
VIEWS = {
    "nil and booleans": [None, True, False, 0, 1],
    "integers of every width": [*EDGES, -33, -129, -32_769, -(2**31) - 1, 2**53 + 1, 2**64 - 1],
    "floats": [0.1, -2.5, 1e300, -5e-324],
    "text of every length": ["x" * size for size in (0, 31, 32, 255, 256, 65_535, 65_536)],
    "UTF-8": {"é 漢 🙂": "é漢🙂" * 9000},
    "bytes that Windows changes in text mode": ["\r\n\n\x1a\0.", 10, 13, 26],
    "lists of every length": [[1] * size for size in (0, 15, 16, 65_535, 65_536)],
    "maps of every size": [{f"k{x}": x for x in range(size)} for size in (0, 15, 16, 65_536)],
    "depth": json.loads('[{"a": ' * 30 + "null" + "}]" * 30),
}
NOTES = "", "plain", "-" + "é" * 300, "-" + "🙂" * 300, "x" * 70_000
PARAMS, LEGAL = {"k": 0.5, "name": "é"}, [{"kind": "take", "slot": 0}, {"kind": "pass"}]
END = {"type": "end", "events": [], "ranks": [1, 2]}


def start(seed=7):
    return {"later": [{"type": "act"}], "type": "start", "params": PARAMS, "seed": seed}


def act(number, view, note=""):
    events = [{"kind": "from a later version", "note": note}]
    rest = {"view": view, "events": events, "legal": LEGAL, "bank_ms": 5000, "later": None}
    return {"id": number, **rest, "type": "act"}


def packed(*messages):
    return b"".join(map(msgpack.packb, messages))


def spelt(value):
    """Unlike ==, it tells True from 1."""
    return json.dumps(value, sort_keys=True)


class Bot:
    def __init__(self, command, folder):
        self._command, self._folder = command.split(), folder

    def answers(self, data):
        """All of the input comes at once, so reads join messages."""
        done = subprocess.run(self._command, cwd=self._folder, input=data, capture_output=True)
        unpacker = msgpack.Unpacker()
        unpacker.feed(done.stdout)
        ready, *answers = unpacker
        assert (done.returncode, ready["type"]) == (0, "ready")
        assert done.stderr == b"early\n" + b"printed\n" * len(answers)
        return answers

    def open(self):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(self._command, cwd=self._folder, bufsize=0, **pipes)


def carries_every_value(bot):
    acts = [act(2**index, {"value": view}) for index, view in enumerate(VIEWS.values())]
    narrow = msgpack.packb(act(300, {"value": 0.25}), use_single_float=True)
    *answers, last = bot.answers(packed(start(), *acts) + narrow + packed(END))
    for name, sent, answer in zip(VIEWS, acts, answers, strict=True):
        is_same = spelt(answer["action"]["view"]) == spelt(sent["view"])
        assert is_same, name
        assert (answer["type"], answer["id"]) == ("action", sent["id"])
    assert last["action"]["view"] == {"value": 0.25}


def gives_the_turn_and_ignores_what_it_does_not_know(bot):
    unknown = {"type": "from a later version", "id": 9}, {"type": 5}, {}
    view = {"cards": [{"coins": 1}, {"coins": -300}]}
    (answer,) = bot.answers(packed(*unknown, start(), *unknown, act(1, view), *unknown, END))
    del answer["action"]["chance"]
    given = {"view": view, "legal": LEGAL[0], "params": PARAMS, "bank_ms": 5000}
    assert spelt(answer["action"]) == spelt({**given, "read": [-300, None]})


def cuts_long_notes_between_characters(bot):
    answers = bot.answers(packed(start(), *(act(1, {}, note) for note in NOTES), END))
    for note, answer in zip(NOTES, answers, strict=True):
        kept = answer["note"].rstrip("?\ufffd")  # Half of a UTF-16 pair.
        assert note.startswith(kept) and min(len(note), 49) <= len(kept) <= 800


def takes_its_chance_from_the_seed(bot):
    def chances(seed):  # With no `end`, as when the arena has gone.
        return [x["action"]["chance"] for x in bot.answers(packed(start(seed), *[act(1, {})] * 2))]

    first, again, *others = map(chances, (2**64 - 1, 2**64 - 1, 2**32 - 2, 5))
    assert first == again and len({*first, *others[0], *others[1]}) == 6


def answers_each_message_that_comes_a_byte_at_a_time(bot):
    view = {"value": ["é🙂" * 7, -(2**40), 0.1]}
    with bot.open() as process:
        unpacker, answers = msgpack.Unpacker(process.stdout), []
        for message in (start(), act(1, view), act(2, view)):
            for byte in packed(message):
                process.stdin.write(bytes([byte]))
                while unread(process.stdin) and process.poll() is None:
                    time.sleep(0.0005)
            answers.append(next(unpacker))  # Its input is still open.
        process.stdin.write(packed(act(3, view))[:-5])
        process.stdin.close()
        assert process.wait() != 0 and not process.stdout.read()
    assert [each["action"]["view"] for each in answers[1:]] == [view, view]


def unread(pipe):
    return struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, b"\0" * 4))[0]


CASES = (
    carries_every_value,
    gives_the_turn_and_ignores_what_it_does_not_know,
    cuts_long_notes_between_characters,
    takes_its_chance_from_the_seed,
    answers_each_message_that_comes_a_byte_at_a_time,
)


@pytest.mark.parametrize("lang", ["js", "c", *long(*sorted({*SUFFIXES} - {"python", "js", "c"}))])
def test_the_library_builds_without_warnings_and_passes_every_case(lang, tmp_path):
    """One test for all cases, so that it is compiled once, however tests are spread."""
    need_language(lang)
    folder, files = write_starter(tmp_path / lang, lang, "any")
    Starter(folder, "any", lang, files).to_edit.write_text(ECHOES[lang])
    build, command = COMMANDS[lang]
    done = subprocess.run(build, shell=True, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    for case in CASES:
        case(Bot(command, folder))


def test_the_go_starter_is_formatted():
    assert subprocess.check_output([needs.program("gofmt"), "-d", TEMPLATES / "go"]) == b""
