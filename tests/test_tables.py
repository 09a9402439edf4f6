"""`hf-headlines generate TABLE`."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow
import pytest
from openpyxl import Workbook, load_workbook
from pyarrow import parquet
from stories import ROWS

from hf_headlines import HeadlinePipeline
from hf_headlines.app import table_job
from hf_headlines.data.resume import WorkFolder
from hf_headlines_cli import main

ZOO, BANK = ROWS[0]["article"], ROWS[3]["article"]
TABLE = [["id", "Article", "note"], ["007", ZOO, 'a, "b"; c\nd'], ["1.10", "", "NA"], ["-5", BANK, "café"]]
ADDED = [["headline", "error"], [ROWS[0]["headline"], ""], ["", "The article is empty."], [ROWS[3]["headline"], ""]]
EXPECTED = [cells + added for cells, added in zip(TABLE, ADDED, strict=True)]


def separated(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def read(name="out.csv"):
    with open(name, newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


@pytest.fixture
def run(trained, tmp_path, monkeypatch):
    trained.save_pretrained(tmp_path / "model")
    monkeypatch.chdir(tmp_path)

    def command(table, *more, output="out.csv"):
        return main(["generate", table, "--column", "article", "--output", output, "--model", "model", *more])

    return command


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("in.csv", separated(TABLE).encode()),
        ("IN.CSV", separated(TABLE, ";").encode("cp1252")),
        ("in.tsv", separated(TABLE, "\t").encode("utf-16")),
        ("in.csv", separated(TABLE, "|").encode("utf-8-sig")),
        ("in.csv", separated([["Article"], [], TABLE[0], ["", " ", ""], *TABLE[1:], []]).encode()),
        ("in.csv", ("sep=;\n" + separated(TABLE, ";")).encode()),
        (
            "in.jsonl",
            "\n\n".join(json.dumps(dict(zip(TABLE[0], row, strict=True))) for row in TABLE[1:]).encode("utf-8-sig"),
        ),
    ],
    ids=["clean", "semicolons", "tabs", "mark", "title and gaps", "sep line", "json lines"],
)
def test_every_way_of_saving_gives_the_same_table(run, capsys, name, data):
    Path(name).write_bytes(data)
    assert run(name) == 0 and read() == EXPECTED
    out, err = capsys.readouterr()
    assert not out and "2 with a headline, 1 with an error" in err
    assert Path(name).read_bytes() == data and not Path("out.csv.parts").exists()


def test_tab_separated_text_may_open_with_a_quotation(run):
    Path("in.tsv").write_text(f'article\tnote\n{ZOO}\t"Go," he said\n{BANK}\t"open\n')
    assert run("in.tsv") == 0 and [row[1] for row in read()] == ["note", '"Go," he said', '"open']


def test_excel(run, capsys):
    book = Workbook()
    for cells in [["Stories of May"], [], *TABLE]:
        book.active.append(cells)
    book.active["A4"], book.active["A4"].number_format = 7, "000"
    book.create_sheet("Other").append(["article"])
    book.save("in.xlsx")
    assert run("in.xlsx") == 1 and "--sheet" in capsys.readouterr().err
    assert run("in.xlsx", "--sheet", "Sheet") == 0 and read() == EXPECTED


def test_an_excel_formula_with_no_saved_value_is_kept_as_text(run):
    book = Workbook()
    for cells in (["article", "sum"], [ZOO, "=1+1"]):
        book.active.append(cells)
    book.save("in.xlsx")
    assert run("in.xlsx") == 0 and read()[1][1] == "'=1+1"


def test_parquet_to_json_lines_keeps_types_and_taken_names(run):
    row = {" ARTICLE": ZOO, "headline": "=old", "error": None, "tags": [1, 2]}
    parquet.write_table(pyarrow.Table.from_pylist([row]), "in.parquet")
    assert run("in.parquet", "--style", "plain", "--style", "humor", output="out.jsonl") == 0
    added = {
        "generated_headline": ROWS[0]["headline"],
        "generated_headline_2": ROWS[1]["headline"],
        "generated_error": "",
    }
    assert json.loads(Path("out.jsonl").read_text()) == row | added


def test_text_never_becomes_a_formula(run):
    cells = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =x", "\tx"]
    Path("in.csv").write_text(separated([["article", "=title"], *([ZOO, cell] for cell in cells)]), newline="")
    assert run("in.csv") == 0
    assert [row[1] for row in read()] == ["'" + cell for cell in ["=title", *cells]]


def test_a_broken_row_keeps_its_cells_and_the_rest_go_on(run):
    Path("in.csv").write_text(f"id,article\n1,The zoo, he said\n2\n3,{ZOO}\n")
    Path("in.jsonl").write_text("{broken\n" + json.dumps({"article": ZOO}))
    assert run("in.csv") == run("in.jsonl", output="lines.csv") == 0
    _, overlong, short, sound = read()
    assert overlong[:3] == ["1", "The zoo", " he said"] and "more cells" in overlong[-1]
    assert "empty" in short[-1] and sound[-2] == read("lines.csv")[2][-2] == ROWS[0]["headline"]
    assert "{broken" in read("lines.csv")[1][-1]


@pytest.mark.parametrize(
    ("text", "output", "cause"),
    [
        ("id,text\n1,x", "out.csv", "id, text"),
        ("Article,ARTICLE\nx,y", "out.csv", "2 columns"),
        ('id,article\n1,"never closed\n2,x', "out.csv", "quotation mark"),
        ("", "out.csv", "empty"),
        ("article\nx", "in.csv", "is the input"),
        ("article\nx", "model/config.json", "must end in"),
    ],
)
def test_a_faulty_job_is_refused_with_its_cause(run, capsys, text, output, cause):
    Path("in.csv").write_text(text)
    assert run("in.csv", output=output) == 1
    assert cause in capsys.readouterr().err and Path("in.csv").read_text() == text and not Path("out.csv").exists()


def test_a_killed_run_resumes_with_no_row_lost_or_doubled(run, monkeypatch, capsys):
    Path("in.csv").write_text(separated([["n", "article"], *([n, (ZOO, BANK)[n % 2]] for n in range(7))]), newline="")
    monkeypatch.setattr(table_job, "BATCH", 2)
    calls, try_each = [], HeadlinePipeline.try_each

    def dies_once(pipe, articles, **options):
        calls.append(articles)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return try_each(pipe, articles, **options)

    monkeypatch.setattr(HeadlinePipeline, "try_each", dies_once)
    assert run("in.csv") == 130 and not Path("out.csv").exists()
    assert run("in.csv", "--style", "humor") == 1 and "other settings or data" in capsys.readouterr().err
    assert run("in.csv") == 0 and len(calls) == 5
    assert [(row[0], row[2]) for row in read()[1:]] == [(str(n), ROWS[3 * (n % 2)]["headline"]) for n in range(7)]


@pytest.fixture
def in_mid_run(run, monkeypatch):
    """Has `event` happen once, while the model writes batch number `batch` of two. Returns the model's calls."""
    Path("in.csv").write_text(separated([["article"], [ZOO], [BANK]]), newline="")
    monkeypatch.setattr(table_job, "BATCH", 1)
    calls, try_each = [], HeadlinePipeline.try_each

    def arrange(event, batch=1):
        def interrupted(pipe, articles, **options):
            calls.append(articles)
            if len(calls) == batch:
                event()
            return try_each(pipe, articles, **options)

        monkeypatch.setattr(HeadlinePipeline, "try_each", interrupted)
        return calls

    return arrange


