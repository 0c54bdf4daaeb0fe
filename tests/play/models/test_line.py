"""Every way in which a provider answers or fails, through the real client."""

import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from itertools import pairwise

import pytest

from arena.errors import ModelFailure
from arena.play.models.line import Line
from arena.play.models.provider import Attempt, Provider, Verdict
from arena.settings import read_settings
from tests.model_server import HANG_UP, ModelServer, Response, completion, failure

KEY = "sk-Zq7vX2mK9pW4tB8nR3yH"
PRICES = {"input_price": 1000, "output_price": 2000}
NOW = {"retry-after-ms": "1"}


class Caller:
    def __init__(self, server, folder):
        self.server, self.folder, self.remarks, self.provider = server, folder, [], Provider()

    def open(self, answer, **settings):
        self.server.answer = answer
        (self.folder / "arena.toml").write_text(self.server.settings(**settings))
        model = read_settings(self.folder / "arena.toml").models["small"]
        self.line = Line(model, self.remarks.append, 0, 0.0)
        return self

    def ask(self, text="mine"):
        messages = [{"role": "user", "content": text}]
        return self.line.call(messages, self.provider.send, lambda cost: None)

    def many(self, count):
        def ask(_):
            try:
                return self.ask().text
            except ModelFailure as error:
                return error

        with ThreadPoolExecutor(40) as threads:
            return list(threads.map(ask, range(count)))

    def stopped(self):
        with pytest.raises(ModelFailure) as caught:
            self.ask()
        return str(caught.value)


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def line(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SMALL_KEY", f" {KEY}\n")
    caller = Caller(server, tmp_path)
    yield caller.open
    caller.provider.close()


def test_a_request_has_the_organisers_settings_and_the_bots_text_alone(line, server):
    reply = line(lambda _: "yes", temperature=0, key_env="SMALL_KEY", **PRICES).ask()
    (request,) = server.requests
    messages = [{"role": "user", "content": "mine"}]
    usual = {"model": "stand-in", "max_tokens": 1000}
    assert request.body == {"messages": messages, "temperature": 0, **usual}
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("yes", 100, 10)
    assert reply.cost == pytest.approx(0.12)


def test_no_openai_variable_reaches_a_server_that_did_not_name_it(line, server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {KEY}\nAuthorization: {KEY}")
    with ModelServer() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        monkeypatch.setenv("http_proxy", other.url)
        line(lambda _: "yes").ask()
    assert not other.requests
    assert KEY not in str(server.requests)
    assert "authorization" not in server.requests[0].headers


@pytest.mark.parametrize(
    ("response", "error", "text", "reasoning"),
    [
        (completion("a", reasoning_content="why"), None, "a", "why"),
        (completion("a", reasoning="why", tokens=None), None, "a", "why"),
        (completion("<think>why</think>\n\na"), None, "a", "why"),
        (completion([{"type": "text", "text": "a"}]), None, "a", ""),
        (completion(f"\ud800 {KEY}"), None, "? [key]", ""),
        (completion("MOVE 1", "length"), "truncated", "MOVE 1", ""),
        (completion(None, "length", reasoning="wh"), "truncated", "", "wh"),
        (completion("<think>MOVE 1"), "empty", "", "MOVE 1"),
        (completion(None, reasoning_content="why"), "empty", "", "why"),
        (completion(" "), "empty", " ", ""),
        (completion(None, refusal="No."), "filtered", "No.", ""),
        (completion(None, "content_filter"), "filtered", "", ""),
        (failure(400, code="context_length_exceeded"), "too_long", "", ""),
        (failure(500, type="exceed_context_size_error"), "too_long", "", ""),
        (
            Response(400, {"message": "This model's maximum context length is 9"}),
            "too_long",
            "",
            "",
        ),
        (failure(429, "Request too large for m on tokens per min"), "too_long", "", ""),
        (Response(413, b"<html>"), "too_long", "", ""),
        (failure(400, code="content_filter"), "filtered", "", ""),
        (failure(400, code="invalid_prompt"), "filtered", "", ""),
    ],
)
def test_what_comes_back_to_the_bot_at_once(line, server, response, error, text, reasoning):
    reply = line(lambda _: response, key_env="SMALL_KEY").ask()
    assert (reply.error, reply.text, reply.reasoning) == (error, text, reasoning)
    assert len(server.requests) == 1
    assert bool(reply.input_tokens) == (response.status == 200)


@pytest.mark.parametrize(
    "bad",
    [
        failure(500, headers=NOW),
        failure(503, "Loading model", headers=NOW),
        failure(408, headers=NOW),
        failure(429, code="rate_limit_exceeded", headers=NOW),
        failure(400, headers=NOW | {"x-should-retry": "true"}),
        failure(200, "upstream failed", headers=NOW),
        Response(200, b"<html>", NOW),
        Response(200, {"choices": []}, NOW),
        Response(200, completion("half", "abort").body, NOW),
        HANG_UP,
    ],
)
def test_a_passing_failure_is_tried_again_and_not_counted(line, bad):
    caller = line(lambda request: bad if request.number == 1 else "yes")
    assert (caller.ask().text, caller.line.calls) == ("yes", 1)


def test_a_time_out_is_tried_again_and_counted_at_its_dearest(line):
    def answer(request):
        time.sleep(1.5 * (request.number == 1))
        return "yes"

    caller = line(answer, timeout=1, **PRICES)
    assert (caller.ask().text, caller.line.calls) == ("yes", 2)
    assert caller.line.cost > 2


@pytest.mark.parametrize("form", ["seconds", "milliseconds", "date"])
def test_it_waits_as_long_as_the_headers_ask(line, server, form):
    def answer(request):
        headers = {
            "seconds": {"Retry-After": "0.6"},
            "milliseconds": {"retry-after-ms": "600", "Retry-After": "0"},
            "date": {"Retry-After": formatdate(time.time() + 1.6, usegmt=True)},
        }
        return failure(429, headers=headers[form]) if request.number == 1 else "yes"

    line(answer).ask()
    assert [b.time - a.time >= 0.59 for a, b in pairwise(server.requests)] == [True]


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (failure(401, f"Incorrect API key provided: {KEY}"), "refused the key (401). Check SMALL"),
        (failure(429, f"Key {KEY[:6]}***{KEY[-4:]}", "insufficient_quota"), "quota or credit"),
        (failure(402), "quota or credit"),
        (failure(404, "at http://127.0.0.1:1/v1"), "no such model"),
        (Response(307, b"", {"Location": "/elsewhere"}), "no such model or path"),
        (failure(429, headers={"Retry-After": "7200"}), "asks to wait 7,200 s"),
        (failure(429, headers=NOW), "rate limit (429), and has been for 0.2 s"),
        (failure(400, f"Unsupported parameter, for {KEY}"), "refuses the request (400)"),
        (failure(502, headers=NOW), "failed (502). That has lasted for over 0.2 s"),
        (HANG_UP, "cannot be reached"),
    ],
)
def test_what_stops_the_run_names_its_cause_and_no_secret(line, server, response, cause):
    caller = line(lambda _: response, key_env="SMALL_KEY", patience=0.2)
    said = caller.stopped()
    assert cause in said
    for secret in (KEY[:6], KEY[-4:], "127.0.0.1"):
        assert secret not in said + str(caller.remarks)
    before = len(server.requests)
    assert (caller.stopped(), len(server.requests)) == (said, before)


