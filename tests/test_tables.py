"""`hf-headlines generate TABLE`."""

import csv
import io
import json
from pathlib import Path

import pyarrow
import pytest
from openpyxl import Workbook
from pyarrow import parquet
from stories import ROWS

from hf_headlines import HeadlinePipeline
from hf_headlines.app import table_job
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
    with open(name, newline="", encoding="utf-8") as file:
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
    assert run("in.csv", "--style", "humor") == 1 and "another table, model or options" in capsys.readouterr().err
    assert run("in.csv") == 0 and len(calls) == 5
    assert [(row[0], row[2]) for row in read()[1:]] == [(str(n), ROWS[3 * (n % 2)]["headline"]) for n in range(7)]
