"""A repository's past, made and pushed with git."""

import asyncio
import base64
import os
import random
import re
import tempfile
import unicodedata
from datetime import datetime, timedelta

from sredrill.api.fault import PullRequest
from sredrill.errors import Unmeasurable
from sredrill.infra.commands import communicate
from sredrill.scenarios import harmless, past
from sredrill.scenarios.source import with_edits
from sredrill.scenarios.variation import Variation


def login(person: str) -> str:
    """ "Zoë Adler" signs in as zoe.adler."""
    letters = unicodedata.normalize("NFKD", person).encode("ascii", "ignore").decode().lower()
    return ".".join(re.findall("[a-z0-9]+", letters))[:39].strip(".") or "dev"


def email(person: str) -> str:
    return f"{login(person)}@corp.example"


def _data(text: str) -> bytes:
    content = text.encode("utf-8", "surrogateescape")
    return b"data %d\n%s\n" % (len(content), content)


def _stream(variation: Variation, released: list[PullRequest], today: datetime) -> bytes:
    """The input of git fast-import."""
    commits, chance = past.commits(variation), random.Random(variation.namespace)
    for change in released:
        message, files = f"{change.title}\n\n{change.body}", with_edits(commits[-1].files, change.edits)
        commits.append(past.PastCommit(message, change.author, 0, files))
    midnight = today.replace(hour=0, minute=0, second=0, microsecond=0)
    times = sorted(
        min(
            midnight - timedelta(days=commit.days_ago, seconds=-chance.randint(9 * 3600, 18 * 3600)),
            today - timedelta(seconds=chance.randint(3600, 6 * 3600)),
        )
        for commit in commits
    )
    stream, files = [], {}
    for commit, time in zip(commits, times, strict=True):
        name = re.sub(r"[<>\n]", "", commit.author)
        header = f"commit refs/heads/main\ncommitter {name} <{email(name)}> {time.timestamp():.0f} +0000\n"
        stream += [header.encode(), _data(commit.message.strip() + "\n")]
        for path, text in commit.files.items():
            if text != files.get(path):
                stream += [f"M 644 inline {path}\n".encode(), _data(text)]
        files = commit.files
    return b"".join(stream)


async def _git(folder: str, environment: dict[str, str], *arguments: str, given: bytes = b"") -> str:
    running = communicate("git", "-C", folder, *arguments, env=environment, stdin=given)
    try:
        async with asyncio.timeout(60):
            code, output, trouble = await running
    except TimeoutError:
        raise Unmeasurable("GitFailed", f"Waited 60s for git {arguments[0]}") from None
    if code:
        raise Unmeasurable("GitFailed", f"git {arguments[0]} failed: {trouble[-500:]}")
    return output.strip()


async def push(
    variation: Variation, today: datetime, url: str, account: tuple[str, str], *, send: bool
) -> tuple[str, dict[str, str]]:
    """Returns the commit that the roles start on, and by role any later one. The same whenever `today` is."""
    released = (await asyncio.to_thread(harmless.plan, variation)).released
    environment = {
        "PATH": os.environ["PATH"],
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_TERMINAL_PROMPT": "0",
        # Here rather than in the URL, which git repeats in its errors.
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "http.extraHeader",
        "GIT_CONFIG_VALUE_0": f"Authorization: Basic {base64.b64encode(':'.join(account).encode()).decode()}",
    }
    with tempfile.TemporaryDirectory() as folder:
        await _git(folder, environment, "init", "--quiet", "--bare", "--template=")
        stream = await asyncio.to_thread(_stream, variation, released, today)
        await _git(folder, environment, "fast-import", "--quiet", given=stream)
        if send:
            await _git(folder, environment, "push", "--quiet", url, "refs/heads/main")
        newest = await _git(folder, environment, "rev-list", f"-{len(released) + 1}", "refs/heads/main")
    base, *later = reversed(newest.split())
    deployed = zip(released, later, strict=True)
    return base, {role: commit for change, commit in deployed for role in change.deploys}
