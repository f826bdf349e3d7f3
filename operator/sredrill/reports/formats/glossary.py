"""The report's own words, explained."""

import re
from pathlib import Path

import yaml

_WORDS: dict[str, str] = yaml.safe_load((Path(__file__).parent / "templates/words.yaml").read_text())
_FORMS = {
    "Criterion": "criteri(on|a)",
    "Key": "(in the|answer) key",
    "Held out": "held.out",
    "Unscored": "unscored|not scored",
    "pass^k": r"pass\^",
}


def glossary(html: str) -> dict[str, str]:
    """The words that a page uses, and those that their explanations use."""
    text = " ".join(set(re.sub("<[^>]*>", "\n", html).lower().split("\n")))

    def used(text: str) -> list[str]:
        return [word for word in _WORDS if re.search(rf"\b({_FORMS.get(word, word.lower())})(s?\b|\d)", text)]

    words = used(text + " ".join(_WORDS[word].lower() for word in used(text)))
    return {word: _WORDS[word] for word in sorted(words, key=str.lower)}
