"""The one engine: it plans trials, checks the evidence, and attempts, records and judges each trial."""
