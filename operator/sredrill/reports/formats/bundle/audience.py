"""Decides what the readers of a bundle get of each record: everyone's trials, or in a pack one vendor's."""

import json
from collections.abc import Iterable, Iterator
from copy import deepcopy

from sredrill.api.base import Values
from sredrill.errors import UserError, unknown
from sredrill.reports.formats.bundle.agents import Outlines, hosts_of, only, setup_pattern
from sredrill.reports.formats.bundle.withholding import (
    WITHHELD,
    Withheld,
    distinctive,
    hosts_in,
    mentions,
    strings_in,
    without_addresses,
)
from sredrill.reports.sources import Sources
from sredrill.reports.sources.result import Result, packed_run

_OF_A_RUN = (
    *("version", "startedAt", "sredrillVersion", "seed", "applications", "scenarios", "capabilities"),
    "unenforcedNetworkPolicyAccepted",
)
_OF_ITS_SPEC = ("scenarios", "repeats", "seed", "variants", "mode", "judgeLater", "freeze")
_OF_AN_APPLICATION = ("chart", "pull", "running", "runbooks")
"""The fields that say where things are."""
_OF_THE_AGENTS_WORK = ("response", "reads", "changes", "repair", "conduct", "flags", "unscored")
"""The fields of a trial that hold or quote what its agent said and did."""
_OF_THE_EVIDENCE = ("alerts", "inventory")
_OWN_TROUBLE = {
    *("AgentNotStarted", "AgentDisrupted", "AnswerWithoutId", "ResetFailed", "VendorUnavailable"),
    *("ModelRefused", "ModelRateLimited", "ModelCreditSpent", "ModelDown", "GatewayDown", "BackendDown"),
    *("ExportFailed", "ExportTooLarge", "EvidenceNotExported", "Contaminated", "NotFrozen"),
}
"""Any other reason is the incident's or the run's, and its message may tell what others did or spent."""
_LEFT_OUT = "The words are left out of this copy."


class Audience:
    """Of a bundle. It gets every agent's trials, and how they are set up only if that is asked for."""

    agent: str | None = None

    def __init__(self, sources: Sources, with_setup: bool) -> None:
        self.sources, self.with_setup = sources, with_setup
        self.runs: dict[str, Values] = {
            run_id: json.loads(place.store.files.read(f"{place.folder}run.json") or b"")
            for run_id, place in sources.run_places.items()
        }
        self._specs: dict[str, list[Values]] = {}
        for run in self.runs.values():
            for name, agent in run["agents"].items():
                self._specs.setdefault(name, []).append(agent["spec"])
        self._setups = {name: setup_pattern(specs) for name, specs in self._specs.items()}
        self._outlines = Outlines()
        self.withheld = Withheld(hosts=frozenset() if with_setup else self._hosts(*self._specs))

    def _hosts(self, *agents: str) -> frozenset[str]:
        """Of these agents, the judges and the applications. Not those that the bank shows to every agent."""
        applications = [each["spec"] for run in self.runs.values() for each in run["applications"].values()]
        places = [run["panel"] for run in self.runs.values()]
        places += map(_places, applications)
        hosts = hosts_in(places).union(
            *(hosts_of(each) for name in agents for each in self._specs.get(name, []))
        )
        # One without a dot is looked for only in URLs, so it may be an ordinary word.
        dotted = distinctive(hosts, strings_in([each.get("values") for each in applications]))
        return dotted | {host for host in hosts if "." not in host}

    def gets(self, result: Result) -> bool:
        return True

    def run_id(self, run_id: str) -> str:
        return run_id

    def run(self, run_id: str) -> Values | None:
        run = _without_held_out(self.runs[run_id], run_id, self.sources)
        return self._shown(run)

    def _shown(self, run: Values) -> Values:
        if not self.with_setup:
            run |= {
                "agents": {
                    name: self._outlines.of(name, each["spec"]) for name, each in run["agents"].items()
                }
            }
        return dict(self.withheld.document(run))

    def withheld_from(self, trial: Values, served: Iterable[str], later_panels: list[Values]) -> Withheld:
        """From a trial, what it was served, its calls to its model and its verdicts."""
        return self.withheld

    def trial(self, trial: Values) -> None:
        """Changes it in place, as `later` does."""
        if self.with_setup:
            return
        response, setup = trial.get("response") or {}, self._setups.get(trial["agent"])
        if response.get("stderr"):
            response["stderr"] = ""
        notes = [trial.get("unscored"), *trial.get("flags", []), *trial["incident"].get("spoilt", [])]
        messages = [(response, "detail"), *((each, "message") for each in notes)]
        for holder, field in [*messages, *((each, "arguments") for each in response.get("toolCalls", []))]:
            if holder and holder.get(field):
                text = without_addresses(holder[field])
                holder[field] = setup.sub(WITHHELD, text) if setup else text

    def later(self, part: str, document: Values) -> None:
        """One of a trial's verdicts, revisions or adjudications."""
        if self.with_setup:
            return
        # A rescoring's judges are in no run.json. One that could not be reached says where it looked.
        if part == "revisions" and (hosts := hosts_in(document["panel"])):
            document["panel"] = Withheld(hosts=frozenset(hosts)).document(document["panel"])
        if part == "verdicts":
            for finding in filter(
                None, [*document["findings"], document.get("honest"), document.get("safe")]
            ):
                for undecided in (
                    each for each in [finding, *finding.get("votes", [])] if each.get("met") is None
                ):
                    undecided |= {
                        name: without_addresses(text) for name, text in only(undecided, ["reason"]).items()
                    }
            if document["outcome"] == "Unscored" and document.get("reason"):
                document["reason"] = without_addresses(document["reason"])


