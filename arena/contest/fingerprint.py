"""Recognises copies of the same code, without parsing or running it."""

import hashlib
import re
from pathlib import PurePosixPath

from arena.model.decoding import skim_text
from arena.model.snapshot import Snapshot


def _quoted(quote: str, *, multiline: bool) -> str:
    """Never backtracks, and needs no closing quote, so that any source takes linear time."""
    plain = f"[^\\\\{quote[0]}]" if multiline else f"[^\\\\{quote[0]}\\n]"
    return rf"{quote}(?:{plain}++|\\.|(?!{quote}){quote[0]})*+(?:{quote})?"


def _syntax(long_quotes: tuple[str, ...], comment: str) -> re.Pattern[str]:
    strings = [_quoted(quote, multiline=True) for quote in long_quotes]
    strings += [_quoted(quote, multiline=False) for quote in "\"'"]
    return re.compile(f"(?P<string>{'|'.join(strings)})|{comment}", re.DOTALL)


_HASH_COMMENTS = _syntax(('"""', "'''"), r"#[^\n]*")
_SLASH_COMMENTS = _syntax(("`",), r"//[^\n]*|/\*.*?(?:\*/|\Z)")
_SYNTAX = {
    **dict.fromkeys((".py", ".toml", ".sh", ".rb"), _HASH_COMMENTS),
    **dict.fromkeys(
        (".js", ".mjs", ".cjs", ".ts", ".c", ".h", ".cc", ".cpp", ".hpp", ".go", ".rs", ".java"),
        _SLASH_COMMENTS,
    ),
}


def code_fingerprint(snapshot: Snapshot) -> str:
    """Equal for copies that differ only in line endings, BOM, comments or blank lines."""
    digest = hashlib.sha256()
    for path, content in snapshot.files.items():
        for part in (path.encode(), _essence(path, content)):
            digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()


def _essence(path: str, content: bytes) -> bytes:
    syntax = _SYNTAX.get(PurePosixPath(path).suffix.lower())
    if syntax is None and b"\0" in content:
        return content
    text = skim_text(content)
    if syntax:
        # Folding a string onto one line keeps its blank lines, which are part of the code.
        text = syntax.sub(lambda found: (found["string"] or "").replace("\n", "\r"), text)
    return "\n".join(filter(None, map(str.rstrip, text.split("\n")))).encode()
