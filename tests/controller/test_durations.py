import pytest

from sredrill.infra.durations import spoken


@pytest.mark.parametrize(
    ("seconds", "said"),
    [(0.2, "0 s"), (90, "90 s"), (120, "2 min"), (150, "3 min"), (3590, "1 h"), (13205, "3 h 40 min")],
)
def test_a_length_of_time_reads_as_a_person_would_say_it(seconds, said):
    assert spoken(seconds) == said
