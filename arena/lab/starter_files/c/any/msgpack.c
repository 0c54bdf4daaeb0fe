#include "msgpack.h"

#include <stdlib.h>
#include <string.h>

static const Value NIL = {.type = MP_NIL};

const Value *mp_get(const Value *map, const char *key) {
    for (size_t pair = 0; map->type == MP_MAP && pair < map->count; pair++)
        if (mp_is(&map->items[2 * pair], key)) return &map->items[2 * pair + 1];
    return &NIL;
}

const Value *mp_at(const Value *list, size_t index) {
    return list->type == MP_LIST && index < list->count ? &list->items[index] : &NIL;
}

bool mp_is(const Value *value, const char *text) {
    return value->type == MP_TEXT && strcmp(value->text, text) == 0;
}

Value mp_text(const char *text) {
    return (Value){.type = MP_TEXT, .text = (char *)text, .count = strlen(text)};
}

static size_t item_count(const Value *value) {
    return value->type == MP_MAP ? 2 * value->count : value->type == MP_LIST ? value->count : 0;
}

static _Noreturn void fail(const char *cause) {
    fprintf(stderr, "msgpack: %s\n", cause);
    exit(1);
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory) fail("out of memory");
    return memory;
}

static uint64_t read_bits(FILE *in, int size) {
    uint64_t bits = 0;
    while (size--) {
        int byte = getc(in);
        if (byte == EOF) fail("the input ended in a message");
        bits = bits << 8 | (uint64_t)byte;
    }
    return bits;
}

static Value integer(int64_t number) {
    return (Value){.type = MP_INT, .integer = number, .real = (double)number};
}

/* Above the range of int64_t, `integer` wraps around, and only `real` has the true sign. */
static Value read_unsigned(FILE *in, int size) {
    uint64_t bits = read_bits(in, size);
    return (Value){.type = MP_INT, .integer = (int64_t)bits, .real = (double)bits};
}

static Value read_signed(FILE *in, int size) {
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    return integer((int64_t)((read_bits(in, size) ^ sign) - sign));
}

static Value read_float(FILE *in, int size) {
    union { uint64_t bits; double real; } wide = {read_bits(in, size)};
    union { uint32_t bits; float real; } narrow = {(uint32_t)wide.bits};
    return (Value){.type = MP_FLOAT, .real = size == 8 ? wide.real : narrow.real};
}

static Value read_text(FILE *in, size_t size) {
    Value value = {.type = MP_TEXT, .count = size, .text = allocate(size, 1)};
    if (fread(value.text, 1, size, in) != size) fail("the input ended in a message");
    return value;
}

static Value read_items(FILE *in, Type type, size_t count) {
    Value value = {.type = type, .count = count};
    value.items = allocate(item_count(&value), sizeof(Value));
    for (size_t index = 0; index < item_count(&value); index++)
        if (!mp_read(in, &value.items[index])) fail("the input ended in a message");
    return value;
}

static Value read_after(FILE *in, int tag) {
    if (tag < 0x80) return integer(tag);
    if (tag < 0x90) return read_items(in, MP_MAP, tag - 0x80);
    if (tag < 0xa0) return read_items(in, MP_LIST, tag - 0x90);
    if (tag < 0xc0) return read_text(in, tag - 0xa0);
    if (tag >= 0xe0) return integer(tag - 0x100);
    if (tag == 0xc0) return NIL;
    if (tag == 0xc2 || tag == 0xc3) return (Value){.type = MP_BOOL, .integer = tag == 0xc3};
    if (tag == 0xca || tag == 0xcb) return read_float(in, 4 << (tag - 0xca));
    if (tag >= 0xcc && tag <= 0xcf) return read_unsigned(in, 1 << (tag - 0xcc));
    if (tag >= 0xd0 && tag <= 0xd3) return read_signed(in, 1 << (tag - 0xd0));
    if (tag >= 0xd9 && tag <= 0xdb) return read_text(in, read_bits(in, 1 << (tag - 0xd9)));
    if (tag >= 0xde) return read_items(in, MP_MAP, read_bits(in, 2 << (tag - 0xde)));
    if (tag >= 0xdc) return read_items(in, MP_LIST, read_bits(in, 2 << (tag - 0xdc)));
    fail("a type that is not part of the protocol");
}

bool mp_read(FILE *in, Value *value) {
    int tag = getc(in);
    if (tag != EOF) *value = read_after(in, tag);
    return tag != EOF;
}

void mp_free(Value *value) {
    for (size_t index = 0; index < item_count(value); index++) mp_free(&value->items[index]);
    free(value->items);
    free(value->text);
    *value = NIL;
}

static void write_head(FILE *out, int tag, uint64_t bits, int size) {
    putc(tag, out);
    while (size--) putc((int)(bits >> 8 * size & 0xff), out);
}

/* Always takes a type's widest form, which is as valid as its shortest. */
void mp_write(FILE *out, const Value *value) {
    union { double real; uint64_t bits; } number = {value->real};
    bool is_unsigned = value->real >= 0x1p63;
    switch (value->type) {
    case MP_NIL: putc(0xc0, out); break;
    case MP_BOOL: putc(value->integer ? 0xc3 : 0xc2, out); break;
    case MP_INT: write_head(out, is_unsigned ? 0xcf : 0xd3, (uint64_t)value->integer, 8); break;
    case MP_FLOAT: write_head(out, 0xcb, number.bits, 8); break;
    case MP_TEXT: write_head(out, 0xdb, value->count, 4); break;
    case MP_LIST: write_head(out, 0xdd, value->count, 4); break;
    case MP_MAP: write_head(out, 0xdf, value->count, 4); break;
    }
    if (value->type == MP_TEXT) fwrite(value->text, 1, value->count, out);
    for (size_t index = 0; index < item_count(value); index++) mp_write(out, &value->items[index]);
}
