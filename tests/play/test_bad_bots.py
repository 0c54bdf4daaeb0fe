import json
import os
import resource
import tracemalloc
from contextlib import closing
from dataclasses import replace

import pytest

from arena.errors import HostFailure
from arena.play.block import play_block
from arena.play.seat import HEAD_BYTES, TAIL_BYTES, BotFault, BotSeat
from arena_protocol.games import load_game
from arena_protocol.match import Match, Opening
from arena_protocol.record import START_UP
from arena_protocol.replay import frames
from tests import needs
from tests.table import block, bot, judge, log_of, misbehaving, play

TIGHT = {"move_ms": 50, "bank_ms": 150}


def judged(sandbox, suspect, **settings):
    """The suspect's seat and the record, once it is clear that the others were not harmed."""
    record = play(sandbox, [misbehaving(), suspect, misbehaving()], **{"rounds": 1} | settings)
    first, seat, last = record["seats"]
    assert first["fault"] is None and last["fault"] is None
    assert frames(record)[-1].view["to_act"] is None
    if seat["fault"]:
        assert seat["rank"] == 3 and {first["rank"], last["rank"]} == {1, 2}
    return seat, record


def own_moves(record, seat=1):
    return [
        (round_index, index, move)
        for round_index, played in enumerate(record["rounds"])
        for index, move in enumerate(played["moves"])
        if move["seat"] == seat
    ]


# No kind of sandbox has a part in these.
WRONG_ANSWERS = [
    (bot("raw.py", "print"), "protocol", "'Hello, arena\\n'. Print to stderr"),
    (bot("raw.py", "announce_4_gb"), "protocol", "the limit is 65,536"),
    (bot("raw.py", "announce_a_huge_map"), "protocol", "the limit is 65,536"),
    (bot("raw.py", "nest"), "protocol", "deeper than the limit of 64"),
    (bot("raw.py", "wrong_id"), "protocol", "id 2; expected id 1"),
    (bot("raw.py", "true_for_id"), "protocol", "id True; expected id 1"),
    (bot("raw.py", "answer_twice"), "protocol", "id 1; expected id 2"),
    (misbehaving(answer={"kind": "take", "slot": 40}), "illegal", "'slot': 40} is not legal"),
    (misbehaving(answer="draw"), "illegal", "'draw' is not legal. Legal: [{'kind': 'draw'}"),
    (misbehaving(answer=None), "illegal", "None is not legal"),
]
FAULTS = [
    (bot("raw.py", "stream"), "protocol", "the limit is 65,536"),
    (bot("raises_at_import.py"), "crash", "RuntimeError: broken from the start"),
    (bot("forgets_to_run.py"), "crash", "does it call run(act)?"),
    (misbehaving("raise_beside_a_thread"), "crash", "ValueError: no more ideas"),
    (misbehaving("exit"), "crash", "exited with status 3"),
    (misbehaving("segfault"), "crash", "SIGSEGV"),
    (misbehaving("kill_itself"), "crash", "SIGKILL"),
    (misbehaving("close_everything"), "crash", "closed its stdout"),
    (misbehaving("hoard_memory"), "memory", "the limit is 128 MB"),
    (misbehaving("hoard_threads"), "memory", "threads; the limit is 64"),
]
LINUX_FAULTS = [
    (bot("headless.py"), "crash", "ended its main thread"),
    (misbehaving("end_main_thread"), "crash", "ended its main thread"),
    (misbehaving("ask_for_a_terabyte"), "memory", "the limit is 128 MB"),
    (misbehaving("spike_memory"), "memory", "the limit is 128 MB"),
]
TIMEOUTS = [
    (misbehaving("spin"), "gave no answer in"),
    (misbehaving("sleep"), "mostly asleep"),
    (misbehaving("stop_itself"), "gave no answer in"),
    (misbehaving("nap_and_chatter"), "gave no answer in"),
    (misbehaving("nap_and_flood"), "gave no answer in"),
    (misbehaving("flood_for_ever"), "gave no answer in"),
    (bot("raw.py", "half_an_answer"), "only part of a message"),
    (bot("raw.py", "stop_reading"), "gave no answer in"),
]


def name(case):
    if hasattr(case, "program"):
        return "-".join(map(str, [*case.program.command[1:], *case.player["params"].values()]))
    return ""


@pytest.mark.parametrize(
    ("where", "cases"),
    [("sandbox", WRONG_ANSWERS + FAULTS + LINUX_FAULTS), ("unconfined", FAULTS)],
    ids=["", "unsafe"],
)
def test_a_fault_names_its_cause(request, where, cases):
    seats = judge(request.getfixturevalue(where), [case[0] for case in cases], memory_mb=128)
    for (suspect, kind, cause), seat in zip(cases, seats, strict=True):
        assert seat["fault"]["kind"] == kind and cause in seat["fault"]["message"], name(suspect)


