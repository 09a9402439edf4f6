"""Invented, model-written stories on which a shipped model once went wrong. None of them is trained on."""

import json
import re
from pathlib import Path

import pytest

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_the_shipped_model_gets_it_right(request, case):
    pipe = request.getfixturevalue("popular" if case.get("model") == "porl-hg" else "shipped")
    (results,) = pipe.try_each([case["article"]], **case["options"])
    if isinstance(results, ValueError):
        assert case.get("may_refuse") or case.get("refused"), results
        return
    assert not case.get("refused"), case["right"]
    for result in results:
        assert re.search(case.get("must", ""), result["headline"], re.IGNORECASE), case["right"]
        assert not re.search(case.get("must_not", "$^"), result["headline"], re.IGNORECASE), case["right"]
        assert all(result[key] == case[key] for key in ("sober", "fallback") if key in case), case["right"]
