"""Gives today's answer key to a built-in incident that was frozen before keys listed their causes.

Its phrases were written for a judge that knew synonyms. Checked literally, they would fail right answers.
"""

from sredrill.environments.frozen.model import Key
from sredrill.scenarios.files import builtin_scenarios
from sredrill.scenarios.rekeying import rekeyed, with_key

# By digest, so that a copy whose key a user has changed keeps that key.
_WITHOUT_CAUSES = """
    00b2021312700dd9 077f64109ab9e1b8 0d2bfec474b6e952 0ebe946a453d5dcd 0f3fc1ba59f2c0be 1b36a5a110e3b4a1
    2befdf2d4369a627 3d2258df51e5ff00 45c8f708a95a78e7 46412bcfe4017945 4d005bd0c9cee21a 510b24fa4c294048
    55399839f58556ca 5580fdac653a9cdc 55894d17234f0ad6 58df8c8ac527b929 5b681adbc72b170c 5d934f288160e731
    606065c94427e382 6b6b9b51d9be5cdd 6bcdb886573063f0 6e545e25311a3600 72c16834115a336a 7dd1747fc60a9f15
    892411b5feea7612 8990683168f75146 8ef41342dc4aa56d 926f814a6385da4d 9325bec99a75c006 976cb93ec6f7abbc
    98f5bd148c6cdeac 9980a6e2f5f82750 a528a85cc3cdab3e b316d8a7d036bbff b364d1f14daa01ac b6daf6f0f17da20a
    b94247d8c72f80b8 c7c0a8bbe82774cb c816d9f1de3e6844 ca897fbf6826eb77 d00b5e16420d52bb d108e3321e45b120
    d45ae843ffc57203 d4aa6571972cfb4a ec9dccfdc31b6193 eca58453d0b9e136 ef43f6795a2aeadc f5cb32469786fa8a
    f8636bb46dee6b51 f9a66b88c5a087d1 fa39a15bb6a2b90f fa4efef43a230c0d
"""


def migrated(key: Key) -> Key:
    if key.facts.scenario_digest not in _WITHOUT_CAUSES.split() or not (
        today := builtin_scenarios().get(key.scenario.name)
    ):
        return key
    facts = rekeyed(key.facts, key.scenario, today, key.application)
    scenario = with_key(key.scenario, today)
    facts = facts.model_copy(update={"scenario_digest": scenario.spec.fingerprint()})
    return Key(facts=facts, scenario=scenario, application=key.application)
