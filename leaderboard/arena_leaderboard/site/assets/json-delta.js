// Unpacks the steps of a replay. json_delta.py packs them, and describes the format.
"use strict";

Arena.unpack = function (packed, track) {
  function changed(old, reference) {
    if (reference < 0) return packed.values[~reference];
    const delta = packed.edits[reference];
    const start = [old, [], {}][delta[0]];
    const next = Array.isArray(start) ? [...start] : { ...start };
    for (let at = 1; at < delta.length; at += 2) {
      const key = packed.values[~delta[at]];
      next[key] = changed(start[key], delta[at + 1]);
    }
    return next;
  }

  let step = null;
  return track.map((reference) => (step = changed(step, reference)));
};