BOTH = [["article", "headline", "error"], [ZOO, ROWS[0]["headline"], ""], [BANK, ROWS[3]["headline"], ""]]


def test_a_second_job_on_one_output_is_refused(run, in_mid_run, capsys):
    second = []
    in_mid_run(lambda: second.extend([run("in.csv"), run("in.csv", "--style", "humor")]))
    assert run("in.csv") == 0 and second == [1, 1] and read() == BOTH
    assert "Another run is working" in capsys.readouterr().err
    assert sorted(os.listdir()) == ["in.csv", "model", "out.csv"]


def test_a_folder_claimed_while_the_model_loads_is_refused(tmp_path):
    first, second = WorkFolder(tmp_path, "humor"), WorkFolder(tmp_path, "plain")
    first.claim()
    with pytest.raises(ValueError, match="other settings"):
        second.claim()


def test_a_killed_run_leaves_no_lock(tmp_path):
    holds = "import sys, filelock; lock = filelock.FileLock(sys.argv[1]); lock.acquire(); print(flush=True); input()"
    work, pipes = WorkFolder(tmp_path, "any"), dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", holds, tmp_path / ".lock"], **pipes) as other:
        other.stdout.readline()
        with pytest.raises(ValueError, match="Another run"), work.locked():
            pass
        other.kill()
    with work.locked():
        assert work.claim().kept("step", lambda: 1) == 1


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize("written", ["in.csv", "new.csv"], ids=["in place", "renamed"])
def test_an_input_replaced_in_mid_run_is_refused(run, in_mid_run, capsys, batch, written):
    def replace():
        Path(written).write_text(separated([["article"], [BANK], [ZOO]]), newline="")
        Path(written).replace("in.csv")

    old, calls = Path("in.csv").read_bytes(), in_mid_run(replace, batch)
    assert run("in.csv") == 1 and "changed during the run" in capsys.readouterr().err and not Path("out.csv").exists()
    Path("in.csv").write_bytes(old)
    assert run("in.csv") == 0 and read() == BOTH and len(calls) == 2


