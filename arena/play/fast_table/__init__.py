"""Whole tables in one confined process: the part of `--fast` that runs there.

It is a `Driver` of the sandbox, and runs in the bots' interpreter. The arena sends it orders for
each match. Each message that it sends back is a list that starts with one of these kinds.
"""

LOGS = "logs"
"""Then a list of (seat, round, move, bytes), and whether the match has moved on."""
RECORD = "record"
"""Then the record in columns, and each seat's start-up time."""
OVER = "over"
"""Then the libraries that the bots imported, the peak memory, whether it takes another match, and
whether it found a change that may have lasted since it was last told to be thorough."""
UNABLE = "unable"
"""Then a seat that cannot share the process, and why."""

REPORT_SECONDS = 0.1
"""A match that moves on says so about this often."""
