"""Copies records for an audience. Reports are then made from the copy, so they can show nothing more."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

import msgspec

from sredrill.api.base import Values
from sredrill.errors import UserError
from sredrill.reports.formats.bundle.audience import Audience
from sredrill.reports.sources import OUTCOMES_FILE, Outcomes, Sources, load
from sredrill.store.damage import Place
from sredrill.store.records import MODEL_CALLS, is_safe, trial_folder

_LATER = ("verdicts", "revisions", "adjudications")


def copy_records(audience: Audience, empty: Path) -> Sources:
    """Returns what its readers will find there."""
    sources = audience.sources
    if damage := sources.damage:
        raise UserError(f"A bundle vouches for its records, and these are damaged. {' '.join(damage[:3])}")
    for path, content in _files(audience):
        if is_safe(path):
            (empty / path).parent.mkdir(parents=True, exist_ok=True)
            (empty / path).write_bytes(content)
    copied = load([str(empty)])
    if len(copied.results) != sum(map(audience.gets, sources.results)):
        raise UserError(
            "The copy would not hold the same trials, as when scenarios or variants differ only in the name "
            "of another agent. Leave such runs out of the sources."
        )
    return copied


def _files(audience: Audience) -> Iterator[tuple[str, bytes]]:
    sources, withheld = audience.sources, audience.withheld
    bare = [
        msgspec.structs.replace(result, run=audience.run_id(result.run), edition="", family="")
        for result in sources.results
        if audience.gets(result) and (result.run, result.id) not in sources.places
    ]
    yield OUTCOMES_FILE, _encoded(withheld.document(msgspec.to_builtins(Outcomes(results=bare))))
    for run_id, place in sources.run_places.items():
        if run := audience.run(run_id):
            yield f"runs/{audience.run_id(run_id)}/run.json", _encoded(run)
        # A proof is about the scenario, and tells how the run's agents did on it.
        if not audience.agent and run_id not in sources.renamed.values():
            for name, content in _whole(place, f"{place.folder}proofs"):
                if (proof := json.loads(content)).get("scenario") not in sources.aliases:
                    yield f"runs/{run_id}/proofs/{name}", _if_changed(content, withheld.document(proof))
    for (run_id, trial_id), copies in sources.places.items():
        folder = trial_folder(audience.run_id(run_id), trial_id)
        yield from ((f"{folder}/{path}", each) for path, each in _trial(audience, run_id, copies))


def _trial(audience: Audience, run_id: str, copies: list[Place]) -> Iterator[tuple[str, bytes]]:
    stored = _first(copies, "trial.json") or b""
    trial = json.loads(stored)
    if audience.agent not in (None, trial["agent"]):
        return
    served = dict(_in_any(copies, "served"))
    texts = (body.decode(errors="surrogateescape") for body in served.values())
    later = {part: dict(_in_any(copies, part)) for part in _LATER}
    panels = [json.loads(content)["panel"] or {} for content in later["revisions"].values()]
    withheld, digests = audience.withheld_from(trial, texts, panels), {}
    for digest, body in served.items():
        content = withheld.text(body.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        digests[digest] = hashlib.sha256(content).hexdigest(), len(content) - len(body)
        yield f"served/{digests[digest][0]}", content
    for read in trial.get("reads", []):
        read["digest"], growth = digests.get(read["digest"], (read["digest"], 0))
        read["size"] += growth
    trial["runId"] = audience.run_id(run_id)
    audience.trial(trial)
    yield "trial.json", _if_changed(stored, withheld.document(trial))
    for part, documents in later.items():
        # A verdict quotes the answer. People write the others, and may name anybody.
        unsaid = withheld if part == "verdicts" else withheld | audience.withheld
        for name, content in documents.items():
            audience.later(part, document := json.loads(content))
            yield f"{part}/{name}", _if_changed(content, unsaid.document(document))
    # What its model was sent holds its system prompt, and any of its files that it opened.
    if audience.with_setup and (calls := _first(copies, MODEL_CALLS)):
        yield MODEL_CALLS, _if_changed(calls, withheld.document(json.loads(calls)))


def _encoded(document: Values) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode()


def _if_changed(stored: bytes, document: Values) -> bytes:
    """A file from which nothing is withheld stays the same, byte for byte."""
    return stored if document == json.loads(stored) else _encoded(document)


def _first(copies: list[Place], name: str) -> bytes | None:
    found = (copy.store.files.read(f"{copy.folder}/{name}") for copy in copies)
    return next((content for content in found if content is not None and _is_whole(name, content)), None)


def _in_any(copies: list[Place], part: str) -> Iterator[tuple[str, bytes]]:
    seen = set()
    for copy in copies:
        for name, content in _whole(copy, f"{copy.folder}/{part}"):
            if name not in seen:
                seen.add(name)
                yield name, content


def _whole(place: Place, folder: str) -> Iterator[tuple[str, bytes]]:
    files = place.store.files
    names = files.names(folder)
    for name, content in zip(
        names, files.each(lambda name: files.read(f"{folder}/{name}"), names), strict=True
    ):
        if content is not None and _is_whole(name, content):
            yield name, content


def _is_whole(name: str, content: bytes) -> bool:
    """A damaged file must not take the place of another source's good copy."""
    if not name.endswith(".json"):
        return name == hashlib.sha256(content).hexdigest()
    try:
        msgspec.json.decode(content, type=dict[str, msgspec.Raw])
    except msgspec.DecodeError:
        return False
    return True
