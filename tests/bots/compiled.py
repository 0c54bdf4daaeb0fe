"""A tiny bot in C, and compilers for tests.

The bot decodes no message. It says that it is ready, and then copies the `id` and the first legal
action of each turn, which it finds by their keys.
"""

from arena.sandbox.compilers import COMPILERS
from tests import needs

PLAY_C = r"""
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static unsigned char in[1 << 16];

static unsigned char *skip(unsigned char *p) {
    int c = *p++, n = c >> 4 == 8 ? 2 * (c & 15) : c >> 4 == 9 ? c & 15 : 0;
    if (c >> 5 == 5) return p + (c & 31);
    if (c == 0xcc || c == 0xcd) return p + c - 0xcb;
    while (n--) p = skip(p);
    return p;
}

static unsigned char *after(const char *key, long size) {
    for (long at = size - strlen(key); at >= 0; at--)
        if (!memcmp(in + at, key, strlen(key))) return in + at + strlen(key);
    return 0;
}

int play(void) {
    for (long size; (size = read(0, in, sizeof in)) > 0; fflush(stdout)) {
        unsigned char *id = after("\xa2id", size), *legal = after("\xa5legal", size);
        if (after("\xa8protocol", size)) fputs("\x81\xa4type\xa5ready", stdout);
        if (!legal) continue;
        legal += *legal == 0xdc ? 3 : 1;
        fputs("\x83\xa4type\xa6" "action\xa2id", stdout);
        fwrite(id, 1, skip(id) - id, stdout);
        fputs("\xa6" "action", stdout);
        fwrite(legal, 1, skip(legal) - legal, stdout);
    }
    return 0;
}
"""
BOT_C = PLAY_C + "int main(void) { return play(); }\n"


def need(lang):
    for tool in COMPILERS[lang].tools:
        needs.program("javac" if tool == "java" else tool)


def wrap_gcc(folder, version="1.0", then='exec {gcc} "$@"'):
    """A `gcc` in `folder`/bin. It holds a file called slow.c back until `folder`/gate exists."""
    path = folder / "bin" / "gcc"
    path.parent.mkdir(parents=True, exist_ok=True)
    gcc = f"PATH=/usr/bin:/bin {then}".replace("{gcc}", "/usr/bin/gcc")
    path.write_text(
        f'#!/bin/sh\nif [ "$1" = -v ]; then echo "gcc version {version}"; exit; fi\n'
        f'case "$*" in *slow.c*) until [ -e {folder}/gate ]; do sleep 0.25; done;; esac\n{gcc}\n'
    )
    path.chmod(0o755)
    return path
