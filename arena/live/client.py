"""Sends a bot to a live contest, and prints its try-out.

    python submit.py bot.py --to https://arena.example.org

The token is read from ARENA_TOKEN, or else asked for. This one file is `arena submit --to` and the
starter kit's submit.py, so it uses only the standard library, and runs on any system.
"""

import argparse
import getpass
import io
import ipaddress
import json
import os
import posixpath
import re
import secrets
import sys
import time
import tomllib
import unicodedata
import urllib.error
import urllib.request
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

PASSED = ("new", "updated", "restored", "unchanged")
MAX_BYTES = 512 * 2**20
NOT_PLAYED = 422
"""The status of the error for a challenge that was taken, and then refused."""
_TIMEOUT_SECONDS, _OUTAGE_SECONDS = 60, 300
_STARTER = re.compile(rb"^# starter (\w+/\w+\.\w+) (\d{1,10})\b", re.MULTILINE)
_CACHES = ("__pycache__", "__macosx", "site-packages")
_OUTPUT_MARKS = ("CMakeCache.txt", "CACHEDIR.TAG", "maven-status")
_ENVIRONMENT_MARKERS = {"pyvenv.cfg", "conda-meta"}
_ENVIRONMENT_PARTS = {*_ENVIRONMENT_MARKERS, "bin", "include", "lib", "lib64", "scripts", "share"}


class RemoteError(Exception):
    def __init__(self, message: str, status: int | None = 400) -> None:
        super().__init__(message)
        self.status = status
        """As in HTTP. None if the server gave no answer."""


