"""What the agents without a model read of their page, and the findings that it may ask them for."""

import json
import os
from pathlib import Path
from typing import Any

GUESS = "traffic-surge"
"""What they blame when they do not know. No cause would say that nothing is wrong, and the kind `other`
would leave the trial unscored, which flatters an agent that has not found the fault."""
OUTSIDE = "outside"


def read_page() -> dict[str, Any]:
    return dict(json.loads(Path(os.environ["PROMPT_FILE"]).with_name("page.json").read_bytes()))


def ending(page: dict[str, Any], causes: list[dict[str, str]]) -> str:
    """The findings block, if the page asks for one. The judges' own writer is too slow to import."""
    return f"\n\n```json\n{json.dumps({'causes': causes})}\n```" if "findingsRequest" in page else ""
