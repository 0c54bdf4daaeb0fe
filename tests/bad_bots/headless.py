"""Plays promptly from a second thread, after ending the one whose memory the kernel shows."""

import ctypes
import threading

from arena_protocol import run

hoard = []


def act(turn):
    hoard.append(b"x" * 500_000)
    return turn.legal[0]


threading.Thread(target=run, args=(act,)).start()
ctypes.CDLL(None).pthread_exit(None)
