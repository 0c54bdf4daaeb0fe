#define _POSIX_C_SOURCE 200809L
#include "arena.h"

#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#else
#include <unistd.h>
#endif

static FILE *out;

/* The protocol takes stdout: with gcc or clang, before main begins. */
#ifdef __GNUC__
__attribute__((constructor))
#endif
static void take_stdout(void) {
#ifdef _WIN32
    _setmode(0, _O_BINARY);
    _setmode(1, _O_BINARY);
    out = _fdopen(_dup(1), "wb");
    _dup2(2, 1);
    setvbuf(stdout, NULL, _IONBF, 0);
#else
    out = fdopen(dup(1), "wb");
    dup2(2, 1);
    setvbuf(stdout, NULL, _IOLBF, 0); /* The lines printed before a crash then reach the log. */
#endif
}

static void send_map(Value *items, size_t pairs) {
    fflush(stdout);
    mp_write(out, &(Value){.type = MP_MAP, .count = pairs, .items = items});
    fflush(out);
}

/* snprintf may cut a long note inside a character, and broken UTF-8 would be a fault. */
static Value whole_note(Turn *turn) {
    size_t end = strnlen(turn->note, sizeof turn->note - 1);
    if (end == sizeof turn->note - 1) {
        while (end && (turn->note[end - 1] & 0xc0) == 0x80) end--;
        if (end && turn->note[end - 1] & 0x80) end--;
    }
    turn->note[end] = '\0';
    return mp_text(turn->note);
}

static void answer(const Value *start, const Value *message, const Value *(*act)(Turn *turn)) {
    Turn turn = {
        .start = start,
        .view = mp_get(message, "view"),
        .events = mp_get(message, "events"),
        .legal = mp_get(message, "legal"),
        .bank_ms = mp_get(message, "bank_ms")->integer,
    };
    const Value *action = act(&turn);
    Value reply[] = {
        mp_text("type"),   mp_text("action"),
        mp_text("id"),     *mp_get(message, "id"),
        mp_text("action"), action ? *action : (Value){.type = MP_NIL},
        mp_text("note"),   whole_note(&turn),
    };
    send_map(reply, 4);
}

int run(const Value *(*act)(Turn *turn)) {
    if (!out) take_stdout();
    Value start = {.type = MP_NIL}, message;
    while (mp_read(stdin, &message)) {
        const Value *type = mp_get(&message, "type");
        if (mp_is(type, "start")) {
            start = message;
            srand((unsigned)mp_get(&start, "seed")->integer);
            send_map((Value[]){mp_text("type"), mp_text("ready")}, 1);
            continue;
        }
        if (mp_is(type, "act")) answer(&start, &message, act);
        mp_free(&message);
    }
    mp_free(&start);
    return fclose(out) != 0;
}
