/* As much of msgpack as the arena speaks: every type but binary data and extensions. */
#ifndef MSGPACK_H
#define MSGPACK_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum { MP_NIL, MP_BOOL, MP_INT, MP_FLOAT, MP_TEXT, MP_LIST, MP_MAP } Type;

typedef struct Value {
    Type type;
    int64_t integer;     /* Of an integer, or 0 or 1 for a boolean. */
    double real;         /* Of a float, and of an integer that was read. */
    char *text;          /* UTF-8, ending in a zero byte. */
    size_t count;        /* Bytes of a text, items of a list, or pairs of a map. */
    struct Value *items; /* A map holds key, value, key, value... */
} Value;

/* These two give a nil value for what is not there, never NULL, so calls can be nested. */
const Value *mp_get(const Value *map, const char *key);
const Value *mp_at(const Value *list, size_t index);

/* Whether a value is this text. */
bool mp_is(const Value *value, const char *text);

/* A value that borrows a string, for building a message. */
Value mp_text(const char *text);

/* False at the end of the input. Pass what was read to mp_free. */
bool mp_read(FILE *in, Value *value);
void mp_free(Value *value);
void mp_write(FILE *out, const Value *value);

#endif