async def first_fault(sandbox, suspect, **limits):
    """It sits alone, so that its clock can be tighter than an honest bot could always keep."""
    config = block([suspect], **limits).config
    match = Match.deal(
        load_game("startups"), config.options, config.limits, [suspect.player] * 3, b""
    )
    number = match.state.to_act
    with (
        closing(BotSeat(sandbox, suspect.program, config.limits)) as seat,
        pytest.raises(BotFault) as fault,
    ):
        await seat.start(match.start_message(number))
        for _ in range(2):
            await seat.ask(match.act_message(number), match.move_index, 0)
    return fault.value


@pytest.mark.parametrize(("suspect", "cause"), TIMEOUTS, ids=name)
async def test_a_silent_bot_times_out(sandbox, suspect, cause):
    fault = await first_fault(sandbox, suspect, move_ms=30)
    assert fault.kind == "timeout" and cause in fault.message


@pytest.mark.parametrize("misdeed", ["spin", "sleep"])
async def test_a_silent_bot_times_out_without_the_sandbox(unconfined, misdeed):
    fault = await first_fault(unconfined, misbehaving(misdeed), move_ms=30)
    assert fault.kind == "timeout" and "gave no answer in" in fault.message


def test_a_bot_that_never_reads_times_out_even_while_the_arena_is_sending(sandbox):
    seat, _ = judged(sandbox, bot("never_reads.py", padding="x" * 200_000), start_ms=250)
    assert (seat["fault"]["kind"], seat["fault"]["move"]) == ("timeout", START_UP)
    assert "not reading its input" in seat["fault"]["message"]


def test_a_late_answer_is_not_played(sandbox):
    seat, record = judged(sandbox, misbehaving("spin_briefly", at=3), move_ms=69, bank_ms=0)
    moves = own_moves(record)
    assert seat["fault"]["kind"] == "timeout"
    assert seat["fault"]["move"] == moves[2][1]
    assert [bool(move.get("stand_in")) for *_, move in moves] == [False] * 2 + [True] * len(
        moves[2:]
    )


def test_the_bank_pays_for_long_moves_until_it_is_empty(sandbox):
    seat, record = judged(sandbox, misbehaving(think_ms=60), move_ms=10, bank_ms=195)
    made = [move["ms"] for *_, move in own_moves(record) if not move.get("stand_in")]
    assert seat["fault"]["kind"] == "timeout"
    assert len(made) == 3 and min(made) >= 55


def test_a_crash_at_move_30_shows_the_bots_own_traceback(sandbox):
    seat, record = judged(sandbox, misbehaving("raise", at=30), rounds=4)
    fault = seat["fault"]
    assert (fault["kind"], fault["round"], fault["move"]) == ("crash", *own_moves(record)[29][:2])
    assert 'File "misbehave.py"' in fault["message"] and "spawner" not in fault["message"]
    assert fault["message"].endswith("ValueError: no more ideas")


@pytest.mark.parametrize(("kept", "again"), [(True, True), (True, False), (False, True)])
@pytest.mark.parametrize("how", [{"answer": "draw"}, None])
def test_a_stopped_match_erases_no_fault_of_either_try(sandbox, tmp_path, how, kept, again):
    def outcome(record):
        moves = [(x["action"], x.get("stand_in")) for x in record["rounds"][0]["moves"]]
        return moves, [(seat["rank"], seat["fault"]) for seat in record["seats"]]

    (tmp_path / "bot.py").write_text("raise SystemExit(1)")
    suspect = misbehaving(**how) if how else bot("bot.py", folder=tmp_path)
    first = block([misbehaving(), suspect, misbehaving()], rounds=1)
    moves, seats = outcome(play_block(sandbox, first)[0].record)
    assert seats[1][1]["kind"] == ("illegal" if how else "crash")
    opening = Opening([action for action, _ in moves[:-1]], [(1, seats[1][1])] * kept)
    table = misbehaving(), suspect if again else misbehaving(), misbehaving()
    spec = replace(first.specs[0], seats=table, opening=opening)
    assert outcome(play_block(sandbox, replace(first, specs=(spec,)))[0].record) == (moves, seats)


def test_false_is_not_slot_zero(sandbox, tmp_path):
    (tmp_path / "bot.py").write_text(
        "from arena_protocol import run\n"
        "TAKE = {'kind': 'take', 'slot': 0}\n"
        "run(lambda turn: TAKE | {'slot': False} if TAKE in turn.legal else turn.legal[-1])"
    )
    seat, _ = judged(sandbox, bot("bot.py", folder=tmp_path))
    assert "'slot': False} is not legal" in seat["fault"]["message"]