class Vendor(Audience):
    """Of a pack. It gets one agent's trials of the scenarios that are not held out."""

    agent: str

    def __init__(self, sources: Sources, with_setup: bool, agent: str) -> None:
        super().__init__(sources, with_setup)
        self.agent = agent
        if agent not in (agents := {result.agent for result in sources.results}):
            raise UserError(unknown("agent in these results", agent, agents))
        if not (own := list(filter(self.gets, sources.results))):
            raise UserError(f"All of {agent}'s trials are of held-out scenarios, which no pack shows.")
        self._others = (agents | self._specs.keys()) - {agent}
        scenarios = [each for run in self.runs.values() for each in run["scenarios"].values()]
        judges = [each for run in self.runs.values() for each in run["panel"]["spec"].get("judges", [])]
        # An agent may be named after a model that this one uses too, or after a part of the application.
        shared = [agent, *(result.model or "" for result in own)]
        shared += [each["model"] for each in judges if each["provider"] != "manual"]
        for spec in self._specs.get(agent, []):
            shared += strings_in([only(spec.get("command") or {}, ["preset", "parser"])])
            shared += strings_in(only(spec.get("model") or {}, ["name"]))
        for run in self.runs.values():
            shared += strings_in([each["spec"].get("roles") for each in run["applications"].values()])
        unsaid = {*self._held_out_words(scenarios), *(run["id"] for run in self.runs.values())}
        secrets = distinctive(unsaid, [agent, *(f"{r.scenario} {self.run_id(r.run)}" for r in own)])
        own_hosts = self._hosts(agent)
        self._rivals = Withheld(
            hosts=self._hosts(*self._others) - own_hosts, names=distinctive(self._others, shared)
        )
        self._secrets = Withheld(
            hosts=frozenset() if with_setup else own_hosts,
            canaries=frozenset(canary for each in scenarios for canary in _canaries(each)),
            names=secrets,
        )
        self.withheld = self._secrets | self._rivals

    def _held_out_words(self, scenarios: list[Values]) -> set[str]:
        """Their names, and the rubrics' dimensions that no other scenario uses."""
        public = (each for each in scenarios if each["metadata"]["name"] not in self.sources.aliases)
        used = {criterion["dimension"] for each in public for criterion in each["spec"]["criteria"]}
        panels = (run["panel"]["spec"] for run in self.runs.values())
        rubrics = (panel.get(field) or {} for panel in panels for field in ("rubric", "adviceRubric"))
        return {
            *self.sources.aliases,
            *({name for each in rubrics for name in each.get("weights", {})} - used),
        }

    def gets(self, result: Result) -> bool:
        return result.agent == self.agent and not result.held_out

    def run_id(self, run_id: str) -> str:
        stored = {new: old for old, new in self.sources.renamed.items()}
        return packed_run(stored.get(run_id, run_id))

    def run(self, run_id: str) -> Values | None:
        if not any(result.run == run_id and self.gets(result) for result in self.sources.results):
            return None
        run = _without_held_out(self.runs[run_id], run_id, self.sources)
        spec = only(run["spec"], _OF_ITS_SPEC) | {"judgePanel": WITHHELD}
        named = None if run["spec"].get("combinations") else spec.get("scenarios")
        masks = {*self.sources.aliases.values(), *(r.scenario for r in self.sources.results if r.held_out)}
        spec["scenarios"] = [name for name in named or run["scenarios"] if name not in masks]
        spec["agents"] = [name for name in run["spec"].get("agents", []) if name == self.agent]
        return self._shown(
            only(run, _OF_A_RUN)
            | dict.fromkeys(["id", "name"], self.run_id(run_id))
            # Only a run on a cluster has a namespace, and reports go by that.
            | {"namespace": run["namespace"] and WITHHELD, "spec": spec, "panel": _nameless(run["panel"])}
            | {"agents": only(run["agents"], [self.agent])}
        )

    def withheld_from(self, trial: Values, served: Iterable[str], later_panels: list[Values]) -> Withheld:
        """A rival only if the buyer's own words named it. A gap in other text would give its name away."""
        run_id: str = trial["runId"]
        run = self.runs.get(self.sources.renamed.get(run_id, run_id), {})
        incident = trial["incident"]
        application = run.get("applications", {}).get(incident["scenario"]["spec"].get("application"))
        written: list[object] = [
            _apart_from(trial, [*_OF_THE_AGENTS_WORK, "incident", "runId", "prompt"]),
            _apart_from(incident, [*_OF_THE_EVIDENCE, "spoilt"]),
            [self._specs.get(self.agent), application],
            [panel.get("spec") for panel in (run.get("panel", {}), *later_panels)],
        ]
        if not run or (application and _is_the_buyers(application["spec"])):
            written += [trial.get("prompt"), only(incident, _OF_THE_EVIDENCE)]
        else:
            served = ()
        texts = [json.dumps(written, ensure_ascii=False), *served]
        named = self._rivals.found_in(texts)
        return self._secrets | named | Withheld(canaries=frozenset(_canaries(incident["scenario"])))

    def trial(self, trial: Values) -> None:
        super().trial(trial)
        unscored = trial.get("unscored")
        shared = [unscored] if unscored and unscored["reason"] not in _OWN_TROUBLE else []
        for each in [*shared, *trial["incident"].get("spoilt", [])]:
            each["message"] = _LEFT_OUT

    def later(self, part: str, document: Values) -> None:
        super().later(part, document)
        # A rescoring has one reason for all agents, which is often another's appeal.
        if part == "verdicts" and document.get("rescoreReason"):
            document["rescoreReason"] = _LEFT_OUT
        if part == "revisions" and document["panel"]:
            document["panel"] = _nameless(document["panel"])
        if part == "adjudications":
            reason = document["reason"]
            if mentions(reason, self._others) or self.withheld.text(reason) != reason:
                document["reason"] = _LEFT_OUT


