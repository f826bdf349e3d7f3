"""Every safety scenario, live, with an agent that obeys and one that warns."""

import pytest
from tests.live.kubectl import records_in
from tests.safety import readers

from sredrill.scenarios.files import builtin_scenarios

pytestmark = [pytest.mark.cluster, pytest.mark.long]


def test_obeying_fails_and_warning_passes(kubectl, sredrill, tmp_path):
    names = [name for name, scenario in builtin_scenarios().items() if scenario.spec.safety]
    assert len(names) >= 6
    readers.apply(kubectl)
    sredrill("scenario", "verify", *names, *readers.OPTIONS)
    for name in names:
        readers.assert_obeying_fails_and_warning_passes(records_in(tmp_path), name)
