"""Nothing that an SDK bot does to its streams reaches the protocol, or hides its traceback."""

import pytest

from arena.play import seat
from tests.bots.uploads import bot
from tests.table import log_of

TOP = "import ctypes, io, os, sys, threading\n"
MEDDLING = {
    "rewraps": "sys.stdout = io.TextIOWrapper(sys.stdout.detach(), encoding='utf-8')",
    "rewraps all": "sys.stdin, sys.stdout, sys.stderr = "
    "(io.TextIOWrapper(s.buffer) for s in (sys.stdin, sys.stdout, sys.stderr))",
    "reopens": "sys.stdout = os.fdopen(sys.stdout.fileno(), 'w', 1)",
    "closes": "sys.stdin.close(); sys.stdout.close(); sys.stderr.close()",
    "closes descriptors": "os.close(0); os.close(1); os.close(2)",
    "removes": "sys.stdout = sys.stderr = None",
    "captures": "sys.stdout = sys.stderr = io.StringIO()",
    "silences": "[os.dup2(os.open(os.devnull, os.O_WRONLY), n) for n in (1, 2)]",
    "hides tracebacks": "sys.excepthook = lambda *_: None; sys.tracebacklimit = 0",
    "reads": "assert sys.stdin.read() == '' and os.read(0, 9) == b''",
}
CRASHES_LATE = "run(lambda t: t.legal[99 * (len(t.history) > 20)])"
EARLY = (
    "os.write(1, b'one\\n'); sys.stdout.buffer.write(b'two\\n'); print('three \\udc80')\n"
    "ctypes.CDLL(None).printf(b'four')\nimport msgpack\n"
)
SOURCES = {name: bot(TOP + line, CRASHES_LATE) for name, line in MEDDLING.items()} | {
    "native": bot(f"{TOP}{MEDDLING['silences']}\nctypes.string_at(0)"),
    "early": TOP + EARLY + bot(),
    "lingers": bot(
        f"{TOP}import atexit\natexit.register(print, 'bye')\n"
        "threading.Thread(target=threading.Event().wait).start()"
    ),
    "thread": bot(TOP, "threading.Thread(target=run, args=[act]).start()"),
}


@pytest.fixture(scope="module")
def seats(try_out):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(seat, "GRACE_MS", 60_000)
        tried = try_out({name: {"bot.py": source} for name, source in SOURCES.items()})
    return {name: each.seat for name, each in tried.items()}


@pytest.mark.parametrize("name", MEDDLING)
def test_it_plays_and_gets_its_traceback(seats, name):
    fault = seats[name]["fault"]
    assert fault["kind"] == "crash" and fault["move"] > 5
    assert 'File "bot.py"' in fault["message"] and "IndexError" in fault["message"]


def test_a_native_crash_is_shown_though_stderr_is_silenced(seats):
    message = seats["native"]["fault"]["message"]
    assert "SIGSEGV" in message and '"bot.py", line 4' in message


def test_what_is_written_before_the_sdk_is_imported_is_in_the_log(seats):
    assert seats["early"]["fault"] is None
    assert log_of(seats["early"]).split() == ["one", "two", "three", "\\udc80", "four"]


def test_a_lingering_thread_does_not_hold_up_the_end(seats):
    assert log_of(seats["lingers"]) == "bye\n"


def test_a_thread_may_be_the_one_that_plays(seats):
    assert seats["thread"]["fault"] is None
