"""A past for a sandbox's metrics, made by extending its healthy baseline backwards."""

from datetime import datetime, timedelta
from typing import Self

from pydantic import AwareDatetime, Field, model_validator

from sredrill.api.base import Data


class MetricHistory(Data):
    """Gives the sandbox's Prometheus a past, at the levels that the healthy application shows."""

    hours: int = Field(default=24, ge=1, le=48)
    sample_seconds: int = Field(default=24, ge=15, le=240)
    """How long levels are measured, after `health.baselineSeconds`. Incidents start that much later."""


class MetricPast(Data):
    """With the live samples between its two times, this determines one sandbox's whole history."""

    hours: int = Field(ge=1, le=48)
    joins_at: AwareDatetime
    """Samples are made up before this, and measured from then on."""
    sampled_until: AwareDatetime

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.sampled_until <= self.joins_at:
            raise ValueError("sampledUntil must be after joinsAt")
        return self

    @property
    def begins_at(self) -> datetime:
        """A little early, so that a rate at the first hour has samples to look back on."""
        return self.joins_at - timedelta(hours=self.hours, minutes=30)
