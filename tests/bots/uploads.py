"""Builds entries as people send them."""

import stat
import zipfile

BOT = (
    b'from arena_protocol import run\n\nif __name__ == "__main__":\n    run(lambda t: t.legal[0])\n'
)


def bot(top="", main="run(act)"):
    return (
        f"from arena_protocol import run\n{top}\ndef act(turn):\n    return turn.legal[0]\n"
        f"if __name__ == '__main__':\n    {main}\n"
    )


def make_folder(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def make_zip(path, files, links=(), method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        for name, target in links:
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(member, target)
    return path