@pytest.mark.parametrize(("value", "cause"), [("", "is not set"), ("k\u00e9y", "holds characters")])
def test_a_key_that_is_missing_makes_no_request(line, server, monkeypatch, value, cause):
    monkeypatch.setenv("SMALL_KEY", value)
    assert f"SMALL_KEY {cause}" in line(None, key_env="SMALL_KEY").stopped()
    assert not server.requests


@pytest.mark.parametrize(
    ("provoked", "error"),
    [
        (failure(500, "Conversation roles must alternate", headers=NOW), "unanswered"),
        (HANG_UP, "unanswered"),
        (failure(400, "insufficient_quota 401"), "refused"),
        (failure(403), "refused"),
        (failure(500, headers={"x-should-retry": "false"}), "refused"),
    ],
)
def test_a_failure_that_follows_the_bots_request_is_the_bots(line, provoked, error):
    caller = line(lambda request: provoked if request.prompt == "mine" else "OK", patience=0.1)
    assert caller.ask().error == error
    assert caller.ask("another").text == "OK"


def slow_for_the_bot(seconds):
    return lambda request: time.sleep(seconds * (request.prompt == "mine")) or "OK"


def test_an_answer_that_always_takes_longer_than_the_timeout_is_waited_for(line, server):
    caller = line(slow_for_the_bot(0.7), timeout=0.5, patience=0.01)
    assert caller.ask().text == "OK"
    assert any("small is slow" in each for each in caller.remarks)
    before = len(server.requests)
    assert (caller.ask().text, len(server.requests)) == ("OK", before + 1)


@pytest.mark.parametrize(
    ("verdict", "cause"), [(Verdict.TIMED_OUT, "Raise timeout"), (Verdict.LIMITED, "has been for")]
)
def test_a_time_out_or_a_rate_limit_is_never_the_bots(line, verdict, cause):
    def send(model, messages):
        if messages[0]["content"] != "mine":
            return Attempt(Verdict.DONE)
        waits.append(model.timeout)
        return Attempt(verdict)

    caller, waits = line(None, timeout=100, patience=0.01), []
    with pytest.raises(ModelFailure, match=cause):
        caller.line.call([{"role": "user", "content": "mine"}], send, lambda cost: None)
    assert max(waits) == (800 if verdict is Verdict.TIMED_OUT else 100)


def test_an_outage_that_ends_at_the_last_moment_is_not_blamed_on_the_bot(line, server):
    def answer(request):
        is_over = any(each.prompt != "mine" for each in server.requests)
        return "yes" if is_over else failure(500, headers=NOW)

    assert line(answer, patience=0.1).ask().text == "yes"


@pytest.mark.parametrize(
    ("cap", "named"), [({"max_calls": 13}, "13 calls"), ({"max_cost": 5, **PRICES}, "5 on cost")]
)
def test_a_cap_holds_with_many_calls_under_way(line, server, cap, named):
    caller = line(lambda _: completion("yes", tokens=(20, 100)), max_tokens=100, **cap)
    answers = caller.many(60)
    assert answers.count("yes") == len(server.requests) == cap.get("max_calls", 22)
    assert caller.line.cost <= 5
    assert all(named in str(each) for each in answers if each != "yes")


def test_the_calls_at_once_follow_the_rate_limit(line, server):
    def answer(request):
        if request.crowd > 3:
            return failure(429, headers={"retry-after-ms": "20"})
        time.sleep(0.05)
        return "yes"

    caller = line(answer)
    assert caller.many(60) == ["yes"] * 60
    assert len(server.requests) < 100  # Without adapting, each round of 3 has 29 refusals.
    server.answer, before = lambda _: "yes", caller.line.at_once
    caller.many(40)
    assert caller.line.at_once > before + 2
