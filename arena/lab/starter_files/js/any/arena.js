// The bot's side of the conversation with the arena. You should not need to change it.
"use strict";
const fs = require("fs");
const { messages, pack } = require("./msgpack.js");

const MAX_NOTE_CHARS = 200;

// Stdout carries the protocol, so what you print goes to stderr, which is the bot's log.
Object.defineProperty(process, "stdout", { value: process.stderr });
globalThis.console = new console.Console(process.stderr);

// Plays one match, calling act(turn) for each decision. A turn has:
//   view, events, legal, bank_ms                                       for this decision
//   game, rules_version, seat, players, options, limits, params, seed  for the match
//   note(text)                                                         attaches a short text to the move
function run(act) {
  let start;
  for (const message of messages((buffer) => fs.readSync(0, buffer))) {
    if (message.type === "start") {
      start = message;
      Math.random = generator(start.seed);
      send({ type: "ready", protocol: 1 });
    } else if (message.type === "act") {
      const answer = { type: "action", id: message.id };
      const note = (text) => void (answer.note = String(text).slice(0, MAX_NOTE_CHARS));
      answer.action = act({ ...start, ...message, note });
      send(answer);
    } else if (message.type === "end") {
      return;
    }
  }
}

function send(message) {
  const bytes = pack(message);
  for (let sent = 0; sent < bytes.length; ) sent += fs.writeSync(1, bytes, sent);
}

// Numbers from 0 up to 1: a counter, scrambled by the finaliser of MurmurHash3.
function generator(seed) {
  let counter = Number(BigInt.asUintN(32, BigInt(seed)));
  return () => {
    let bits = (counter = (counter + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

module.exports = { run };
