"""Compiles the system call policy to a classic BPF program."""

import errno
import struct
from dataclasses import dataclass

from arena.sandbox.spawner.linux import COOKIE_MARKS, PID_MARK
from arena.sandbox.syscalls import ALLOWED, GUARDED, MACHINES, REFUSED

_AUDIT_ARCH = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_LOAD, _AND, _JUMP, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x05, 0x15, 0x35, 0x06
_ALLOW, _KILL, _ERRNO = 0x7FFF0000, 0x80000000, 0x00050000

_Code = tuple[tuple[int, int, int, int], ...]
_ALLOW_IT: _Code = ((_RETURN, 0, 0, _ALLOW),)
_REFUSE_IT: _Code = ((_RETURN, 0, 0, _ERRNO | errno.EPERM),)
_NO_SUCH_CALL: _Code = ((_RETURN, 0, 0, _ERRNO | errno.ENOSYS),)


@dataclass(frozen=True)
class _Rule:
    """The low half of an argument, masked, must be one of `values`; or none, if `forbid`."""

    argument: int
    values: tuple[int, ...]
    mask: int | None = None
    forbid: bool = False
    high_half: bool = False
    answer: int = errno.EPERM


_SIGCONT = 18  # Sent to itself, it would cancel a pause.
_CLONE_THREAD, _CLONE_FILES, _CLONE_NEW_ANYTHING = 0x10000, 0x400, 0x7E020000
_THREAD = _CLONE_THREAD | _CLONE_FILES
_MAP_SHARED_ANONYMOUS = 0x21
_O_TRUNC = 0x200


def _open_rules(flags: int) -> list[_Rule]:
    # Before its ABI 3, Landlock lets an open that asks for no write access truncate a file.
    return [_Rule(flags, (_O_TRUNC, _O_TRUNC | 3, 3), mask=_O_TRUNC | 3, forbid=True)]


_RULES: dict[str, list[_Rule]] = {
    "clone": [_Rule(0, (_THREAD,), mask=_THREAD | _CLONE_NEW_ANYTHING)],
    "kill": [_Rule(0, (PID_MARK,)), _Rule(1, (_SIGCONT,), forbid=True)],
    "tkill": [_Rule(0, (PID_MARK,)), _Rule(1, (_SIGCONT,), forbid=True)],
    "tgkill": [_Rule(0, (PID_MARK,)), _Rule(2, (_SIGCONT,), forbid=True)],
    "prlimit64": [_Rule(0, (0, PID_MARK))],
    # Unix streams only: a datagram socket could send to any address.
    "socketpair": [_Rule(0, (1,)), _Rule(1, (1,), mask=0xF)],
    # DUPFD, GETFD, SETFD, GETFL, SETFL, GETLK, SETLK, SETLKW, DUPFD_CLOEXEC.
    "fcntl": [_Rule(1, (0, 1, 2, 3, 4, 5, 6, 7, 1030))],
    # FIONREAD, FIONBIO, FIONCLEX, FIOCLEX. The rest hear "not a terminal", which is true.
    "ioctl": [_Rule(1, (0x541B, 0x5421, 0x5450, 0x5451), answer=errno.ENOTTY)],
    # SET_NAME, GET_NAME.
    "prctl": [_Rule(0, (15, 16), answer=errno.EINVAL)],
    # Shared anonymous pages can be held without counting as resident.
    "mmap": [_Rule(3, (_MAP_SHARED_ANONYMOUS,), mask=_MAP_SHARED_ANONYMOUS, forbid=True)],
    "open": _open_rules(1),
    "openat": _open_rules(2),
    # Only the child's own exec knows the cookie, which it passes in two unused arguments. A bot
    # that could exec from a second thread would shed its parent-death signal.
    "execve": [
        _Rule(3 + index // 2, (mark,), high_half=index % 2 == 1)
        for index, mark in enumerate(COOKIE_MARKS)
    ],
}


def compile_filter(machine: str) -> bytes:
    """The filter, with marks that each child replaces with its own pid and cookie."""
    column = MACHINES.index(machine)
    verdicts = {numbers[column]: _ALLOW_IT for numbers in ALLOWED.values()}
    verdicts |= {numbers[column]: _REFUSE_IT for numbers in REFUSED.values()}
    verdicts |= {numbers[column]: _guard(_RULES[name]) for name, numbers in GUARDED.items()}
    spans: list[tuple[int, _Code]] = []
    for number in range(max(number or 0 for number in verdicts) + 2):
        verdict = verdicts.get(number, _NO_SUCH_CALL)
        if not spans or spans[-1][1] != verdict:
            spans.append((number, verdict))
    program: _Code = (
        (_LOAD, 0, 0, 4),
        (_IF_EQUAL, 1, 0, _AUDIT_ARCH[machine]),
        (_RETURN, 0, 0, _KILL),
        (_LOAD, 0, 0, 0),
        *_search(spans),
    )
    return b"".join(struct.pack("<HBBI", *instruction) for instruction in program)


def _guard(rules: list[_Rule]) -> _Code:
    code: list[tuple[int, int, int, int]] = []
    for rule in rules:
        code.append((_LOAD, 0, 0, 16 + 8 * rule.argument + 4 * rule.high_half))
        if rule.mask is not None:
            code.append((_AND, 0, 0, rule.mask))
        for index, value in enumerate(rule.values):
            left = len(rule.values) - 1 - index
            if rule.forbid:  # A match lands on the refusal; the last mismatch skips it.
                code.append((_IF_EQUAL, left, 0 if left else 1, value))
            else:
                code.append((_IF_EQUAL, left + 1, 0, value))
        code.append((_RETURN, 0, 0, _ERRNO | rule.answer))
    return (*code, *_ALLOW_IT)


def _search(spans: list[tuple[int, _Code]]) -> _Code:
    """A binary search over runs of call numbers that share a verdict."""
    if len(spans) == 1:
        return spans[0][1]
    middle = len(spans) // 2
    below, above = _search(spans[:middle]), _search(spans[middle:])
    if len(below) <= 255:  # The reach of a conditional jump.
        return ((_IF_AT_LEAST, len(below), 0, spans[middle][0]), *below, *above)
    return ((_IF_AT_LEAST, 0, 1, spans[middle][0]), (_JUMP, 0, 0, len(below)), *below, *above)
