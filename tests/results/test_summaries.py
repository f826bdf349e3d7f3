from typing import get_args

import pytest
from msgspec import NODEFAULT, Struct, structs
from pydantic import BaseModel

from sredrill.api.record import Run, Trial
from sredrill.store import summaries
from sredrill.store.records import Adjudication
from sredrill_judges.verdict import Verdict


def inside(annotation, base):
    if isinstance(annotation, type) and issubclass(annotation, base):
        return annotation
    return next(filter(None, (inside(each, base) for each in get_args(annotation))), None)


def check(part, model):
    stored = {field.alias: field for field in model.model_fields.values()}
    for field in structs.fields(part):
        assert field.encode_name in stored, f"{model.__name__} has no {field.encode_name}"
        real = stored[field.encode_name]
        if nested := inside(field.type, Struct):
            if structs.fields(nested):
                check(nested, inside(real.annotation, BaseModel))
        elif field.default is not NODEFAULT and not real.is_required():
            assert field.default == real.default, f"{model.__name__}.{field.name}"


@pytest.mark.parametrize("model", [Run, Trial, Verdict, Adjudication])
def test_a_summary_has_the_records_own_names_and_defaults(model):
    """A field that was renamed would be read as its default, and change scores without a word."""
    check(getattr(summaries, model.__name__), model)
