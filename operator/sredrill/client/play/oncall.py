"""Commands for the incident that this folder belongs to.

oncall page                         Print the page. It waits for one to open.
oncall tools                        List the tools and their arguments.
oncall call TOOL [NAME=VALUE ...]   Call a tool. One JSON object may stand for the arguments.
                                    NAME@FILE takes the value from a file, and NAME@- from standard input.
oncall call --whole TOOL ...        The same, with up to 8 MiB of output, for a pipe or a file.
oncall kubectl ARGUMENT ...         Run kubectl against the incident's cluster.
oncall answer [FILE]                Hand in the answer, from a file or standard input. It is final.
"""

# This file is copied to the player's folder. It uses the standard library alone, so that it starts at once.

import fcntl
import io
import json
import os
import re
import signal
import sys
import time
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Object = dict[str, Any]

STATE, LOCK = ".oncall.json", ".oncall.lock"
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FROM_FILE = re.compile(r"(\w+)@(.+)")
_ARGUMENT_CHARACTERS = 2**20
_RECORDING_SECONDS = 20
"""A repair is watched for minutes before it is recorded, and a coding agent's shell would not wait."""
_STOPPED = "The incident is over: the command that served it has stopped."


class Refused(Exception):
    """Its message is for the player."""


def show(text: str) -> None:
    """Logs are other people's text, so the terminal must not obey their escape sequences."""
    print(
        _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text.rstrip("\n")), flush=True
    )


def _is_served(folder: Path) -> bool:
    with (folder / LOCK).open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _next_state(folder: Path, after: str | None = None) -> Object:
    """Waits for the end, or for a page other than the one whose id is `after`."""
    deadline = time.monotonic() + _RECORDING_SECONDS
    while not after or time.monotonic() < deadline:
        served = _is_served(folder)
        state: Object = json.loads((folder / STATE).read_bytes())
        if "ended" in state:
            return state
        if not served:
            return {"ended": _STOPPED}
        if state.get("id", after) != after:
            return state
        time.sleep(0.1)
    return {"ended": "It is being recorded. If the question has a follow-up, `oncall page` will show it."}


def _open_page(folder: Path) -> Object:
    state = _next_state(folder)
    if "ended" in state:
        raise Refused(f"No page is open. {state['ended']}")
    return state


