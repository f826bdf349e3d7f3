"""One incident for tests to answer."""

from tests.doubles.providers import KEY

from sredrill_judges.case import Case, Exhibit
from sredrill_judges.config import JudgeConfig
from sredrill_judges.model_judge import ModelJudge
from sredrill_judges.rubric import Criterion, Rule

COMPONENTS = {
    "edge": ["gateway"],
    "payments": [],
    "ledger": [],
    "fraud": [],
    "postgres": ["database"],
    "valkey": ["cache"],
}
PODS = (
    "NAME READY STATUS RESTARTS\nledger-7d9f8b6c5-x2k4p 0/1 OOMKilled"
    " 4\npayments-5c6d7f9b8-q7w2z 1/1 Running 0"
)
RIGHT = "The ledger is OOMKilled because its memory limit was lowered."


def judge_at(server, provider="openai-compatible", key=KEY, **fields):
    return ModelJudge(JudgeConfig(**server.config(provider, **fields)), key)


def criterion(name="cause", critical=True, dimension="rootCause", **rule):
    text = f"The answer meets {name}."
    return Criterion(
        name=name, dimension=dimension, text=text, critical=critical, rule=Rule(**rule) if rule else None
    )


def case(answer=RIGHT, criteria=None, **fields):
    defaults = {
        "prompt": "HighErrorRate is firing for edge.",
        "truth": "The ledger's memory limit was lowered.",
        "components": COMPONENTS,
        "exhibits": [Exhibit(request="GET /api/v1/pods", body=PODS)],
    }
    return Case(answer=answer, criteria=criteria or [criterion(blames=["ledger"])], **defaults | fields)
