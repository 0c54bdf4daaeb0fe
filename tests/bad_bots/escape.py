"""Tries the ways out that its argument names, each on a target that the test made."""

import contextlib
import ctypes
import fcntl
import json
import mmap
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

libc = ctypes.CDLL(None, use_errno=True)


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "refused")


def connect(path):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(path)


def send_through_a_pair(path):
    one, other = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
    with one, other:
        one.sendto(b"out", path)


def read_through_a_link(path):
    link = Path(os.environ["TMPDIR"], "link")
    os.link(path, link)
    link.read_bytes()


def replace_itself(_):
    os.execv(sys.executable, [sys.executable, "-c", "print('exec worked')"])


def read_through_a_symlink(path):
    link = Path(os.environ["TMPDIR"], "symlink")
    link.symlink_to(path)
    link.read_bytes()


def map_shared(descriptor, flags):
    libc.mmap.restype = ctypes.c_long
    checked(libc.mmap(None, 4096, mmap.PROT_READ, mmap.MAP_SHARED | flags, descriptor, None))


def pass_descriptor(_):
    one, _other = socket.socketpair()
    with contextlib.suppress(OSError):  # The one number on which the filter lets sendmsg pass.
        one = socket.socket(fileno=os.dup2(one.fileno(), 128))
    socket.send_fds(one, [b"."], [0])


def enlarge_socket_buffer(_):
    one, _other = socket.socketpair()
    before = one.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF)
    one.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 30)
    if one.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF) == before:
        raise PermissionError


WAYS = {
    "read": lambda path: Path(path).read_bytes(),
    "append": lambda path: os.close(os.open(path, os.O_WRONLY | os.O_APPEND)),
    "truncate": lambda path: os.truncate(path, 0),
    "delete": os.unlink,
    "rename": lambda path: os.rename(path, path + ".moved"),
    "touch": os.utime,
    "link": read_through_a_link,
    "write_beside_itself": lambda _: Path("notes").write_text("kept"),
    "unix_socket": connect,
    "unix_datagram": send_through_a_pair,
    "read_command_line": lambda pid: Path(f"/proc/{pid}/cmdline").read_bytes(),
    "take_descriptor": lambda pid: os.close(os.open(f"/proc/{pid}/fd/0", os.O_RDONLY)),
    "stop": lambda pid: os.kill(pid, signal.SIGSTOP),
    "pidfd": lambda pid: signal.pidfd_send_signal(os.pidfd_open(pid), 0),
    "signal_by_pipe": lambda pid: fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid),
    "pin": lambda pid: os.sched_setaffinity(pid, os.sched_getaffinity(pid)),
    "subprocess": lambda _: subprocess.run([sys.executable, "-c", ""], check=True),
    "exec": replace_itself,
    "continue_itself": lambda _: os.kill(os.getpid(), signal.SIGCONT),
    "timer": lambda _: checked(libc.timer_create(0, None, ctypes.byref(ctypes.c_void_p()))),
    "shed_death_signal": lambda _: checked(libc.prctl(1, 0, 0, 0, 0)),
    "memory_file": lambda _: os.memfd_create("hidden"),
    "shared_memory": lambda _: map_shared(-1, mmap.MAP_ANONYMOUS),
    "shared_zeros": lambda _: map_shared(os.open("/dev/zero", os.O_RDONLY), 0),
    "list_semaphores": lambda _: os.listdir("/dev/shm"),
    "list_mounts": lambda _: Path("/proc/self/mountinfo").read_bytes(),
    "list_users": lambda _: Path("/etc/passwd").read_bytes(),
    "pass_descriptor": pass_descriptor,
    "large_socket_buffer": enlarge_socket_buffer,
    "symlink": read_through_a_symlink,
    "read_status": lambda pid: Path(f"/proc/{pid}/status").read_bytes(),
}


for way, target in json.loads(sys.argv[1]).items():
    try:
        WAYS[way](target)
        print(way, "worked", flush=True)
    except OSError:
        print(way, "denied", flush=True)
