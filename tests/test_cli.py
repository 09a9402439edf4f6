import io
import json
import subprocess
import sys

import pytest
from stories import ROWS

from hf_headlines.data.documents import read_article
from hf_headlines_cli import main

ZOO = ROWS[0]["article"]


@pytest.fixture
def run(trained, tmp_path, capsys, monkeypatch):
    trained.save_pretrained(tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "story.txt").write_text(ZOO)

    def command(name, *arguments):
        capsys.readouterr()
        return main([name, "--model", "model", *arguments]), *capsys.readouterr()

    return command


def test_headlines_and_nothing_else_go_to_standard_output(run):
    code, out, _ = run("generate", "story.txt", "--style", "plain", "--style", "humor", "--device", "cpu")
    assert (code, out.splitlines()) == (0, [row["headline"] for row in ROWS[:2]])


def test_json_from_standard_input(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(ZOO.encode())))
    (result,) = json.loads(run("generate", "--json")[1])
    assert set(result) == {"headline", "style", "score", "template", "fallback", "sober", "faithfulness", "unsupported"}


def test_a_sober_story_is_announced_on_standard_error(run):
    _, out, err = run("generate", "story.txt", "--style", "humor", "--sober", "true")
    assert out == ROWS[0]["headline"] + "\n" and "sober" in err


def test_a_folder_gives_a_line_for_each_file_even_a_bad_one(run, tmp_path):
    (tmp_path / "desk").mkdir()
    for name, text in (("a.md", f"# Zoo\n\n{ZOO}"), ("b.txt", "Hi"), ("c.txt", ROWS[3]["article"])):
        (tmp_path / "desk" / name).write_text(text)
    code, out, err = run("generate", "desk")
    assert (code, out.splitlines()) == (
        1,
        [ROWS[0]["headline"], "", ROWS[3]["headline"]],
    ) and "b.txt: The article" in err
    assert [row["file"] for row in json.loads(run("generate", "story.txt", "desk/c.txt", "--json")[1])] == [
        "story.txt",
        "desk/c.txt",
    ]


def test_the_house_controls(run):
    _, out, err = run("generate", "story.txt", "--case", "Title", "--avoid", "Monday", "--min-chars", "12")
    assert out == "Zoo Opens House for Penguins\n" and "lacks" not in err
    assert (
        "lacks these keywords, so check the headlines: rates" in run("generate", "story.txt", "--keyword", "rates")[2]
    )


def test_output_that_is_redirected_under_a_code_page_keeps_every_letter(run, monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(raw := io.BytesIO(), encoding="cp1252", write_through=True))
    assert run("score", "Zoo greets Erdoğan", "--article", "story.txt")[0] == 0 and "Erdoğan".encode() in raw.getvalue()


def test_score(run):
    result = json.loads(run("score", "Zoo opens house for 9 penguins", "--article", "story.txt", "--json")[1])
    assert (result["characters"], result["unsupported"]) == (30, ["9"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_editors_save_them(tmp_path, encoding):
    text = "The café’s owner paid £5 million for it."
    (tmp_path / "story.txt").write_text(text, encoding=encoding)
    assert read_article(str(tmp_path / "story.txt")) == text


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["generate", "absent.txt"], "absent.txt"),
        (["generate", "model/model.safetensors"], "not plain text"),
        (["generate", "story.txt", "--style", "noir"], "Unknown style"),
        (["generate", "story.txt", "-n", "0"], "num_headlines"),
        (["generate", "story.txt", "--model", "./no/such/folder"], "./no/such/folder"),
        (["generate", "story.txt", "--device", "abacus"], "no device 'abacus'"),
        (["evaluate", "story.txt"], "no header row"),
        (["evaluate", "story.txt", "--save", "story.txt"], "already exists"),
    ],
)
def test_a_mistake_gives_one_line(run, command, cause):
    code, out, err = run(*command)
    assert (code, out) == (1, "") and cause in err and err.count("\n") == 1


def test_evaluate_measures_and_saves(run, tmp_path):
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(ROWS[row]) + "\n" for row in (0, 3)))
    styles = "--style", "plain", "--style", "humor"
    table = json.loads(run("evaluate", "rows.jsonl", *styles, "--json", "--save", "saved.jsonl")[1])
    assert table["plain"]["R-1"] == 100 > table["humor"]["R-1"] and table["plain"]["all styles differ %"] == 100
    assert main(["evaluate", "saved.jsonl"]) == 0


def test_evaluate_names_an_unusable_row_before_writing(run, tmp_path):
    rows = [ROWS[0], {"article": "Hello", "headline": "Hello"}]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    code, _, err = run("evaluate", "rows.jsonl")
    assert code == 1 and "Row 2: The article is too short" in err and "Writing" not in err


@pytest.mark.parametrize("command", ["generate", "score", "add-style", "train", "evaluate", "serve", "demo"])
def test_help_shows_defaults_and_examples(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    shown = capsys.readouterr().out
    assert (
        "(default: " in shown and "--device" in shown and f"  hf-headlines {command} " in shown.split("examples:")[-1]
    )


def test_help_imports_no_torch():
    command = [sys.executable, "-X", "importtime", "-m", "hf_headlines_cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "add-style" in done.stdout and "argparse" in done.stderr and "torch" not in done.stderr
