"""The least that a random bot can do: no SDK, and no import that it can avoid."""

import os
import random

import msgpack

unpacker, pack = msgpack.Unpacker(read_size=16_384), msgpack.Packer().pack
while data := os.read(0, 65_536):
    unpacker.feed(data)
    for message in unpacker:
        os.write(1, pack(random.choice(message["legal"])))
