"""A real Caddy on loopback, with the manual's own Caddyfile and a certificate that it makes."""

import os
import re
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress
from types import SimpleNamespace

from tests import needs
from tests.command import REPOSITORY, wait_until

_OFFLINE = """{
    admin off
    default_bind 127.0.0.1
    local_certs
    skip_install_trust
    auto_https disable_redirects
    ocsp_stapling off
    servers {
        protocols h1 h2
    }
}
"""


def from_the_manual(start):
    """The block of code that starts so."""
    manual = "".join(page.read_text() for page in (REPOSITORY / "docs").glob("*.md"))
    return re.search(rf"```\w*\n({re.escape(start)}.*?)```", manual, re.DOTALL)[1]


@contextmanager
def caddy(folder, upstream_port):
    program, site = needs.program("caddy"), from_the_manual("arena.example.org {")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, folder = f"https://127.0.0.1:{port}", folder / "caddy"
    site = site.replace("127.0.0.1:8000", f"127.0.0.1:{upstream_port}")
    folder.mkdir()
    (folder / "Caddyfile").write_text(_OFFLINE + site.replace("arena.example.org", url))
    root = folder / "caddy/pki/authorities/local/root.crt"
    own = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))

    def is_up():
        assert process.poll() is None, (folder / "log").read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as plain:
            trust = ssl.create_default_context(cafile=root)
            trust.wrap_socket(plain, server_hostname="127.0.0.1").close()
            return True
        return False

    with (folder / "log").open("w") as log:
        how = {"cwd": folder, "env": {"PATH": os.defpath} | own, "stdout": log, "stderr": log}
        process = subprocess.Popen([program, "run"], **how)
    try:
        wait_until(is_up)
        yield SimpleNamespace(url=url, port=port, root=root)
    finally:
        process.kill()
        process.wait()
