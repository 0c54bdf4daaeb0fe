"""One request to a server of OpenAI's chat API, and what its outcome means.

The key is read here and nowhere else. Neither it nor the address is in anything that is returned.
"""

import os
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from arena.errors import missing_extra
from arena.model.language_models import BYTES_A_TOKEN, Model, Reply, size_of
from arena_protocol.asking import ErrorKind, Message
from arena_protocol.text import printable

MAX_ANSWER_CHARS = 100_000

# The client would add others from OPENAI_* variables, which are meant for one provider alone.
_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
_CLIENTS_OWN = "x-stainless-raw-response"  # It reads this one back.
_NO_QUOTA = {"insufficient_quota", "billing_hard_limit_reached", "billing_not_active"}
# Whatever the status: llama.cpp has sent 500 for a long prompt, and OpenAI sends 429 for one that
# is over the limit on tokens a minute.
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size_error|string_above_max_length|request too large"
    r"|maximum (context|model) length|prompt is too long|exceeds the (available )?context"
)
_FILTERED = re.compile(r"content_filter|content_policy_violation|invalid_prompt|was flagged")
_THOUGHTS = re.compile(r"\s*<think>(.*?)(?:</think>\s*|\Z)", re.DOTALL)
_WHY: dict[ErrorKind, str] = {
    "too_long": "The request is too long for the model.",
    "filtered": "The model or its provider declined this request.",
    "truncated": "The answer was cut off at the limit on tokens.",
    "empty": "The model gave no answer, or only its reasoning.",
}


class Verdict(Enum):
    DONE = auto()
    """The reply is the bot's to deal with, be it an answer or an error."""
    LIMITED = auto()
    FAILED = auto()
    UNREACHED = auto()
    TIMED_OUT = auto()
    REFUSED = auto()
    """For a cause that may be in the request, or in the settings."""
    STOP = auto()


@dataclass(frozen=True)
class Attempt:
    verdict: Verdict
    cause: str = ""
    """A clause in the arena's words, which entrants may see."""
    words: str = ""
    """The provider's own. They may name the account, so they are for the organiser alone."""
    wait: float | None = None
    """Seconds, if the provider asks for them."""
    reply: Reply = field(default_factory=Reply)


def lack(model: Model) -> str:
    """Why this machine cannot call the model, as a clause. Empty if it can."""
    if find_spec("openai") is None:
        return str(missing_extra("a call", "models"))
    if model.key_env and not re.fullmatch(r"[!-~]+", _key(model)):
        state = "holds characters that no key has" if _key(model) else "is not set"
        return f"the variable {model.key_env} {state}. Put the key in it"
    return ""


def _key(model: Model) -> str:
    return os.environ.get(model.key_env, "").strip() if model.key_env else ""


class Provider:
    """For any number of threads."""

    def __init__(self) -> None:
        self._clients: dict[str, Any] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        for client in list(self._clients.values()):
            client.close()

    def send(self, model: Model, messages: list[Message]) -> Attempt:
        if why := lack(model):
            return Attempt(Verdict.STOP, why)
        client = self._client(model)
        import openai

        request = {"model": model.model, "messages": messages, "extra_body": model.body}
        try:
            create = client.chat.completions.with_raw_response.create
            response = create(**request, timeout=model.timeout).http_response
        except openai.APITimeoutError:
            return Attempt(Verdict.TIMED_OUT, f"it gave no answer in {model.timeout:g} s (timeout)")
        except openai.APIConnectionError:
            cause = "its server cannot be reached. See that it runs, and check its url"
            return Attempt(Verdict.UNREACHED, cause)
        except openai.APIStatusError as error:
            response = error.response
        body = None
        with suppress(ValueError, RecursionError):
            body = response.json()
        if response.is_success:
            with suppress(LookupError, TypeError, AttributeError, ValueError):
                return Attempt(Verdict.DONE, reply=_read(body, model, messages))
        return _judge(response.status_code, response.headers, body, model)

    def _client(self, model: Model) -> Any:
        def sign(request: Any) -> None:
            for name in set(request.headers) - {*_HEADERS, _CLIENTS_OWN}:
                del request.headers[name]
            if model.key_env:
                request.headers["Authorization"] = f"Bearer {_key(model)}"

        with self._lock:
            if model.name not in self._clients:
                import openai  # An extra, and slow to load.

                http = openai.DefaultHttpxClient(
                    event_hooks={"request": [sign]},
                    follow_redirects=False,
                    trust_env=model.url.startswith("https:"),  # A proxy could read plain http.
                )
                self._clients[model.name] = openai.OpenAI(
                    base_url=model.url,
                    api_key="see sign",
                    max_retries=0,  # Each request is counted, and all tables slow down together.
                    http_client=http,
                )
            return self._clients[model.name]


