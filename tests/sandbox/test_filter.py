"""The compiled filter, run by a small BPF interpreter for both kinds of machine."""

import errno
import struct

import pytest

from arena.sandbox.seccomp import compile_filter
from arena.sandbox.spawner.linux import PID_MARK, without_attendant
from arena.sandbox.syscalls import (
    ALLOWED,
    FOR_BUILDS,
    GUARDED,
    HELD,
    MACHINES,
    REFUSED,
    UNSUPPORTED,
)
from tests import needs

ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
ALLOW, KILL, ENOSYS, EPERM = 0x7FFF0000, 0x80000000, 0x50000 | errno.ENOSYS, 0x50000 | errno.EPERM
IGNORED = 0x50000


def verdict(program, architecture, number, *arguments):
    data = struct.pack("<IIQ6Q", number, architecture, 0, *(*arguments, *[0] * 6)[:6])
    at = value = 0
    while True:
        code, if_true, if_false, operand = struct.unpack_from("<HBBI", program, 8 * at)
        at += 1
        match code:
            case 0x20:
                (value,) = struct.unpack_from("<I", data, operand)
            case 0x54:
                value &= operand
            case 0x05:
                at += operand
            case 0x15:
                at += if_true if value == operand else if_false
            case 0x35:
                at += if_true if value >= operand else if_false
            case _:
                assert code == 0x06
                return operand


@pytest.mark.parametrize("machine", MACHINES)
def test_the_numbers_are_those_of_libseccomp(machine):
    try:
        import pyseccomp
    except (ImportError, RuntimeError):
        needs.missing("libseccomp is not installed")
    architecture = getattr(pyseccomp.Arch, machine.upper())
    for name, numbers in (ALLOWED | FOR_BUILDS | GUARDED | HELD | REFUSED | UNSUPPORTED).items():
        theirs = pyseccomp.resolve_syscall(architecture, name)
        assert numbers[MACHINES.index(machine)] == (theirs if theirs >= 0 else None), name


@pytest.mark.parametrize("machine", MACHINES)
def test_a_build_differs_from_a_bot_only_in_starting_its_tools(machine):
    column, bots, builds = (
        MACHINES.index(machine),
        *(compile_filter(machine, for_build=x) for x in (False, True)),
    )
    architecture, clone = ARCHITECTURES[machine], GUARDED["clone"][column]
    differing = {
        number
        for number in range(1000)
        if verdict(bots, architecture, number) != verdict(builds, architecture, number)
    }
    expected = {each[column] for each in FOR_BUILDS.values()} - {None}
    assert differing == expected | {clone, GUARDED["execve"][column]}
    assert verdict(builds, architecture, clone, 0x11 | 0x10000000) == EPERM  # A user namespace.


@pytest.mark.parametrize("machine", MACHINES)
def test_only_listed_calls_pass(machine):
    program, column = compile_filter(machine), MACHINES.index(machine)
    expected = {numbers[column]: ALLOW for numbers in ALLOWED.values()}
    expected |= {numbers[column]: EPERM for numbers in REFUSED.values()}
    expected |= {numbers[column]: 0x50000 | errno.EOPNOTSUPP for numbers in UNSUPPORTED.values()}
    guarded = {numbers[column] for numbers in (GUARDED | HELD).values()}
    x32_read = 0x40000000
    for number in {*range(1000), x32_read, 2**32 - 1} - guarded:
        assert verdict(program, ARCHITECTURES[machine], number) == expected.get(number, ENOSYS)
    assert verdict(program, 0x40000003, 3) == KILL


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize(
    ("name", "allowed", "refused"),
    [
        ("clone", [0x3D0F00], [0x11]),
        ("clone", [0x3D0F00], [0x3D0F00 | 0x10000000]),
        ("kill", [PID_MARK, 14], [1, 14]),
        ("kill", [PID_MARK, 14], [0, 14]),
        ("tgkill", [PID_MARK, 7, 6], [PID_MARK, 7, 18]),
        ("prlimit64", [0], [1]),
        ("getpriority", [0, 0], [0, 1]),
        ("getpgid", [PID_MARK], [1]),
        ("socketpair", [1, 0x80001], [1, 2]),
        ("fcntl", [3, 1030], [3, 8]),
        ("mmap", [0, 4096, 3, 0x22], [0, 4096, 3, 0x21]),
        ("openat", [0, 0, 0x241], [0, 0, 0x200]),
        ("openat", [0, 0, 0x80000], [0, 0, 0x203]),
    ],
)
def test_a_guarded_call_depends_on_its_arguments(machine, name, allowed, refused):
    call = compile_filter(machine), ARCHITECTURES[machine], GUARDED[name][MACHINES.index(machine)]
    assert (verdict(*call, *allowed), verdict(*call, *refused)) == (ALLOW, EPERM)


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("kill", [PID_MARK, 9], KILL),
        ("tkill", [PID_MARK, 9], KILL),
        ("tgkill", [PID_MARK, 7, 9], KILL),
        *(("kill", [PID_MARK, number], KILL) for number in (1, 2, 15, 15 | 1 << 32)),
        ("kill", [1, 9], EPERM),
        ("rt_sigaction", [15, 1], IGNORED),
        ("rt_sigaction", [2, 1 << 32], IGNORED),
        ("rt_sigaction", [1, 0, 1], ALLOW),
        ("rt_sigaction", [14, 1], ALLOW),
        ("prlimit64", [0, 4, 0, 1], ALLOW),
        ("prlimit64", [0, 4, 1], IGNORED),
        ("prlimit64", [0, 4, 1 << 32], IGNORED),
        ("prlimit64", [0, 3, 1], ALLOW),
        ("setsockopt", [3, 1, 7], IGNORED),
        ("setsockopt", [3, 1, 32], 0x50000 | errno.ENOPROTOOPT),
        ("setsockopt", [3, 6, 7], 0x50000 | errno.ENOPROTOOPT),
        ("sendmsg", [127], ENOSYS),
    ],
)
def test_some_calls_have_an_answer_of_their_own(machine, name, arguments, expected):
    call = compile_filter(machine), ARCHITECTURES[machine], GUARDED[name][MACHINES.index(machine)]
    assert verdict(*call, *arguments) == expected


@pytest.mark.parametrize("machine", MACHINES)
def test_the_kernel_never_sets_a_mode_or_a_time_for_a_bot(machine):
    def verdicts(program, *arguments):
        numbers = {name: both[MACHINES.index(machine)] for name, both in HELD.items()}
        return {
            name: verdict(program, ARCHITECTURES[machine], number, *arguments)
            for name, number in numbers.items()
            if number is not None
        }

    program = compile_filter(machine)
    for times in (0, 1):
        assert {held >> 16 for held in verdicts(program, 0, 0, times).values()} == {0x7FC0}
        for landlock_judges, truncate in ((True, ALLOW), (False, EPERM)):
            found = verdicts(without_attendant(program, landlock_judges), 0, 0, times)
            assert found.pop("truncate") == truncate
            assert found.pop("utimensat") == (IGNORED if times else EPERM)
            assert set(found.values()) == {IGNORED}
