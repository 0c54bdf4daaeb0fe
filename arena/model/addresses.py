"""Where a key, a bot's code or a deal may be sent."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit


def is_private(url: str) -> bool:
    """Whether it has TLS, or is on this machine."""
    place = urlsplit(url)
    with suppress(ValueError):
        if ip_address(place.hostname or "").is_loopback:
            return True
    return place.hostname == "localhost" or place.scheme in ("https", "tls")
