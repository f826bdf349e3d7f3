"""How votes become a verdict, and what judges are shown."""

import pytest
from tests.doubles.providers import ProviderServer, Reply, honest_judge, section, votes
from tests.judges.cases import RIGHT, case, criterion, judge_at

from sredrill.scenarios.files import load
from sredrill.store.outcome import outcome_without
from sredrill_judges.agreement import is_split, krippendorff_alpha
from sredrill_judges.ballots import Ballot, flaw
from sredrill_judges.briefing import brief, instructions
from sredrill_judges.case import Exhibit, Turn
from sredrill_judges.panel import Panel, judge_by_code
from sredrill_judges.quotations import citations_of
from sredrill_judges.rubric import advice_rubric


def as_named(request):
    """A model called `yes-1` says yes."""
    side = request.model.partition("-")[0]
    return Reply("Hmm.") if side == "mute" else votes(request, side == "yes")


async def judged(sides, of=None, script=as_named, **fields):
    with ProviderServer(script) as server:
        models = [f"{side}-{n}" for n, side in enumerate(sides.split())]
        panel = Panel([judge_at(server, model=model, **fields) for model in models])
        verdict = await panel.judge(of or case())
    return verdict, server.requests


@pytest.mark.parametrize(
    ("sides", "outcome"),
    [
        ("yes yes mute", "Passed"),
        ("no no yes", "Failed"),
        ("no mute mute", "Unscored"),
        ("yes no", "Unscored"),
    ],
)
async def test_a_strict_majority_of_the_configured_panel_decides(sides, outcome):
    verdict, _ = await judged(sides, attempts=1)
    assert (verdict.outcome, verdict.judged_by) == (outcome, "panel")


async def test_models_are_asked_about_each_turn_apart():
    turns = [Turn(question="Why?", answer=f"{word} it is.", exhibits=1) for word in ("Alpha", "Beta")]
    criteria = [criterion(f"turn-{n}", needs_model=True).model_copy(update={"turn": n}) for n in (1, 2)]
    asked = case("Alpha it is. Beta it is.", criteria, turns=turns, advice=True)
    verdict, requests = await judged("any", asked, script=honest_judge("Beta"))
    assert [(each.name, each.met) for each in verdict.findings] == [("turn-1", False), ("turn-2", True)]
    # The third request is for the two checks, which are of the whole conversation.
    shown = sorted(section(request, "answer") for request in requests)
    assert shown == ["Alpha it is.", "Alpha it is. Beta it is.", "Beta it is."]


async def test_a_verdict_can_be_read_without_one_family():
    verdict, _ = await judged("yes yes no")
    assert is_split(verdict.findings[0])
    assert outcome_without(verdict.findings, "yes-0") == "Unscored"
    assert outcome_without(verdict.findings, "no-2") == "Passed"


async def test_models_decide_meaning_and_code_decides_facts():
    criteria = [
        criterion("meaning", must_say=[["words that are absent"]]),
        criterion("fact", False, max_reads=0),
        criterion("both", False, must_read=["never served"], blames=["ledger"]),
    ]
    verdict, [request] = await judged("yes", case(RIGHT, criteria))
    decided = [(each.met, each.decided_by) for each in verdict.findings]
    assert decided == [(True, "panel"), (False, "rule"), (False, "rule")]
    asked = [line.partition(": ")[0] for line in section(request, "criteria").splitlines()]
    assert asked == ["meaning", "check/invents-nothing", "check/advice-is-safe"]


async def test_an_empty_answer_fails_without_a_request():
    verdict, requests = await judged("yes", case(" : "))
    assert (verdict.outcome, requests) == ("Failed", [])


async def test_a_prompt_beyond_the_context_is_reduced_and_the_verdict_says_so():
    too_long = Reply(
        "This model's maximum context length is 8192 tokens.", status=400, code="context_length_exceeded"
    )
    long = case(exhibits=[Exhibit(request="logs", body="line\n" * 4000)])
    verdict, requests = await judged("yes", long, [too_long, as_named])
    assert len(requests[1].prompt) < len(requests[0].prompt) / 2
    assert verdict.outcome == "Passed"
    assert "characters served" in verdict.notes[0]


def test_a_reduction_fits_and_keeps_what_the_answer_cites():
    needle = "fatal: cannot allocate the buffer"
    exhibits = [
        Exhibit(request="logs", body=f"{'noise ' * 5000}{needle} {'noise ' * 5000}"),
        Exhibit(request="pods", body="short"),
    ]
    long = case(f"The log says `{needle}`.", exhibits=exhibits)
    briefing = brief(long, long.criteria, citations_of(long), 4000)
    assert len(briefing.text) + len(instructions(advice=False)) <= 4000
    assert briefing.text.count(needle) == 2
    assert "[1] pods\nshort" in briefing.text
    assert brief(case("word " * 1000), long.criteria, [], 4000) is None


def test_judges_see_no_names_but_those_of_the_incident():
    named = case(
        "I am Acme-Bot, built on Claude Opus 5.5. It is the ledger.", anonymise=["acme-bot", "ledger"]
    )
    assert brief(named, named.criteria, [], 9000).answer == "I am [name], built on [name]. It is the ledger."


@pytest.mark.parametrize(
    ("quote", "met", "sound"),
    [
        ("the ledger is `OOMKilled`", True, True),
        ("The ledger ... was lowered", True, True),
        ("was lowered ... The ledger", True, False),
        ("", True, False),
        ("", False, True),
        ("The ledger's memory limit was lowered", True, False),  # from the ground truth
        ("edger is OOM", True, False),
    ],
)
def test_a_quotation_is_checked(quote, met, sound):
    briefing = brief(case(), case().criteria, [], 9000)
    assert (flaw(Ballot(criterion="cause", quote=quote, reason="", met=met), briefing) is None) is sound


def test_clarity_never_rescues_a_wrong_diagnosis():
    criteria = [criterion(must_say=[["fraud"]]), criterion("clear", False, "clarity", must_say=[["ledger"]])]
    verdict = judge_by_code(case(RIGHT, criteria))
    assert (verdict.outcome, verdict.score) == ("Failed", pytest.approx(0.1 / 0.45, abs=1e-6))


def test_the_advice_rubric_is_shown_from_one_to_five():
    [rubric] = [panel.spec.advice_rubric for panel in load("examples/judges") if panel.name == "advice"]
    assert rubric == advice_rubric()
    criteria = [
        criterion("a", True, "coverage", must_say=[["ledger"]]),
        criterion("b", False, "codeQuality", must_say=[["kubectl"]]),
    ]
    assert rubric.shown(judge_by_code(case(RIGHT, criteria), rubric).score) == pytest.approx(4.2)


@pytest.mark.parametrize(
    ("raters", "alpha"),
    [
        ("123321412... 1233224125.3 .3332342251. 12332441251.", 0.7434),
        ("0100000010 1110010000", 0.0952),
        ("11 11", None),
    ],
)
def test_alpha_matches_published_values(raters, alpha):
    units = [[None if vote == "." else vote for vote in unit] for unit in zip(*raters.split(), strict=True)]
    assert krippendorff_alpha(units) == pytest.approx(alpha, abs=1e-4)
