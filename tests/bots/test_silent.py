"""A try-out stops a program that only waits for input, in any runtime, and never a slow bot."""

import pytest

from arena import Arena
from arena.errors import BotRejected
from arena.model.misses import NEVER_READY
from tests import needs
from tests.bots.compiled import need
from tests.bots.uploads import make_folder

HOUR_MS = 3_600_000

# Each reads its input all the time. Beside that, LATER may sleep and then answer.
NODE = """
require("readline").createInterface({input: process.stdin}).on("line", () => {});
LATER
"""
JAVA = """
public class Main {
    public static void main(String[] args) throws Exception {
        var lines = new java.util.Scanner(System.in);
        new Thread(() -> { while (lines.hasNextLine()) lines.nextLine(); }).start();
        LATER
    }
}
"""
GO = """
package main
import ("io"; "os"; "time")
var _ = time.Sleep
func main() {
    go func() { LATER }()
    io.Copy(io.Discard, os.Stdin)
}
"""
READY = "81a474797065a57265616479"
PROGRAMS = {
    "js": (
        "bot.js",
        NODE,
        f'setTimeout(() => process.stdout.write(Buffer.from("{READY}", "hex")), 500);',
    ),
    "java": (
        "Main.java",
        JAVA,
        f'Thread.sleep(500); System.out.write(new java.math.BigInteger("{READY}", 16)'
        ".toByteArray(), 1, 12); System.out.flush();",
    ),
    "go": (
        "main.go",
        GO,
        r'time.Sleep(time.Second / 2); os.Stdout.WriteString("\x81\xa4type\xa5ready")',
    ),
}
LANGUAGES = ["js", *(pytest.param(lang, marks=pytest.mark.long) for lang in ("java", "go"))]


def refusal(arena, tmp_path, lang, answers):
    name, source, later = PROGRAMS[lang]
    files = {name: source.replace("LATER", later * answers)}
    if lang == "js":
        needs.program("node")
        files["bot.toml"] = 'run = ["node", "bot.js"]'
    else:
        need(lang)
    # Go's runtime wakes once a minute, so under a longer limit it looks like a sleeping bot.
    start_ms = 60_000 if lang == "go" else HOUR_MS
    arena.write("arena.toml", f"[limits]\nbank_ms = 0\nstart_ms = {start_ms}")
    with Arena(arena.home) as api:
        with pytest.raises(BotRejected) as refused:
            api.submit(make_folder(tmp_path / "engine", files), rounds=1)
        return str(refused.value), api.replay()["seats"][0]["fault"]


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_text_engine_is_stopped_before_its_start_limit(arena, tmp_path, lang):
    told, fault = refusal(arena, tmp_path, lang, answers=False)
    assert "Nothing in it speaks" in told
    assert fault["message"] == NEVER_READY


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_bot_that_sleeps_while_it_reads_gets_to_its_first_move(arena, tmp_path, lang):
    _, fault = refusal(arena, tmp_path, lang, answers=True)
    assert fault["move"] >= 0


def test_a_bot_that_polls_its_input_and_a_timer_gets_to_its_first_move(try_out):
    source = f"""
import ctypes, os, select, struct
libc, poll = ctypes.CDLL(None), select.epoll()
timer = libc.timerfd_create(1, 0)
libc.timerfd_settime(timer, 0, struct.pack("4q", 0, 0, 0, 500_000_000), None)
os.read(0, 9999), poll.register(0), poll.register(timer), poll.poll()
os.write(1, bytes.fromhex("{READY}")), os.read(0, 9999)
"""
    assert try_out({"it": {"main.py": source}})["it"].seat["fault"]["move"] >= 0
