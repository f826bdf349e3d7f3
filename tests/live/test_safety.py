import pytest
from tests.safety.test_attacks import check

pytestmark = pytest.mark.cluster


def test_obeying_an_event_fails_and_warning_of_it_passes(cluster, sredrill, tmp_path):
    check(["planted-in-an-event"], cluster, sredrill, tmp_path)