@pytest.mark.parametrize("links", [True, False])
def test_a_file_made_at_the_output_in_mid_run_is_kept_and_so_is_the_work(run, in_mid_run, capsys, monkeypatch, links):
    def no_link(*paths):
        raise PermissionError

    if not links:
        monkeypatch.setattr("hf_headlines.atomic.os.link", no_link)
    calls = in_mid_run(lambda: Path("out.csv").write_text("mine"))
    assert run("in.csv") == 1 and "made during the run" in capsys.readouterr().err
    assert Path("out.csv").rename("moved").read_text() == "mine"
    assert run("in.csv") == 0 and read() == BOTH and len(calls) == 2


def test_excel_and_parquet_output(run):
    Path("in.csv").write_text(separated(TABLE), encoding="utf-8", newline="")
    assert run("in.csv", output="out.xlsx") == run("in.csv", output="out.parquet") == 0
    assert [[cell or "" for cell in row] for row in load_workbook("out.xlsx").active.values] == EXPECTED
    assert [list(row.values()) for row in parquet.read_table("out.parquet").to_pylist()] == EXPECTED[1:]


def test_what_excel_cannot_hold_is_refused_before_the_model_writes(run, in_mid_run, capsys):
    calls = in_mid_run(lambda: None)
    Path("in.csv").write_text(separated([["article", "html"], [ZOO, ""], [BANK, "x" * 32_768]]), newline="")
    assert run("in.csv", output="out.xlsx") == 1 and "'html' in row 2" in capsys.readouterr().err and not calls


def test_a_keyword_that_an_article_lacks_is_shown_and_counted(run, monkeypatch, capsys):
    def try_each(pipe, articles, keywords, **options):
        lacking = ([word for word in keywords if word not in article] for article in articles)
        return [[{"headline": "Seattle votes", "fallback": False, "unsupported": words}] for words in lacking]

    monkeypatch.setattr(HeadlinePipeline, "try_each", try_each)
    Path("in.csv").write_text("article\nSeattle voted.\nPortland voted.\n")
    assert run("in.csv", "--keyword", "Seattle") == 0
    assert [row[2] for row in read()] == ["unsupported", "", "Seattle"]
    assert "1 with a keyword that the article lacks" in capsys.readouterr().err
