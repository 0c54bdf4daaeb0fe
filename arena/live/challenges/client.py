"""Has a live contest compare a draft with your live version, privately, and prints the verdict.

    python challenge.py bot.py --to https://arena.example.org --against ALIAS

The token is read from ARENA_TOKEN, or else asked for. This one file is `arena compare --to` and the
starter kit's challenge.py, so it uses only the standard library, and runs on any system.
"""

import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from arena.live.client import NOT_PLAYED, RemoteError, Server, challenge_id, new_parser, run, show

_PROGRESS_SECONDS = 10
_OUTCOMES = {
    "better": "{new} did better on this deal",
    "worse": "{new} did worse on this deal",
    "same": "Both did the same on this deal",
    "fault": "The first fault",
    "try-out": "The try-out",
}
Json = dict[str, Any]


def challenge(
    path: Path | None,
    against: Sequence[str],
    server: Server,
    remark: Callable[[str], None],
    on_progress: Callable[[Json], None],
    pause: Callable[[float], None] = time.sleep,
    *,
    stop: bool = False,
) -> Json:
    """`compare`'s result, with the challenge's id, reason, notes and replays."""
    id = challenge_id(path)
    if id and against:
        raise RemoteError("That challenge has its rivals already. Leave out --against.")
    if stop and not id:
        raise RemoteError("--stop takes challenge:ID in place of a path.")
    with server.as_a_contest():
        if not id:
            id = server.send("/api/challenges", path, [("against", x) for x in against])["id"]
            remark(f"It plays on if you stop waiting. To wait again, send challenge:{id}")
        elif stop:
            server.ask(f"/api/challenges/{id}/stop", b"")
        for answer in server.watch(f"/api/challenges/{id}", pause, most_seconds=2):
            if answer["status"] not in ("waiting", "playing"):
                break
            if answer["progress"]:
                on_progress(answer["progress"])
        replays = [
            x | {"url": f"{server.url}/replays/{x['match']}.html"} for x in answer["replays"]
        ]
        for note in answer["notes"]:
            remark(str(note))
        if answer["status"] != "done":
            watch = [f"Watch its try-out: {each['url']}" for each in replays[:1]]
            raise RemoteError("\n".join([answer["reason"], *watch]), NOT_PLAYED)
        more = {key: answer[key] for key in ("id", "reason", "notes", "draft")}
        return {**answer["result"], **more, "replays": replays}


def unit(result: Json) -> str:
    return "places" if result["objective"] == "place" else "in score"


def sentence(result: Json) -> str:
    new, old = result["new"], result["old"]
    return {
        "better": f"{new} is stronger than {old}.",
        "worse": f"{new} is weaker than {old}.",
        "same": f"{new} is within {result['margin']:g} {unit(result)} of {old}.",
    }.get(result["verdict"], f"{new} was not told apart from {old}.")


def figures(result: Json) -> str:
    low, high = result["interval"]
    return (
        f"{result['difference']:+z.3f} {unit(result)} gained a match "
        f"(95% interval {low:+z.3f} to {high:+z.3f}), in {result['matches']:,} matches"
    )


def outcome(kind: str, new: str) -> str:
    return _OUTCOMES.get(kind, "A match").format(new=new)


def describe(result: Json) -> str:
    lines = [f"{result['verdict']}: {sentence(result)}", result["reason"]]
    if result["matches"]:
        faults = result["faults"]
        lines += (
            figures(result),
            f"Opponents: {', '.join(result['opponents'])}, at {result['seats']} seats",
            f"Faults: {result['new']} {faults['new']:,}, {result['old']} {faults['old']:,}, "
            f"opponents {faults['opponents']:,}. Nothing was rated.",
        )
    heading = None
    for each in result["replays"]:
        if heading != (heading := outcome(each["kind"], result["new"])) or each["side"] == "new":
            lines.append(f"{heading}:")
        lines.append(f"  {each['url']}  {result[each['side']]} in seat {each['seat']}")
    if result["draft"] and result["matches"] and result["verdict"] != "worse":
        lines.append(f"To make this draft your live version, submit challenge:{result['id']}")
    return "\n".join(filter(None, lines))


def main(words: Sequence[str], program: str | None = None) -> int:
    parser = new_parser(program, "Compare a draft with your live version. Nothing is rated.")
    parser.add_argument(
        "path",
        type=Path,
        nargs="?",
        help="a script, a folder or a zip, or challenge:ID to wait for that one again. Without "
        "it, your live version is compared with the first rival",
    )
    parser.add_argument(
        "--against",
        nargs="+",
        action="extend",
        default=[],
        metavar="ALIAS",
        help="the opponents. Default: your live version and the best quick rivals",
    )
    parser.add_argument("--stop", action="store_true", help="end challenge:ID with what it has")
    given, next_line = parser.parse_args(words), time.monotonic() + _PROGRESS_SECONDS / 2

    def remark(text: str) -> None:
        show(text, sys.stderr)

    def on_progress(so_far: Json) -> None:
        nonlocal next_line
        if time.monotonic() >= next_line:
            next_line = time.monotonic() + _PROGRESS_SECONDS
            remark(f"So far: {figures(so_far)}")

    def work(server: Server) -> tuple[Json, str, bool]:
        result = challenge(given.path, given.against, server, remark, on_progress, stop=given.stop)
        return result, describe(result), True

    return run(given, work)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