def _read(body: Any, model: Model, messages: list[Message]) -> Reply:
    """Raises one of the usual errors if it is no chat completion."""
    choice, usage = body["choices"][0], body.get("usage") or {}
    message, ending = choice["message"], choice.get("finish_reason")
    if ending in ("error", "abort", "insufficient_system_resource"):
        raise ValueError(ending)
    text = message.get("content") or ""
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    # llama.cpp uses the first name, and Ollama the second. vLLM has used both.
    reasoning = message.get("reasoning_content") or message.get("reasoning") or ""
    if thoughts := _THOUGHTS.match(text):
        reasoning, text = reasoning + thoughts[1], text[thoughts.end() :]
    error: ErrorKind | None = None
    if ending == "content_filter" or message.get("refusal"):
        error, text = "filtered", message.get("refusal") or text
    elif ending == "length" or len(text) > MAX_ANSWER_CHARS:
        error = "truncated"
    elif not text.strip():
        error = "empty"

    def count(name: str, size: int) -> int:
        told = usage.get(name)
        return told if type(told) is int and 0 < told < 2**31 else -(-size // BYTES_A_TOKEN)

    def clean(said: str) -> str:
        said = said.replace(key, "[key]") if len(key := _key(model)) >= 8 else said
        return said[:MAX_ANSWER_CHARS].encode(errors="replace").decode()

    return Reply(
        clean(text),
        clean(reasoning),
        error,
        _WHY[error] if error else "",
        input_tokens=count("prompt_tokens", size_of(messages)),
        output_tokens=count("completion_tokens", len(text) + len(reasoning)),
    )


def _judge(status: int, headers: Mapping[str, str], body: Any, model: Model) -> Attempt:
    """A message may quote the bot's text. So only a status or a code can stop the run."""
    error = body.get("error", body) if isinstance(body, dict) else body
    error = error if isinstance(error, dict) else {"message": error or ""}
    codes, message = {str(error.get("code")), str(error.get("type"))}, str(error.get("message", ""))
    said, words = f"{' '.join(codes)} {message}".lower(), _without_secrets(message, model)
    if status == 401:  # Its words may quote the key, in any form.
        where = f"Check {model.key_env}" if model.key_env else "Name a key's variable in key_env"
        return Attempt(Verdict.STOP, f"its server refused the key (401). {where}")
    if status == 402 or codes & _NO_QUOTA:
        cause = f"the account's quota or credit is spent ({status}). Add to it at the provider"
        return Attempt(Verdict.STOP, cause, words)
    if status == 404 or 300 <= status < 400:
        cause = f"its server has no such model or path ({status}). Check its model and its url"
        return Attempt(Verdict.STOP, cause, words)
    kind: ErrorKind
    if status == 413 or _TOO_LONG.search(said) or _FILTERED.search(said):
        kind = "filtered" if _FILTERED.search(said) else "too_long"
        return Attempt(Verdict.DONE, words=words, reply=Reply(error=kind, message=_WHY[kind]))
    wait = _wait_asked(headers)
    if status == 429:
        return Attempt(Verdict.LIMITED, "it is over the provider's rate limit (429)", words, wait)
    usual = "true" if status in (408, 409) or not 400 <= status < 500 else "false"
    if headers.get("x-should-retry", usual) == "false":
        cause = f"its server refuses the request ({status}). Check the key and the model's settings"
        return Attempt(Verdict.REFUSED, cause, words)
    what = f"failed ({status})" if status >= 400 else "sent something that is no chat completion"
    return Attempt(Verdict.FAILED, f"its server {what}", words, wait)


def _wait_asked(headers: Mapping[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", given := headers.get(name, "").strip()):
            return float(given) * unit
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(given).timestamp() - time.time())
    return None


def _without_secrets(message: str, model: Model) -> str:
    """Providers quote a key whole, or only its ends."""
    key = _key(model)
    signs = [key[at : at + 4] for at in range(max(1, len(key) - 3))] if key else []
    signs.append(urlsplit(model.url).hostname or model.url)
    words = message[:2000].split()
    kept = ("[hidden]" if any(sign in word for sign in signs) else word for word in words)
    return printable(" ".join(kept))[:500]
