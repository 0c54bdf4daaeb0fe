// Unpacks the steps of a replay. edits.py packs them, and describes the format.
"use strict";

Arena.unpack = function (reel, track) {
  function changed(old, reference) {
    if (reference < 0) return reel.values[~reference];
    const edit = reel.edits[reference];
    const start = [old, [], {}][edit[0]];
    const next = Array.isArray(start) ? [...start] : { ...start };
    for (let at = 1; at < edit.length; at += 2) {
      const key = reel.values[~edit[at]];
      next[key] = changed(start[key], edit[at + 1]);
    }
    return next;
  }

  let step = null;
  return track.map((reference) => (step = changed(step, reference)));
};