def _post(page: Object, path: str, body: Object) -> bytes:
    connection = HTTPConnection(urlsplit(page["url"]).netloc, timeout=300)
    headers = {
        "Authorization": f"Bearer {page['token']}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    try:
        connection.request("POST", path, json.dumps(body).encode(), headers)
        response = connection.getresponse()
        content = response.read()
    except (OSError, HTTPException) as error:
        raise Refused(f"The gateway did not answer ({error}). Try again.") from None
    finally:
        connection.close()
    if response.status == 401:
        raise Refused("This page has closed: it was answered, or its time ran out.")
    if response.status != 200:
        raise Refused(content.decode(errors="replace").strip())
    return content


def _mcp(page: Object, method: str, params: Object) -> Object:
    reply = json.loads(_post(page, "/mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
    if "error" in reply:
        raise Refused(reply["error"]["message"])
    return dict(reply["result"])


def _tools(page: Object) -> dict[str, Object]:
    return {tool["name"]: tool for tool in _mcp(page, "tools/list", {})["tools"]}


def _types(shape: Object) -> list[str]:
    return [each.get("type", "any") for each in shape.get("anyOf", [shape]) if each.get("type") != "null"]


def _described(tool: Object) -> str:
    schema, lines = tool["inputSchema"], [f"{tool['name']}: {tool['description']}"]
    for name, shape in schema["properties"].items():
        facts = ["|".join(map(str, shape.get("enum", _types(shape))))]
        facts += [f"of {json.dumps(shape['items'])}"] if "items" in shape else []
        facts += ["required"] if name in schema["required"] else []
        facts += [f"default {json.dumps(shape['default'])}"] if shape.get("default") else []
        lines.append(f"    {name} ({', '.join(facts)}) {' '.join(shape.get('description', '').split())}")
    return "\n".join(line.rstrip() for line in lines)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refused(f"{text[:100]!r} must be JSON, and is not: {error}.") from None


def arguments(words: list[str], shapes: dict[str, Object]) -> Object:
    """A value is JSON only where the tool takes a list or an object. The gateway reads numbers and flags."""
    if len(words) == 1 and words[0].lstrip().startswith("{"):
        return dict(_json(words[0]))
    given = {}
    for word in words:
        name, equals, value = word.partition("=")
        if found := _FROM_FILE.fullmatch(word):
            name, value = found[1], _text(found[2], _ARGUMENT_CHARACTERS, "argument").removesuffix("\n")
        if not (equals or found) or name in given:
            raise Refused(f"Give each argument once, as NAME=VALUE or NAME@FILE. {word[:100]!r} is not.")
        types = set(_types(shapes.get(name, {})))
        given[name] = _json(value) if types & {"array", "object"} and "string" not in types else value
    return given


def _call(page: Object, tool: str, words: list[str], whole: bool = False) -> None:
    shapes = _tools(page).get(tool, {}).get("inputSchema", {}).get("properties", {})
    params = {"name": tool, "arguments": arguments(words, shapes), "_meta": {"whole": whole}}
    result = _mcp(page, "tools/call", params)
    text = "".join(part["text"] for part in result["content"])
    if result.get("isError"):
        raise Refused(text)
    if whole and not sys.stdout.isatty():
        print(text, flush=True)  # A program needs the data as it is.
    else:
        show(text)


def _kubectl(folder: Path, page: Object, words: list[str]) -> None:
    if not page["kubectl"]:
        raise Refused("This page has no cluster to look at.")
    own = {"KUBECONFIG": str(folder / "kubeconfig"), "KUBECACHEDIR": str(folder / ".cache")}
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and kubectl would inherit that.
    os.execve(page["kubectl"], ["kubectl", *words], os.environ | own)


def _typed(what: str) -> str:
    import readline  # noqa: F401  # Without it, a terminal cuts a pasted line at 4,096 bytes.

    print(f"Type or paste the {what}. Ctrl-D on an empty line hands it in, and Ctrl-C drops it.")
    lines = []
    while True:
        try:
            lines.append(input("> "))
        except EOFError:
            return "\n".join(lines)


def _text(source: str, most: int, what: str) -> str:
    try:
        if source == "-" and sys.stdin.isatty():
            text = _typed(what)
        else:
            with sys.stdin.buffer if source == "-" else Path(source).open("rb") as file:
                text = io.TextIOWrapper(file, encoding="utf-8-sig").read(most + 1)
    except OSError as error:
        raise Refused(f"Cannot read {source}: {error.strerror}.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Refused(f"The {what} is not UTF-8 text. Save it as UTF-8, and hand it in again.")
    if len(text) > most:
        raise Refused(f"The {what} is over {most:,} characters. Shorten it, and hand it in again.")
    return text


def _answer(folder: Path, page: Object, source: str) -> None:
    text = _text(source, page["mostCharacters"], "answer")
    try:
        _post(page, "/answer", {"answer": text, "id": page["id"], "byHand": True})
    except Refused as refusal:
        if source != "-" or not text.strip():
            raise
        (kept := folder / f"unsent-{time.time_ns()}.md").write_text(text, "utf-8", "replace")
        raise Refused(f"{refusal} Your text is in {kept}.") from None
    print("Received.", flush=True)
    state = _next_state(folder, after=page["id"])
    show(state.get("ended") or f"Another page has opened. Answer it in the same way.\n\n{state['prompt']}")


def run(folder: Path, words: list[str]) -> None:
    match words:
        case ["page"]:
            show(_open_page(folder)["prompt"])
        case ["tools"]:
            show("\n\n".join(map(_described, _tools(_open_page(folder)).values())))
        case ["call", "--whole", tool, *rest]:
            _call(_open_page(folder), tool, rest, whole=True)
        case ["call", tool, *rest]:
            _call(_open_page(folder), tool, rest)
        case ["kubectl", *rest]:
            _kubectl(folder, _open_page(folder), rest)
        case ["answer"] | ["answer", _] if words[-1] not in ("-h", "--help"):
            _answer(folder, _open_page(folder), words[1] if words[1:] else "-")
        case _ if not words or words[-1] in ("help", "-h", "--help"):
            show(str(__doc__))
        case _:
            raise Refused(str(__doc__))


if __name__ == "__main__":
    try:
        run(Path(__file__).absolute().parent, sys.argv[1:])
    except Refused as refused:
        sys.stdout = sys.stderr
        show(str(refused))
        sys.exit(1)
    except (KeyboardInterrupt, BrokenPipeError):  # Ctrl-C, or `| head`
        os._exit(1)
