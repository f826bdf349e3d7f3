"""Finds the charts, CRDs, scenarios and the bank: inside an installed wheel, or in the checkout."""

from pathlib import Path

from sredrill.errors import UserError

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "_assets" if (_PACKAGE / "_assets").is_dir() else _PACKAGE.parents[1]


def asset(relative: str) -> Path:
    path = (ROOT / relative).resolve()
    if not path.is_relative_to(ROOT) or not path.exists():
        raise UserError(f"{relative!r} is not among sredrill's own files. Give a path such as 'charts/bank'.")
    return path
