"""What is always a little wrong in an application, and harms nobody."""

from typing import Annotated

from pydantic import Field

from sredrill.api.base import Data, Values


def alert_names(groups: list[Values]) -> set[str]:
    rules = (rule for group in groups if isinstance(group.get("rules"), list) for rule in group["rules"])
    return {str(rule["alert"]) for rule in rules if isinstance(rule, dict) and "alert" in rule}


class Background(Data):
    """Harmless trouble that every sandbox has, in incidents and controls alike."""

    values: dict[str, Annotated[list[Values], Field(min_length=1, max_length=100)]] = Field(
        default={}, max_length=20
    )
    """Lists of Helm values, under any names. The seed draws one entry from each list."""
    alert_rules: list[Values] = []
    """Prometheus rule groups whose alerts may fire at any time. Agents see them in the page, but they never
    count against the application's health, and no scenario can wait for one."""

    @property
    def alerts(self) -> set[str]:
        return alert_names(self.alert_rules)
