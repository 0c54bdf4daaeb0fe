"""The logic of the author's bench: starters, rehearsals, reruns, diffs and a person's seat."""