def test_a_flood_of_stderr_keeps_its_head_and_tail_in_bounded_memory(sandbox):
    tracemalloc.start()
    try:
        seat, record = judged(sandbox, misbehaving("flood_stderr", at=2))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    at_import, flood = seat["stderr"]
    assert seat["fault"] is None and peak < 5_000_000
    assert at_import == {"round": 0, "move": START_UP, "text": "printed at import\n"}
    assert flood["move"] == own_moves(record)[1][1]
    assert flood["text"].startswith("first line\n") and flood["text"].endswith("\nlast line\n")
    left_out = 10_000_000 + len("printed at import\nfirst line\n\nlast line\n")
    assert f"[{left_out - HEAD_BYTES - TAIL_BYTES:,} bytes left out]" in flood["text"]


def test_print_goes_to_the_log_at_its_move(sandbox):
    seat, record = judged(sandbox, misbehaving("print", at=4))
    assert seat["fault"] is None
    expected = {"round": 0, "move": own_moves(record)[3][1], "text": "thinking aloud\n"}
    assert seat["stderr"][1:] == [expected]


def test_an_answer_may_come_a_byte_at_a_time(sandbox):
    seat, record = judged(sandbox, bot("raw.py", "dribble"))
    assert seat["fault"] is None
    assert own_moves(record)[0][2]["note"] == "one byte at a time"


def test_a_slow_import_is_not_charged_to_a_move(sandbox):
    assert judged(sandbox, bot("slow_import.py"), **TIGHT)[0]["fault"] is None


def test_a_bot_that_lingers_is_killed_after_its_exit_handlers(sandbox, monkeypatch):
    monkeypatch.setattr("arena.play.seat.GRACE_MS", 100)
    seat, _ = judged(sandbox, misbehaving("linger"))
    assert seat["fault"] is None and log_of(seat).endswith("exit handler ran\n")


def test_the_caps_hold_while_a_bot_exits(sandbox):
    seats = [misbehaving("hoard_at_exit"), misbehaving(), misbehaving()]
    (played,) = play_block(sandbox, block(seats, rounds=1, memory_mb=64))
    assert not any(seat.fault for seat in played.seats)
    assert 64 << 10 < played.seats[0].peak_kb < 1 << 20  # The kernel would stop it at 1,152 MB.


@pytest.mark.parametrize("shift", [0, 3])
def test_seats_that_fault_tie_below_the_rest_wherever_they_sit(sandbox, shift):
    seats = [bot("raises_at_import.py"), misbehaving("exit"), misbehaving("raise", at=9)]
    seats.append(misbehaving())
    record = play(sandbox, seats[shift:] + seats[:shift], rounds=1)
    assert [seat["rank"] for seat in record["seats"]] == ([2, 2, 2, 1] * 2)[shift : shift + 4]


FILLERS = [misbehaving(name) for name in ("fill_scratch", "fill_scratch_unseen", "litter_scratch")]


def test_a_polled_scratch_folder_is_capped(polled):
    for seat in judge(polled, FILLERS):
        assert seat["fault"]["kind"] == "memory" and "scratch folder" in seat["fault"]["message"]


def test_a_host_that_cannot_read_a_scratch_folder_blames_no_bot(polled):
    process = polled.spawn(misbehaving().program, 128)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        process.block_until_confined()
        reading = process.usage.read()
        resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
        with pytest.raises(HostFailure, match=r"could not be measured.*Too many open files"):
            process.breach(reading)
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        assert process.breach(reading) is None
        folder = os.open(process.polled_scratch, os.O_RDONLY)
        for _ in range(20):  # Too deep for a path, which a bot can bring about.
            os.mkdir("d" * 250, dir_fd=folder)
            parent, folder = folder, os.open("d" * 250, os.O_RDONLY, dir_fd=folder)
            os.close(parent)
        os.close(folder)
        assert "hid part of it" in process.breach(reading)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        process.close()


def test_a_mounted_scratch_folder_fills_up(sandbox):
    if not sandbox.scratch_is_mounted:
        needs.missing("this machine allows no user namespaces")
    for seat in judge(sandbox, FILLERS):
        assert seat["fault"]["kind"] == "crash" and "No space left" in seat["fault"]["message"]


def test_a_match_that_is_stopped_twice_forgets_no_fault():
    config, table = (first := block([misbehaving()] * 3, rounds=1)).config, first.specs[0].seats

    def dealt(opening):
        players = [each.player for each in table]
        match = Match.deal(config.game, config.options, config.limits, players, bytes(32))
        match.follow(Opening(*json.loads(json.dumps(opening))))  # As it is stored.
        return match

    match = dealt(Opening())
    while match.state.to_act == 0:
        match.play(0, match.state.legal()[0], 0)
    match.fault(1, "timeout", "late")
    match.play_stand_in(1)
    again = dealt(match.opening())
    assert again.repeat_faults() == [] and again.opening() == match.opening()
    third = dealt(again.opening())
    while third.state.to_act == 0:
        third.play(0, third.state.legal()[-1], 0)
    assert third.repeat_faults() == [1] and third.seats == match.seats
    assert third.opening() == match.opening()
