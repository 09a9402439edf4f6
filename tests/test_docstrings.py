"""Everything public has a docstring, and the examples in them run, on tiny models."""

import doctest
import inspect

import pytest
import transformers
from stories import ROWS, articles_with

import hf_headlines


def public_members():
    for exported in (getattr(hf_headlines, name) for name in hf_headlines.__all__):
        yield exported.__name__, exported
        for owner in getattr(exported, "__mro__", ()):
            for name, member in vars(owner).items() if owner.__module__.startswith("hf_headlines") else ():
                member = getattr(member, "fget", getattr(member, "__func__", member))
                if inspect.isfunction(member) and (name[0] != "_" or name == "__call__"):
                    yield f"{owner.__name__}.{name}", member


MEMBERS = dict(public_members())


def test_every_member_has_a_docstring_and_every_export_an_example():
    assert not [name for name, member in MEMBERS.items() if not member.__doc__]
    assert all("Args:" in MEMBERS[name].__doc__ and ">>>" in MEMBERS[name].__doc__ for name in hf_headlines.__all__)


@pytest.mark.parametrize("name", [name for name, member in MEMBERS.items() if ">>>" in (member.__doc__ or "")])
def test_the_example_runs(name, trained, porlhg, new_judge, arguments, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    trained.save_pretrained("folder")
    text = MEMBERS[name].__doc__
    if "push_to_hub" in text:
        request.getfixturevalue("hub")
    rows = [{**row, "style": "humor"} for row in articles_with(ROWS[0]["article"], "Zoo opens house", 4)]
    names = {name: getattr(hf_headlines, name) for name in hf_headlines.__all__}
    names |= {"AutoConfig": transformers.AutoConfig, "folder": "folder", "rows": rows}
    names |= {"model": trained, "processor": trained.processor, "porlhg": porlhg, "article": ROWS[3]["article"]}
    names |= {"pipe": hf_headlines.HeadlinePipeline(trained), "judge": new_judge() if "judge" in text else None}
    names["TrainingArguments"] = lambda _, **settings: arguments(max_steps=1, **settings)
    names["trainer"] = hf_headlines.SSHGTrainer(trained, arguments(max_steps=1), rows) if "trainer" in text else None
    for printer in (transformers.PrinterCallback, transformers.ProgressCallback):
        monkeypatch.setattr(printer, "on_log", lambda *_, **__: None)
    example = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    assert not doctest.DocTestRunner().run(example).failed
