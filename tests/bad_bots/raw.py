"""A bot without the SDK, which answers its first request as its argument says."""

import os
import sys
import time

import msgpack


def send(data):
    while data:
        data = data[os.write(1, data) :]


def answer(request, **changes):
    reply = {"type": "action", "id": request["id"], "action": request["legal"][0]}
    return msgpack.packb(reply | changes)


def forever(start, chunk):
    send(start)
    while True:
        send(chunk)


def dribble(request):
    for byte in answer(request, note="one byte at a time", extra=[1, {"a": 2}]):
        send(bytes([byte]))


def stop_reading(request):
    send(answer(request))
    time.sleep(1000)


MISDEEDS = {
    "dribble": dribble,
    "print": lambda request: print("Hello, arena", flush=True),
    "announce_4_gb": lambda request: send(b"\x81\xa4note\xdb\xff\xff\xff\xff"),
    "announce_a_huge_map": lambda request: send(b"\xdf\xff\xff\xff\xff"),
    "nest": lambda request: forever(b"\x81\xa1a", b"\x91" * 100),
    "stream": lambda request: forever(b"\xde\x10\x00", b"\xa1k\xd9\xff" + bytes(255)),
    "wrong_id": lambda request: send(answer(request, id=request["id"] + 1)),
    "true_for_id": lambda request: send(answer(request, id=True)),
    "answer_twice": lambda request: send(answer(request) * 2),
    "half_an_answer": lambda request: send(answer(request)[:10]),
    "stop_reading": stop_reading,
}

misdeed = MISDEEDS[sys.argv[1]]
for message in msgpack.Unpacker(sys.stdin.buffer.raw):
    if message["type"] == "start":
        send(msgpack.packb({"type": "ready"}))
    elif message["type"] == "act" and message["id"] == 1:
        misdeed(message)
    elif message["type"] == "act":
        send(answer(message))
