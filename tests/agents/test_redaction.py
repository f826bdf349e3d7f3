"""Secrets stay out of records and frozen files, however they were printed, and other text stays as it is."""

import base64
import html
import json
import textwrap
from datetime import UTC, datetime
from urllib.parse import quote, quote_plus

import pytest

from sredrill.agents.outcome import note, redacted
from sredrill.agents.redaction import Redactor
from sredrill.api.change import Change
from sredrill.api.grant import AccessLog, Read
from sredrill.environments.frozen.hiding import Hider, private_values
from sredrill.environments.frozen.model import Scene

KEY = 'sk-Zq81/mVt+Xw40 pLr7&"uYe2=Hn65dKc93'
AT = datetime(2026, 3, 2, tzinfo=UTC)


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def wrapped(text, between):
    return between.join(textwrap.wrap(text, 9, drop_whitespace=False))


FORMS = {
    "plain": str,
    "quoted": quote,
    "form": quote_plus,
    "quoted twice": lambda key: quote(quote(key, safe="")),
    "JSON": lambda key: json.dumps(key)[1:-1],
    "JSON in JSON": lambda key: json.dumps(json.dumps(key).replace("/", "\\/"))[3:-3],
    "HTML": html.escape,
    "hex": lambda key: key.encode().hex(),
    "wrapped": lambda key: wrapped(key, "\r\n    "),
    "wrapped in JSON": lambda key: json.dumps(wrapped(key, "\n"))[1:-1],
    "in a coloured box": lambda key: wrapped(key, "\x1b[0m │\n│ \x1b[1;31m"),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=list(FORMS))
@pytest.mark.parametrize("stored", [KEY, f"{KEY}\n"])
def test_a_key_is_redacted_in_any_form(stored, form):
    said = f"Sent é {form(KEY)}, then {form(KEY)} again."
    assert Redactor([stored]).text(said) == "Sent é [redacted], then [redacted] again."


@pytest.mark.parametrize("key", [KEY, "hunter2", "admin"])
@pytest.mark.parametrize("login", ["a:{}", "ab:{}", "abc:{}\n", "{}:"])
def test_a_key_is_redacted_in_basic_authentication(key, login):
    said = f"Authorization: Basic {encoded(login.format(key))} or Basic {encoded('an:other')}"
    assert Redactor([key]).text(said) == f"Authorization: Basic [redacted] or Basic {encoded('an:other')}"


@pytest.mark.parametrize("before", ["", "a", "ab"])
def test_a_key_inside_wrapped_base64_leaves_a_few_characters_at_most(before):
    said = wrapped(encoded(f"{before}{KEY}\n"), "\n")
    kept = Redactor([KEY]).text(said).replace("\n", "").split("[redacted]")
    assert len(kept) == 2 and all(len(part) <= 4 for part in kept)


@pytest.mark.parametrize("key", ["hunter2", "tiny", "p@ss/1", "482913", "swordfish"])
def test_a_short_key_is_redacted_as_a_whole_word(key):
    said = f"{key} x%3D{quote(key, safe='')} a\\n{key} \x1b[31m{key} {encoded(key).rstrip('=')} un{key}ed"
    shown = f"[redacted] x%3D[redacted] a\\n[redacted] \x1b[31m[redacted] [redacted] un{key}ed"
    assert Redactor([key]).text(said) == shown
    assert Hider([key]).model(Scene(since=AT, report=said)).report == shown
    assert Hider([key]).content(b"\xff\x07" + key.encode()) == b"\xff\x07[redacted]"


@pytest.mark.parametrize("word", ["none", "postgres", "5432", "x", "cart"])
def test_a_placeholder_or_a_public_name_is_redacted_only_where_it_stands_as_a_key(word):
    said = '{0} is down: db://{0}:{1}@{0}/ PASSWORD={1} {{"api_key": "{1}"}} Bearer {1}'
    redactor = Redactor([word], public="The service cart fails.")
    assert redactor.text(said.format(word, word)) == said.format(word, "[redacted]")


def test_a_secret_is_redacted_where_a_cut_fell_inside_it():
    redactor = Redactor(["sk-0123456789abcdefghij", "none", " \n"])
    assert (
        note("6789abcdefghij left none to sk-0123456789ab", redactor) == "[redacted] left none to [redacted]"
    )


def test_a_key_that_an_agent_wrote_into_the_application_is_redacted():
    change = Change(at=AT, channel="source", action="push", kind="Branch", name="fix", diff=f"+KEY={KEY}")
    asked = {"request": f"GET /{KEY}", "targets": [KEY], "status": 404, "outcome": "error"}
    read = Read(at=AT, channel="source", digest="", size=0, **asked)
    log = redacted(AccessLog(reads=[read], changes=[change]), Redactor([KEY]))
    assert log.changes[0].diff == "+KEY=[redacted]" and "Hn65dKc93" not in log.model_dump_json()


def test_a_secrets_short_settings_are_not_blanked_from_a_frozen_incident():
    data = {"sslmode": "require", "timeout": "30000ms", "db_password": "report", "login": "hunter2"}
    assert list(private_values(data)) == ["report", "hunter2"]
    hidden = Hider([json.dumps(data)]).model(Scene(since=AT, report="We require report and hunter2."))
    assert hidden.report == "We require [redacted] and [redacted]."


def test_the_credentials_of_a_file_that_is_logged_line_by_line_are_hidden():
    lines = [
        "timeout: 30s",
        "auth: true",
        'password = "tr0ub4dor"',
        "url: amqp://app:h0rse-b4ttery@mq/",
        "aGVsbG8gd29ybGQ=",
    ]
    hidden = [Hider(["\n".join(lines)]).content(line.encode()).decode() for line in lines]
    assert hidden == [*lines[:2], 'password = "[redacted]"', "url: amqp://app:[redacted]@mq/", "[redacted]"]
