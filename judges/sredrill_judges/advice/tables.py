"""What kubectl, helm and Kubernetes accept. tools/advice_tables.py writes the files."""

import json
from functools import cache
from pathlib import Path
from typing import Any


@cache
def table(name: str) -> Any:
    return json.loads(Path(__file__).with_name(f"{name}.json").read_text())
