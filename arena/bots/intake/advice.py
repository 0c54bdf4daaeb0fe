"""What to tell someone who sent a kind of file that is not a bot."""

from pathlib import PurePosixPath

_ARCHIVES = ".tar .gz .tgz .bz2 .xz .zst .rar .7z"
_OTHER_LANGUAGES = ".js .mjs .cjs .ts .c .cc .cpp .rs .go .java .jar .cs .rb .sh .exe"
_DOCUMENTS = ".pdf .doc .docx .odt .rtf .pages .xls .xlsx .csv .md .html"

_ADVICE = {
    **dict.fromkeys(
        _ARCHIVES.split(), "is a kind of archive that the arena does not open. Send a zip."
    ),
    **dict.fromkeys(
        _OTHER_LANGUAGES.split(),
        "is not Python. A bot in another language is a folder with a bot.toml that names its "
        'command, such as run = ["node", "bot.js"]. Submit that folder.',
    ),
    ".ipynb": "is a notebook. Export it as a script (jupyter nbconvert --to script) and send that.",
    ".zip": "is a zip inside the entry. Unpack it, or send that zip itself.",
}


def advice_on(path: str) -> str | None:
    """The rest of a sentence that starts with the file's name, for a file that may be a bot."""
    return _ADVICE.get(PurePosixPath(path).suffix.lower())


def is_document(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _DOCUMENTS.split()
