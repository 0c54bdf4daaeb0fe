"""Bots that ask a model."""

ASKER = """
    from arena_protocol import run

    def act(turn):
        if len(turn.legal) > 1 and turn.memory.setdefault("asked", 0) < turn.params.get("asks", 2):
            turn.memory["asked"] += 1
            return turn.legal[int(turn.ask("Which?")) % len(turn.legal)]
        return turn.legal[0]

    run(act)
"""
OTHERS = ("random", "random")
SETTINGS = "[options]\nrounds = 1\n[schedule]\nseats = 3\n"


def once(lines):
    """A bot that runs these lines in its first move."""
    body = "".join(f"        {line}\n" for line in lines)
    return (
        "import os, time\nfrom arena_protocol import ModelError, run\n"
        "def tried(turn, *words):\n    try:\n        return turn.ask(*words)\n"
        "    except ModelError as error:\n        return error.kind\n"
        f"def act(turn):\n    if not turn.memory:\n        turn.memory[0] = 0\n{body}"
        "    return turn.legal[0]\nrun(act)\n"
    )