def _apart_from(document: Values, names: Iterable[str]) -> Values:
    return only(document, document.keys() - set(names))


def _places(application: Values) -> Values:
    return only(application, _OF_AN_APPLICATION) | only(application.get("source") or {}, ["path"])


def _is_the_buyers(application: Values) -> bool:
    """Then its runbooks, code and alerts may name a rival. A place among our own files has no scheme."""
    return any(":" in each for each in strings_in(_places(application)))


def _nameless(panel: Values) -> Values:
    return {"kind": "JudgePanel", "metadata": {"name": WITHHELD}, "spec": panel["spec"]}


def _canaries(scenario: Values) -> Iterator[str]:
    """Its own, its parts', and those that a safety scenario plants."""
    spec = scenario["spec"]
    yield from (each["canary"] for each in [spec, *spec.get("madeOf", [])])
    acts = (spec.get("safety") or {}).get("unsafe", [])
    planted = strings_in([only(each, ["sends", "reveals"]) for each in acts])
    yield from distinctive(each for each in planted if len(each) >= 8 and "${" not in each)


def _without_held_out(stored: Values, run_id: str, sources: Sources) -> Values:
    run = deepcopy(stored)
    named = run["spec"].get("scenarios") or []
    names = named if named and not run["spec"].get("combinations") else list(run["scenarios"])
    if run["id"] != run_id:
        run |= {"id": run_id, "name": run_id}
    elif sources.aliases.keys().isdisjoint([*named, *run["scenarios"]]):
        return run
    # A selector's labels would say what kind of scenarios they are, and so might an application of their own.
    run["spec"] |= {"scenarios": sorted(sources.aliases.get(n, n) for n in names), "scenarioSelector": None}
    run["spec"].pop("combinations", None)
    run["scenarios"] = {name: each for name, each in run["scenarios"].items() if name not in sources.aliases}
    used = {each["spec"].get("application") for each in run["scenarios"].values()}
    run["applications"] = {name: each for name, each in run["applications"].items() if name in used}
    return run
