"""Names a program that was built for another kind of machine."""

import platform
import re
import sys

from arena.model.snapshot import Snapshot
from arena_protocol.text import printable

SEND_SOURCE = (
    "Send the source instead, with no `run` line in a bot.toml: the arena builds C, C++, Rust, Go "
    "and Java."
)

_ELF = b"\x7fELF"
_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe\0\0\0")
_PROCESSORS = {3: "32-bit x86", 40: "32-bit ARM", 62: "x86_64", 183: "aarch64", 243: "RISC-V"}
_LOADER = re.compile(rb"/[!-~]{0,200}/(ld-|linker)[!-~]{0,40}(?=\0)")


def other_system(content: bytes) -> str:
    """The system that a program is for, unless it is this one, or no program."""
    is_mach_o = content.startswith(_MACH_O) and content[7:8] < b"\x20"  # Else it is Java's.
    if is_mach_o and sys.platform != "darwin":
        return "macOS"
    return "Windows" if content.startswith(b"MZ") else ""


def is_program(content: bytes) -> bool:
    return b"\0" in content[:64] and (content.startswith(_ELF) or bool(other_system(content)))


def built_elsewhere(name: str, content: bytes) -> str:
    """A refusal, if the first bytes alone rule it out."""
    system = other_system(content)
    return system and f"{printable(name)} was built for {system}, not for Linux. {SEND_SOURCE}"


def explain_binary(snapshot: Snapshot, last_words: str) -> str | None:
    """Why a bot's own program did not start. Only a failure shows it: workers may differ."""
    name = snapshot.start.command[0].removeprefix("./")
    content = snapshot.files.get(name, b"")
    if not content.startswith(_ELF):
        return None
    processor = _PROCESSORS.get(int.from_bytes(content[18:20], "little"), "another processor")
    loader = _LOADER.search(content[:4096])
    if processor != platform.machine() and "cannot run" in last_words:
        cause = f"was built for {processor}, and this machine's processor is {platform.machine()}"
    elif loader and "cannot run" in last_words:
        library = "musl, as on Alpine" if b"musl" in loader[0] else "this machine lacks it"
        cause = f"was built for another C library ({library}): it needs {loader[0].decode()}"
    elif version := re.search(r"version `((?:GLIBC|GLIBCXX|CXXABI)_[\w.]+)' not found", last_words):
        cause = f"was built for a newer C or C++ library than this machine's: it needs {version[1]}"
    elif missing := re.search(r"error while loading shared libraries: ([^:\s]+)", last_words):
        cause = f"was built with the library {missing[1]}, which this machine lacks"
    elif "SIGILL" in last_words:
        cause = "may have been built for a newer processor, as with -march=native"
    else:
        return None
    return printable(f"{name} {cause}. {SEND_SOURCE}")
