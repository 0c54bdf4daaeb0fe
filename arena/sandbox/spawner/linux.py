"""The Linux calls that Python does not wrap: Landlock, seccomp, namespaces and mounts."""

import ctypes
import errno
import os
import signal
import socket
import stat
import struct
from collections.abc import Callable
from contextlib import suppress

# Placeholders in the compiled filter. No real operand has these values.
PID_MARK = 0x7A5C0DE0
COOKIE_MARKS = (0x7A5C0DE1, 0x7A5C0DE2, 0x7A5C0DE3, 0x7A5C0DE4)
# A filter's verdicts. HOLD passes a call to the attendant, and ignores the code in its low half.
ALLOW, HOLD, ERRNO, KILL = 0x7FFF0000, 0x7FC00000, 0x00050000, 0x80000000
TRUNCATION = 0xFFFF

HOST_SIGNALS = signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT
"""A confined bot can neither send nor catch these, so a death by one is the host's doing."""

OPEN_FILES = 128
HANDOVER = OPEN_FILES
"""Where a child sends its listener. The limit on open files keeps this number from a bot."""

_OPENAT2, _CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 437, 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = 1, 2, 4, 8, 16, 32
_MAKE_DIR, _MAKE_FILE, _MAKE_LINK, _REFER, _TRUNCATE = 1 << 7, 1 << 8, 1 << 12, 1 << 13, 1 << 14
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_WRITE = _READ_FILE | _READ_DIR | _WRITE_FILE | _TRUNCATE | _REFER
_WRITE |= _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _MAKE_LINK

_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS = 1, 38
_SET_MODE_FILTER, _NEW_LISTENER = 1, 8
_RESOLVE_BENEATH, _AT_FDCWD = 8, -100
_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_NOSUID_NODEV_NOEXEC, _MS_REC_PRIVATE, _MNT_DETACH = 0xE, 0x44000, 2

_libc = ctypes.CDLL(None, use_errno=True)
_long = ctypes.c_long


def _checked(result: int, what: str) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{what}: {os.strerror(code)}")
    return result


class Confinement:
    """What a bot and a build have in common."""

    def __init__(self, readable: list[str], seccomp_filter: bytes, seccomp_number: int) -> None:
        self._syscall, self._prctl, self._capset = _libc.syscall, _libc.prctl, _libc.capset
        self._prctl.argtypes = [ctypes.c_int, _long, ctypes.c_void_p, _long, _long]
        abi = _checked(self._syscall(_CREATE_RULESET, None, None, 1), "Landlock")
        self._handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16)) - 1
        # TCP and the scoping of signals are a second line behind the filter.
        self._ruleset = struct.pack("QQQ", self._handled, 3 * (abi >= 4), 3 * (abi >= 6))
        self._rules = [self._rule(path, _READ) for path in readable]
        self._rules.append(self._rule(os.devnull, _WRITE))
        self._filter, self._seccomp = seccomp_filter, seccomp_number
        self._judges_truncation = abi >= 3

    def _rule(self, path: str, access: int) -> bytes:
        descriptor = os.open(path, os.O_PATH)
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            access &= _FOR_FILES
        return struct.pack("=Qi", access & self._handled, descriptor)

    def restrict_files(self, readable: list[str], scratch: str) -> None:
        syscall = self._syscall
        size = _long(len(self._ruleset))
        ruleset = _checked(syscall(_CREATE_RULESET, self._ruleset, size, 0), "Landlock")
        own = [self._rule(path, _READ) for path in readable]
        for rule in (*self._rules, *own, self._rule(scratch, _WRITE)):
            _checked(syscall(_ADD_RULE, ruleset, 1, rule, 0), "Landlock rule")
        _checked(self._prctl(_PR_SET_NO_NEW_PRIVS, 1, None, 0, 0), "no_new_privs")
        _checked(syscall(_RESTRICT_SELF, ruleset, 0), "Landlock")

    def restrict_build(self) -> None:
        self._drop_powers()
        self._install_unattended(self._own_filter())

    def _drop_powers(self) -> None:
        _checked(self._capset(struct.pack("Ii", 0x20080522, 0), bytes(24)), "capset")

    def _own_filter(self) -> bytes:
        return self._filter.replace(struct.pack("I", PID_MARK), struct.pack("I", os.getpid()))

    def _install_unattended(self, program: bytes) -> None:
        _checked(self._install(without_attendant(program, self._judges_truncation), 0), "seccomp")

    def _install(self, program: bytes, flags: int) -> int:
        address = int.from_bytes(bytes(ctypes.c_char_p(program)), "little")
        header = struct.pack("HP", len(program) // 8, address)
        return int(self._syscall(self._seccomp, _SET_MODE_FILTER, flags, header))


class Jail(Confinement):
    """Prepared once in the spawner, and entered by each child."""

    def __init__(self, readable: list[str], seccomp_filter: bytes, seccomp_number: int) -> None:
        super().__init__(readable, seccomp_filter, seccomp_number)
        self._spawner = socket.socket(fileno=HANDOVER)
        self._attended = _may_read_children()
        self._cookie = b""

    def restrict_calls(
        self, parent: int, *, will_exec: bool, attended: Callable[[bytes], bytes] = bytes
    ) -> None:
        """`attended` changes the filter, where there can be an attendant."""
        self._drop_powers()
        die_with(parent)
        program = self._own_filter()
        if will_exec:
            self._cookie = os.urandom(16)
            for index, mark in enumerate(COOKIE_MARKS):
                program = program.replace(struct.pack("I", mark), self._cookie[4 * index :][:4])
        else:
            # A forked bot could find a cookie in its own memory, so no call may pass: the first
            # comparison with the cookie becomes one that skips nothing.
            first = struct.pack("I", COOKIE_MARKS[0])
            program = program.replace(b"\x01\x00" + first, b"\x00\x00" + first)
        # There can be only one listener, which WSL or a container's manager may have taken.
        listener = self._install(attended(program), _NEW_LISTENER) if self._attended else -1
        if listener < 0:
            self._install_unattended(program)
        else:
            rights = socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener)
            self._spawner.sendmsg([b"%d" % os.getpid()], [rights])
            os.close(listener)
        os.close(self._spawner.detach())

    def execute(self, argv: list[str], execve_number: int) -> None:
        def vector(words: list[str]) -> object:
            return (ctypes.c_char_p * (len(words) + 1))(*map(os.fsencode, words), None)

        environment = vector([f"{name}={value}" for name, value in os.environ.items()])
        cookie = map(_long, struct.unpack("qq", self._cookie))
        path = os.fsencode(argv[0])
        _checked(self._syscall(execve_number, path, vector(argv), environment, *cookie), "exec")


