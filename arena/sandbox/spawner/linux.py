"""The Linux calls that Python does not wrap: Landlock, seccomp, namespaces and mounts."""

import ctypes
import os
import stat
import struct

# Placeholders in the compiled filter. No real operand has these values.
PID_MARK = 0x7A5C0DE0
COOKIE_MARKS = (0x7A5C0DE1, 0x7A5C0DE2, 0x7A5C0DE3, 0x7A5C0DE4)

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = 1, 2, 4, 8, 16, 32
_MAKE_DIR, _MAKE_FILE, _REFER, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_WRITE = _READ_FILE | _READ_DIR | _WRITE_FILE | _TRUNCATE | _REFER
_WRITE |= _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_NOSUID_NODEV_NOEXEC, _MS_REC_PRIVATE, _MNT_DETACH = 0xE, 0x44000, 2

_libc = ctypes.CDLL(None, use_errno=True)
_long = ctypes.c_long


def _checked(result: int, what: str) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{what}: {os.strerror(code)}")
    return result


class Jail:
    """Prepared once in the spawner, and entered by each child."""

    def __init__(self, readable: list[str], seccomp_filter: bytes) -> None:
        self._syscall, self._prctl, self._capset = _libc.syscall, _libc.prctl, _libc.capset
        self._prctl.argtypes = [ctypes.c_int, _long, ctypes.c_void_p, _long, _long]
        abi = _checked(self._syscall(_CREATE_RULESET, None, None, 1), "Landlock")
        self._handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16)) - 1
        # TCP and the scoping of signals are a second line behind the filter.
        self._ruleset = struct.pack("QQQ", self._handled, 3 * (abi >= 4), 3 * (abi >= 6))
        self._rules = [self._rule(path, _READ) for path in readable]
        self._rules.append(self._rule(os.devnull, _WRITE))
        self._filter = seccomp_filter
        self._cookie = b""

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

    def restrict_calls(self, parent: int, *, will_exec: bool) -> None:
        _checked(self._capset(struct.pack("Ii", 0x20080522, 0), bytes(24)), "capset")
        _checked(self._prctl(_PR_SET_PDEATHSIG, 9, None, 0, 0), "parent-death signal")
        if os.getppid() != parent:
            raise OSError("the spawner has gone")
        program = self._filter.replace(struct.pack("I", PID_MARK), struct.pack("I", os.getpid()))
        if will_exec:
            self._cookie = os.urandom(16)
            for index, mark in enumerate(COOKIE_MARKS):
                program = program.replace(struct.pack("I", mark), self._cookie[4 * index :][:4])
        else:
            # A forked bot could find a cookie in its own memory, so no call may pass: the first
            # comparison with the cookie becomes one that skips nothing.
            first = struct.pack("I", COOKIE_MARKS[0])
            program = program.replace(b"\x01\x00" + first, b"\x00\x00" + first)
        buffer = ctypes.c_char_p(program)
        address = int.from_bytes(bytes(buffer), "little")
        header = struct.pack("HP", len(program) // 8, address)
        _checked(self._prctl(_PR_SET_SECCOMP, 2, header, 0, 0), "seccomp")

    def execute(self, argv: list[str], execve_number: int) -> None:
        def vector(words: list[str]) -> object:
            return (ctypes.c_char_p * (len(words) + 1))(*map(os.fsencode, words), None)

        environment = vector([f"{name}={value}" for name, value in os.environ.items()])
        cookie = map(_long, struct.unpack("qq", self._cookie))
        path = os.fsencode(argv[0])
        _checked(self._syscall(execve_number, path, vector(argv), environment, *cookie), "exec")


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
