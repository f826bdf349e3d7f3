"""The one engine: it plans a run's trials, checks the evidence, and attempts, records and judges each trial."""