def without_attendant(program: bytes, judges_truncation: bool) -> bytes:
    """The filter, with each held call answered by the errno that its verdict carries."""
    truncation = ALLOW if judges_truncation else ERRNO | errno.EPERM
    for code, verdict in ((0, ERRNO), (errno.EPERM, ERRNO | errno.EPERM), (TRUNCATION, truncation)):
        held, answered = (struct.pack("HHI", 6, 0, each) for each in (HOLD | code, verdict))
        program = program.replace(held, answered)
    return program


def _may_read_children() -> bool:
    with suppress(FileNotFoundError), open("/proc/sys/kernel/yama/ptrace_scope") as scope:
        return int(scope.read()) < 2
    return True


def yield_to_host_signals() -> None:
    """For this process and its children, whose filter then keeps it so."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # `_thread.interrupt_main` needs it.
    _libc.signal(signal.SIGINT, None)  # The default, behind Python's back.


def die_with(parent: int) -> None:
    _checked(_libc.prctl(_PR_SET_PDEATHSIG, 9, None, 0, 0), "parent-death signal")
    if os.getppid() != parent:
        raise OSError("the spawner has gone")


def close_all_but(*kept: int) -> None:
    """The standard streams stay open too."""
    first = 3
    for descriptor in sorted(kept):
        os.closerange(first, descriptor)
        first = descriptor + 1
    os.closerange(first, 1024)


def open_beneath(top: int, path: bytes, *, follow: bool) -> int:
    """The kernel sees to it that no link or `..` leads out of the folder `top`."""
    how = struct.pack("QQQ", os.O_PATH | (0 if follow else os.O_NOFOLLOW), 0, _RESOLVE_BENEATH)
    descriptor = _libc.syscall(_OPENAT2, top, path, how, _long(len(how)))
    if descriptor < 0 and ctypes.get_errno() == errno.EXDEV:
        ctypes.set_errno(errno.EPERM)
    return _checked(descriptor, "open")


def set_times(path: str, timespecs: bytes | None) -> None:
    """Unlike os.utime, it can leave one of the two times alone."""
    _checked(_libc.utimensat(_AT_FDCWD, path.encode(), timespecs, 0), "utimensat")


def enter_private_mounts(folder: str) -> bool:
    """Gain the right to mount scratch folders that nobody else sees, if the system allows it."""
    # A refusal can come after the unshare, which cannot be undone, so a child goes first.
    scout = os.fork()
    if scout == 0:
        try:
            _unshare_and_mount(folder)
            os._exit(0)
        finally:
            os._exit(1)
    if os.waitpid(scout, 0)[1] != 0:
        return False
    _unshare_and_mount(folder)
    return True


def _unshare_and_mount(folder: str) -> None:
    user, group = os.geteuid(), os.getegid()
    _checked(_libc.unshare(_CLONE_NEWUSER | _CLONE_NEWNS), "unshare")
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    _checked(_libc.mount(None, b"/", None, _long(_MS_REC_PRIVATE), None), "mount")
    mount_tmpfs(folder, 1 << 20, 4096)


def mount_tmpfs(folder: str, size: int, files: int) -> None:
    options = f"size={size},nr_inodes={files},mode=700".encode()
    flags = _long(_MS_NOSUID_NODEV_NOEXEC)
    _checked(_libc.mount(b"tmpfs", os.fsencode(folder), b"tmpfs", flags, options), "mount")


def unmount(folder: str) -> None:
    _checked(_libc.umount2(os.fsencode(folder), _MNT_DETACH), "unmount")
