"""On a kernel with none of Linux's own calls, which a real seccomp filter makes of this one."""

import errno

import pytest

from arena import Arena, HostError
from arena.errors import ArenaError
from arena.sandbox import seatbelt
from arena.sandbox.launcher import Sandbox
from arena.sandbox.selftest import require_confinement
from arena.sandbox.spec import SandboxSpec
from tests import needs
from tests.store.children import in_child
from tests.table import log_of, misbehaving, play

LINUX_CALLS = 444, 445, 446, "seccomp", "prctl", "unshare", "mount", "sched_setaffinity", "capset"


@pytest.fixture
def crippled(arena):
    """Calls a function with an Arena, in a process of its own on such a kernel."""
    try:
        import pyseccomp
    except (ImportError, RuntimeError):
        needs.missing("libseccomp is not installed")

    def cripple_and(work):
        rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
        for call in LINUX_CALLS:
            rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), call)
        rules.load()
        work(Arena(arena.home))

    return lambda work: in_child(cripple_and, work)


def test_the_arena_refuses_and_says_what_to_do(crippled, arena):
    def work(api):
        bots, short = ("miser", "random", "collector"), {"rounds": 1, "repeats": 1, "workers": 1}
        with pytest.raises(HostError, match="--unsafe-no-sandbox"):
            api.tournament(*bots, **short)
        with pytest.raises(HostError, match="--unsafe-no-sandbox"):
            api.submit(arena.write("mine.py"))
        with pytest.raises(HostError, match=r"(?s)Landlock.*runs uploads only in the sandbox"):
            api.serve(port=0, workers=1)
        (problem,) = api.doctor().problems
        assert "Landlock: Function not implemented" in problem and "Linux 5.13" in problem
        assert not api.tournaments()
        said = []
        api.tournament(*bots, **short, unsafe_no_sandbox=True, progress=said.append)
        assert any("no sandbox" in each.message for each in said)
        record = api.replay()
        assert record["sandbox"] == "none" and not any(seat["fault"] for seat in record["seats"])

    crippled(work)


def test_the_doctor_tells_a_sound_sandbox_from_none(bare, monkeypatch):
    report = bare.run("doctor").stdout
    assert report.count("  holds  a bot cannot ") == 17 and report.endswith("Everything holds.\n")
    monkeypatch.setenv("PATH", str(bare.folder))  # The other runtimes have just been tried.
    unsafe = Arena(bare.home).doctor(unsafe_no_sandbox=True)
    assert not unsafe.holds["read"] and "Drop --unsafe-no-sandbox" in unsafe.problems[0]
    assert not unsafe and not bare.home.exists()


def test_python_bots_also_run_through_exec_as_they_do_under_sandbox_exec(monkeypatch):
    """Only the wrapper itself needs macOS."""
    monkeypatch.setattr(seatbelt, "wrap", lambda argv, readable: argv)
    with Sandbox(SandboxSpec(kind="seatbelt")) as sandbox:
        seats = [misbehaving("print"), misbehaving("raise"), misbehaving()]
        talker, crasher, _ = play(sandbox, seats, rounds=1)["seats"]
        with pytest.raises(ArenaError, match="a bot could read a file"):
            require_confinement(sandbox)
    assert talker["fault"] is None and log_of(talker) == "printed at import\nthinking aloud\n"
    assert crasher["fault"]["message"].endswith("ValueError: no more ideas")