@dataclass(frozen=True)
class Receipt:
    id: str
    status: str
    bot: str
    version: int | None
    reason: str | None


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The token must go only where the user said."""

    def redirect_request(self, *_: object) -> None:
        return None


class Server:
    def __init__(self, url: str, token: str, *, insecure: bool = False) -> None:
        if not re.fullmatch(r"https?://[^\s/?#@]+(/[!-~]*)?", url.strip()):
            raise RemoteError("--to is the contest's address, such as https://arena.example.org.")
        # People paste the address of the page that they are on, or their whole link.
        self.url = re.sub(r"/(join|me|\w+\.html)?$", "", re.split("[?#]", url.strip())[0])
        is_local = _is_loopback(self.url)
        if self.url.startswith("http:") and not (is_local or insecure):
            raise RemoteError(
                f"{self.url} is not https, so others on the network could read your token. "
                "Nothing was sent. Use the contest's https address or, if it has none and you "
                "trust this network, add --insecure."
            )
        # A proxy would take the token off this machine.
        proxies = urllib.request.ProxyHandler({} if is_local else None)
        self._opener = urllib.request.build_opener(_NoRedirects, proxies)
        self._token = token.strip().strip("\"'").rpartition("#")[2]
        if not re.fullmatch(r"[!-~]+", self._token):
            raise RemoteError("Set ARENA_TOKEN to your token: what follows the # in your link.")

    def ask(self, path: str, body: bytes | None = None, kind: str = "text/plain") -> Any:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": kind}
        if body is not None:
            headers["Content-Length"] = str(len(body))
        try:
            # As a file, so that the timeout is for each piece, and not for a whole slow upload.
            pieces = None if body is None else io.BytesIO(body)
            request = urllib.request.Request(self.url + path, pieces, headers)
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            message = f"{self.url} answered {error.code}. Is that the contest's address?"
            if place := error.headers.get("Location"):
                message = f"{self.url} has moved to {place}. Give its new address to --to."
            with error, suppress(ValueError, LookupError, TypeError, OSError, HTTPException):
                message = str(json.load(error)["error"])
            raise RemoteError(message, error.code) from None
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise RemoteError(f"{self.url} cannot be reached: {cause}.", None) from None
        except ValueError:
            raise RemoteError(f"{self.url} does not answer as a contest does.") from None

    def send(self, path: str, bot: Path | None, fields: Sequence[tuple[str, str]] = ()) -> Any:
        boundary = secrets.token_hex(16)
        parts = [(f'"{key}"', text.encode(errors="replace")) for key, text in fields]
        if bot:
            name, content = _pack(bot)
            name = re.sub(r'["\\\r\n]', "_", name)
            path += "?name=" + quote(name, errors="replace")  # For a refusal before its bytes.
            parts.append((f'"file"; filename="{name}"', content))
        if not parts:
            return self.ask(path, b"")
        head = f"--{boundary}\r\nContent-Disposition: form-data; name="
        body = b"".join(
            f"{head}{names}\r\n\r\n".encode(errors="replace") + data + b"\r\n"
            for names, data in parts
        )
        body += f"--{boundary}--\r\n".encode()
        return self.ask(path, body, f"multipart/form-data; boundary={boundary}")

    def watch(
        self, path: str, pause: Callable[[float], None], most_seconds: float = 10
    ) -> Iterator[Any]:
        """Asks again and again, and ever less often: a long wait means a crowd."""
        began = heard = time.monotonic()
        while True:
            pause(min(most_seconds, 0.2 + (time.monotonic() - began) / 4))
            try:
                answer, heard = self.ask(path), time.monotonic()
            except RemoteError as error:
                # The server may be restarting, and what it has taken outlasts that.
                is_passing = error.status in (None, 429, 502, 503, 504)
                if not is_passing or time.monotonic() - heard > _OUTAGE_SECONDS:
                    raise
            else:
                yield answer

    @contextmanager
    def as_a_contest(self) -> Iterator[None]:
        """Around the reading of its answers."""
        try:
            yield
        except (LookupError, TypeError):
            raise RemoteError(f"{self.url} does not answer as a contest does.") from None


def _is_loopback(url: str) -> bool:
    with suppress(ValueError):
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    return False


def challenge_id(path: Path | None) -> str | None:
    """`challenge:ID` stands for that challenge, or its draft."""
    found = re.fullmatch(r"challenge:(\w+)", str(path), re.ASCII)
    return found[1] if found else None


def submit(
    path: Path,
    server: Server,
    remark: Callable[[str], None],
    pause: Callable[[float], None] = time.sleep,
) -> Receipt:
    """Waits for the verdict. A refused bot is a receipt too."""
    if id := challenge_id(path):
        answer = server.ask(f"/api/challenges/{id}/submit", b"")
    else:
        answer = server.send("/api/submissions", path)
    with server.as_a_contest():
        answers = server.watch(f"/api/submissions/{answer['id']}", pause)
        remark("The server has your bot, and will try it out even if you stop waiting.")
        answer = next(each for each in answers if each["status"] != "waiting")
        for note in answer.get("notes", ()):
            remark(str(note))
        if answer.get("match"):
            remark(f"Watch its try-out: {server.url}/replays/{answer['match']}.html")
        return Receipt(*(answer[key] for key in ("id", "status", "bot", "version", "reason")))


def describe(receipt: Receipt) -> str:
    label = f"{receipt.bot}@{receipt.version}"
    if receipt.status in PASSED:
        return {
            "unchanged": f"{label} has these very files, and goes on playing.",
            "restored": f"Passed. These are the files of {label}, which plays again.",
        }.get(receipt.status, f"Passed. It plays as {label}.")
    outcome = receipt.reason or f"It was not taken: its status is {receipt.status}."
    return outcome + f"\n{label} goes on playing." * (receipt.version is not None)


def _pack(path: Path) -> tuple[str, bytes]:
    """A file as it is, or a folder as a zip."""
    name, matched = Path(os.path.abspath(path)).name, set[str]()
    try:
        if not (path.is_dir() or path.is_file()):
            raise RemoteError(f"There is no file or folder {path}.", 404)
        files = list(_files(path, path, [], matched)) if path.is_dir() else [path]
        if sum(file.stat().st_size for file in files) > MAX_BYTES:
            raise RemoteError(f"{path} is over {MAX_BYTES >> 20} MB, which no contest takes.")
        if not path.is_dir():
            return name, path.read_bytes()
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for file in files:
                archive.write(file, file.relative_to(path))
            # An empty folder says that an item of `exclude` met something, but never what.
            for each in sorted(filter(str.isprintable, matched)):
                archive.mkdir(each)
        return f"{name}.zip", packed.getvalue()
    except (OSError, UnicodeError) as error:
        raise RemoteError(f"{path} cannot be read: {error}.") from None


def _files(folder: Path, top: Path, exclude: Sequence[str], matched: set[str]) -> Iterator[Path]:
    """Without the bulk of what the server would leave out anyway, so that the upload is small."""
    paths = sorted(folder.iterdir())
    names = {path.name.lower() for path in paths}
    is_environment = bool(names & _ENVIRONMENT_MARKERS)
    # `python -m venv .` mixes an environment with the bot's own files.
    if is_environment and folder != top and not any(x.endswith((".py", "bot.toml")) for x in names):
        return
    _refuse_changed_starters(folder)
    here = folder.relative_to(top).as_posix()
    exclude = [*exclude, *(_plain(f"{here}/{each}") for each in _exclusions(folder))]
    for path in paths:
        name, inside = path.name.lower(), _plain(path.relative_to(top).as_posix())
        is_bulk = name in _CACHES or (is_environment and name in _ENVIRONMENT_PARTS)
        items = [each for each in exclude if name != "bot.toml" and _matches(inside, each)]
        matched.update(items)
        if name[0] == "." or is_bulk or items or _is_needless_build(path, top):
            continue
        if path.is_symlink() and (path.is_dir() or top.resolve() not in path.resolve().parents):
            raise RemoteError(f"{path} is a link. Put a copy in its place.")
        if path.is_dir():
            yield from _files(path, top, exclude, matched)
        elif path.is_file():
            yield path


def _refuse_changed_starters(kit: Path) -> None:
    """As the server would, if it were sent them."""
    listed = (kit / "bot.toml").read_bytes() if (kit / "bot.toml").is_file() else b""
    for name, checksum in _STARTER.findall(listed):
        path = kit / name.decode()
        if path.is_file() and zlib.crc32(b"".join(path.read_bytes().split())) != int(checksum):
            raise RemoteError(
                f"{name.decode()} was changed, but the whole kit means its Python bot. Nothing was "
                f"sent. Name the folder {path.parent} instead. To send the Python bot, take the "
                f"line with {name.decode()} out of bot.toml."
            )


def _is_needless_build(path: Path, top: Path) -> bool:
    """What Cargo, CMake or Maven wrote, unless a `run` command or Python may need it."""
    if not any((path / name).exists() for name in _OUTPUT_MARKS):
        return False
    if any((path / name).exists() for name in ("CMakeLists.txt", "bot.toml")):
        return False
    settings = [_settings(each.parent) for each in top.rglob("bot.toml")]
    if any("run" in each for each in settings):
        return False
    scripts = (each.relative_to(top).as_posix() for each in top.rglob("*.py"))
    is_built = _settings(top).get("lang", "python") != "python"
    return is_built or all("/." in f"/{each}" for each in scripts)


def _exclusions(folder: Path) -> list[str]:
    listed = _settings(folder).get("exclude")
    return [_plain(x) for x in listed if isinstance(x, str)] if isinstance(listed, list) else []


def _settings(folder: Path) -> dict[str, Any]:
    """Its bot.toml. What is wrong with that file is for the server to say."""
    with suppress(OSError, ValueError, RecursionError):
        data = (folder / "bot.toml").read_bytes()
        return tomllib.loads(data.decode(json.detect_encoding(data)))
    return {}


def _matches(path: str, item: str) -> bool:
    start, star, end = item.partition("*")
    return path.startswith(start) and path.endswith(end, len(start)) if star else path == item


def _plain(path: str) -> str:
    return unicodedata.normalize("NFC", posixpath.normpath(path.replace("\\", "/")))


def find_token() -> str:
    token = os.environ.get("ARENA_TOKEN", "")
    if not token and sys.stdin and sys.stdin.isatty():
        with suppress(EOFError):
            return getpass.getpass("Paste your link or token, which will not be shown: ")
    return token


def show(text: str, stream: Any) -> None:
    """A server's text must not steer the terminal, or fail in its encoding."""
    plain = "".join(x if x.isprintable() or x in "\n\t" else ascii(x)[1:-1] for x in text)
    encoding = stream.encoding or "ascii"
    print(plain.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def new_parser(program: str | None, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(program, description=description)
    parser.add_argument("--to", required=True, metavar="URL", help="the contest's address")
    parser.add_argument("--insecure", action="store_true", help="allow an address without https")
    parser.add_argument("--json", action="store_true", help="print the result, or {error}, as JSON")
    return parser


def run(given: argparse.Namespace, work: Callable[[Server], tuple[object, str, bool]]) -> int:
    """`work` gives its result as data and as text, and whether it is a success."""
    try:
        data, text, is_good = work(Server(given.to, find_token(), insecure=given.insecure))
    except RemoteError as error:
        data, text, is_good = {"error": str(error)}, str(error), False
    except KeyboardInterrupt:
        return 130
    if not is_good:
        show(f"Error: {text}", sys.stderr)
    if given.json or is_good:
        show(json.dumps(data) if given.json else text, sys.stdout)
    return 0 if is_good else 1


def main(words: Sequence[str], program: str | None = None) -> int:
    parser = new_parser(program, "Send a bot to a live contest.")
    parser.add_argument(
        "path", type=Path, help="a script, a folder or a zip, or challenge:ID for that one's draft"
    )
    given = parser.parse_args(words)

    def work(server: Server) -> tuple[object, str, bool]:
        receipt = submit(given.path, server, lambda text: show(text, sys.stderr))
        return asdict(receipt), describe(receipt), receipt.status in PASSED

    return run(given, work)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
