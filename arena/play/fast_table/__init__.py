"""A whole table in one confined process: the part of `--fast` that runs there.

It is a `Driver` of the sandbox, and runs in the bots' interpreter. Each message that it sends to
the arena is a list that starts with one of these kinds.
"""

LOGS = "logs"
"""Then a list of (seat, round, move, bytes), and whether the match has moved on."""
RECORD = "record"
"""Then the record in columns, and each seat's start-up time."""
UNABLE = "unable"
"""Then a seat that cannot share the process, and why."""

REPORT_SECONDS = 0.1
"""A match that moves on says so about this often."""
