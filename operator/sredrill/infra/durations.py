"""Lengths of time in messages."""


def spoken(seconds: float) -> str:
    """As a person would say it: 90 s, 7 min, 3 h 40 min."""
    if seconds < 120:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(int(seconds / 60 + 0.5), 60)
    return " ".join(f"{number} {unit}" for number, unit in ((hours, "h"), (minutes, "min")) if number)
