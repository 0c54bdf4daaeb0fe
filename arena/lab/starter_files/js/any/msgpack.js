// As much of msgpack as the arena speaks: every type but binary data and extensions.
"use strict";

// Yields the values of a stream. read(buffer) waits for bytes and returns their count, 0 at the end.
function* messages(read) {
  const chunk = Buffer.alloc(65536);
  let held = Buffer.alloc(0);
  let at = 0;

  function more() {
    const count = read(chunk);
    held = Buffer.concat([held.subarray(at), chunk.subarray(0, count)]);
    at = 0;
    return count > 0;
  }

  // Steps over the next bytes, and returns where in `held` they begin.
  function take(count) {
    while (held.length - at < count) if (!more()) throw new Error("the input ended in a message");
    return (at += count) - count;
  }

  // An integer that a Number cannot hold exactly stays a BigInt.
  function number(method, size) {
    const from = take(size);
    const found = held[method](from, size);
    return Number.isSafeInteger(Number(found)) ? Number(found) : found;
  }

  function text(size) {
    const from = take(size);
    return held.toString("utf8", from, from + size);
  }

  const unsigned = (size) => number(size < 8 ? "readUIntBE" : "readBigUInt64BE", size);
  const signed = (size) => number(size < 8 ? "readIntBE" : "readBigInt64BE", size);
  const list = (length, item = value) => Array.from({ length }, item);
  const map = (length) => Object.fromEntries(list(length, () => [value(), value()]));

  function value() {
    const tag = unsigned(1);
    if (tag < 0x80) return tag;
    if (tag < 0x90) return map(tag - 0x80);
    if (tag < 0xa0) return list(tag - 0x90);
    if (tag < 0xc0) return text(tag - 0xa0);
    if (tag >= 0xe0) return tag - 0x100;
    if (tag === 0xc0) return null;
    if (tag === 0xc2 || tag === 0xc3) return tag === 0xc3;
    if (tag === 0xca) return number("readFloatBE", 4);
    if (tag === 0xcb) return number("readDoubleBE", 8);
    if (tag >= 0xcc && tag <= 0xcf) return unsigned(1 << (tag - 0xcc));
    if (tag >= 0xd0 && tag <= 0xd3) return signed(1 << (tag - 0xd0));
    if (tag >= 0xd9 && tag <= 0xdb) return text(unsigned(1 << (tag - 0xd9)));
    if (tag === 0xdc || tag === 0xdd) return list(unsigned(2 << (tag - 0xdc)));
    if (tag === 0xde || tag === 0xdf) return map(unsigned(2 << (tag - 0xde)));
    throw new Error(`msgpack type 0x${tag.toString(16)} is not part of the protocol`);
  }

  while (at < held.length || more()) yield value();
}

// Always takes a type's widest form, which is as valid as its shortest.
function pack(value) {
  if (value === null || value === undefined) return Buffer.of(0xc0);
  if (typeof value === "boolean") return Buffer.of(value ? 0xc3 : 0xc2);
  if (Number.isSafeInteger(value) || typeof value === "bigint") {
    return tagged(value < 0 ? 0xd3 : 0xcf, "writeBigUInt64BE", BigInt.asUintN(64, BigInt(value)));
  }
  if (typeof value === "number") return tagged(0xcb, "writeDoubleBE", value);
  if (Array.isArray(value)) return sized(0xdd, value.length, Array.from(value, pack));
  if (typeof value === "object") {
    const entries = Object.entries(value);
    return sized(0xdf, entries.length, entries.flat().map(pack));
  }
  const bytes = Buffer.from(String(value));
  return sized(0xdb, bytes.length, [bytes]);
}

function tagged(tag, method, number) {
  const bytes = Buffer.alloc(9, tag);
  return bytes.subarray(0, bytes[method](number, 1));
}

function sized(tag, size, parts) {
  return Buffer.concat([tagged(tag, "writeUInt32BE", size), ...parts]);
}

module.exports = { messages, pack };
