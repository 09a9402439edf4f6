"""Reading and writing each format of table, with no model."""

import gzip
import json
import lzma
import tracemalloc
from datetime import UTC, date, datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow
import pytest
from openpyxl import Workbook, load_workbook
from pyarrow import parquet

from hf_headlines.data import files, table_output
from hf_headlines.data.files import decoded
from hf_headlines.data.table import ABSENT, Row, Table
from hf_headlines.data.table_output import write_table
from hf_headlines.data.tables import open_table

EURO = "García’s café cost €12 million"
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(name, data=None, **options):
    if data is not None:
        Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return list(open_table(Path(name), ["article"], **options).rows())


def cells(*arguments, **options):
    found = rows(*arguments, **options)
    assert not any(row.error for row in found)
    return [row.cells for row in found]


def table(header, *body):
    return Table(header, lambda: (Row(list(each)) for each in body))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_one_rule_decodes_every_kind_of_text(encoding, end):
    line = json.dumps({"article": EURO}, ensure_ascii=False) + end
    assert decoded((EURO + end).encode(encoding), "it") == EURO + end
    assert cells("in.csv", f"article{end}{EURO}{end}".encode(encoding)) == [[EURO]]
    assert cells("in.jsonl", (line * 2).encode(encoding)) == [[EURO]] * 2


@pytest.mark.parametrize(("text", "encoding"), [(EURO, "utf-8"), (EURO, "cp1252"), ("한국 힘 😊" * 3000, "utf-8")])
def test_the_first_accent_may_come_late_in_a_file_that_is_never_all_in_memory(monkeypatch, text, encoding):
    monkeypatch.setattr(files, "_PIECE_BYTES", 10_000)
    Path("in.csv").write_bytes(("article\n" + ("x" * 999 + "\n") * 10_000 + text).encode(encoding))
    tracemalloc.start()
    try:
        last = max(enumerate(open_table(Path("in.csv"), ["article"]).rows()))[1]
        assert last.cells == [text] and tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_another_encoding_can_be_named():
    assert cells("in.csv", "article\nErdoğan".encode("cp1254"), encoding="cp1254") == [["Erdoğan"]]
    assert cells("in.jsonl", '{"article": "Łódź"}'.encode("utf-16-be"), encoding="utf-16-be") == [["Łódź"]]


@pytest.mark.parametrize(
    ("data", "encoding", "cause"),
    [
        (b"article", "klingon", "not a known encoding"),
        (b"article", "base64", "not a known encoding"),
        (b"article\ncaf\xe9", "utf-8", "not plain text in utf-8"),
        (b"\xef\xbb\xbfarticle\ncaf\xe9", None, "not plain text"),
        ("article".encode("utf-16")[:-1], None, "not plain text"),
        ("article".encode("utf-16-le"), None, "Name its encoding"),
    ],
)
def test_text_that_cannot_be_decoded_is_refused(data, encoding, cause):
    with pytest.raises(ValueError, match=cause):
        rows("in.csv", data, encoding=encoding)


@pytest.mark.parametrize(("name", "pack"), [("in[1].jsonl.gz", gzip.compress), ("in[1].jsonl.xz", lzma.compress)])
def test_compressed_json_lines(name, pack):
    data = pack(json.dumps({"article": EURO}, ensure_ascii=False).encode("cp1252"))
    assert cells(name, data) == [[EURO]]
    with pytest.raises(ValueError, match="cut short"):
        rows(name, data[:-12])


@pytest.mark.parametrize("line", ["[" * 100_000, '{"article": ' + "[" * 500 + "]" * 500 + "}"], ids=["open", "closed"])
def test_deep_json_is_refused(line):
    with pytest.raises(ValueError, match="Line 2 .* nested"):
        rows("in.jsonl", '{"article": "a"}\n' + line)


@pytest.mark.parametrize("text", ["", '[{"article": "a"}]'])
def test_json_with_no_object_on_a_line_is_refused_with_its_cause(text):
    with pytest.raises(ValueError, match="one object a line"):
        rows("in.json", text)


def test_a_space_after_every_separator_is_not_text():
    assert cells("in.csv", 'id, article\n1, "One, two"\n') == [["1", "One, two"]]


def test_cells_past_the_last_name_are_kept_and_reported():
    cut, whole = rows("in.csv", "id,article,,\n1,The mayor,who was accused,was cleared.\n2,Fine,,\n")
    assert cut.cells[2:] == ["who was accused", "was cleared."] and "more cells" in cut.error and not whole.error


@pytest.mark.parametrize(
    "body",
    [
        [["1", '"We won, he said', "a"], ["2", "Plain", "b"], ["3", 'A screen of 12"', "c"]],
        [["1", "One", '"a'], ['2"', "Two", "b"]],
        [["1", '"One', 'a"'], ["2", "Two", "b"]],
    ],
)
def test_stray_quotation_marks_join_nothing_in_tsv(body):
    assert cells("in.tsv", "id\tarticle\tnote\n" + "".join("\t".join(row) + "\n" for row in body)) == body


def test_quoted_tsv_keeps_its_paragraphs_and_is_refused_if_also_stray():
    quoted = 'id\tarticle\n1\t"One ""so""\n\tIndented"\n'
    assert cells("in.tsv", quoted) == [["1", 'One "so"\n\tIndented']]
    with pytest.raises(ValueError, match="quotation mark"):
        rows("in.tsv", quoted + '2\t"Open\n3\tShut"\n')


def workbook(*body, edit=lambda xml: [xml]):
    """Saves `in.xlsx`, with the sheet's XML replaced by the pieces that `edit` gives."""
    book = Workbook()
    for each in body:
        book.active.append(each)
    book.save("plain.xlsx")
    with ZipFile("plain.xlsx") as plain, ZipFile("in.xlsx", "w", ZIP_DEFLATED, compresslevel=1) as edited:
        for name in plain.namelist():
            with edited.open(name, "w") as member:
                member.writelines(edit(plain.read(name)) if name == SHEET else [plain.read(name)])


def test_excel_cells_are_what_excel_shows():
    saved = b'<c r="B3" t="str"><f>IF(A3="","x","")</f><v></v></c><c r="C3"><f>1+1</f><v>2</v></c></row></sheetData>'
    workbook(
        ["article", "b", "c", "d", "e"],
        ["a_x000D_\nb _x005F_x000D_", 7, date(2024, 3, 1), datetime(2024, 3, 1, 9, 30), "#N/A"],
        ["text"],
        edit=lambda xml: [xml.replace(b"</row></sheetData>", saved)],
    )
    first, second = cells("in.xlsx")
    assert first == ["a\r\nb _x000D_", 7, date(2024, 3, 1), datetime(2024, 3, 1, 9, 30), "#N/A"]
    assert type(first[1]) is int and second[:3] == ["text", "", 2]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda xml: [xml[: xml.index(b'<row r="3"')]], "damaged"),
        (lambda xml: [xml, *[b" " * 10**6] * 40], "unpacks to 40 MB"),
        (lambda xml: [xml.replace(b'"3"', b'"9000"').replace(b'"A3"', b'"XFD9000"')], "too large"),
    ],
    ids=["cut", "swollen", "far cell"],
)
def test_a_bad_workbook_is_refused(edit, cause):
    workbook(["article"], ["one"], ["two"], edit=edit)
    with pytest.raises(ValueError, match=cause):
        rows("in.xlsx")


def test_parquet_bytes_are_text_and_its_types_are_kept():
    columns = {"article": [EURO.encode()], "by": ["Zoë".encode()], "hash": [b"\xff\0"], "n": pyarrow.array([1], "int8")}
    parquet.write_table(pyarrow.table(columns), "in[1].parquet")
    source = open_table(Path("in[1].parquet"), ["article"])
    for name in ("out.csv", "out.parquet"):
        write_table(Path(name), source)
    assert cells("out.csv") == [[EURO, "Zoë", "/wA=", "1"]]
    assert parquet.read_table("out.parquet").equals(pyarrow.table(columns | {"article": [EURO]}))


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_separated_output_has_a_byte_order_mark(name):
    write_table(Path(name), table(["article"], [EURO]))
    assert Path(name).read_bytes() == f"article\r\n{EURO}\r\n".encode("utf-8-sig")


def test_excel_output_keeps_text_as_text_and_loses_nothing():
    texts = ["=1+1", "#N/A", "007", " a\r\n\x0b\0b ", "_x000D_", "_x0041\x01", "x" * 32_767]
    same = [*texts, 7, 1.5, True, date(2024, 3, 1)]
    zoned = datetime(2024, 3, 1, tzinfo=UTC)
    as_text = [(2**60 + 1, str(2**60 + 1)), (zoned, str(zoned)), (date(1851, 9, 18), "1851-09-18"), (["é"], '["é"]')]
    write_table(Path("out.xlsx"), table(["article"], *([cell] for cell in [*same, *(pair[0] for pair in as_text)])))
    assert [row[0] for row in cells("out.xlsx")] == [*same, *(pair[1] for pair in as_text)]
    assert [cell.data_type for cell in load_workbook("out.xlsx").active["A"][1:3]] == ["s", "s"]


@pytest.mark.parametrize(("body", "cause"), [([["😊" * 16_384]], "characters"), ([["a"]] * 3, "rows")])
def test_excel_output_is_never_cut(monkeypatch, body, cause):
    monkeypatch.setattr(table_output, "EXCEL_ROWS", 3)
    with pytest.raises(ValueError, match=cause):
        write_table(Path("out.xlsx"), table(["article"], *body))


def test_a_parquet_column_of_mixed_kinds_becomes_text(monkeypatch):
    monkeypatch.setattr(table_output, "_PARQUET_ROWS", 1)
    columns = {
        "id": ([1, "a"], ["1", "a"]),
        "price": ([1, 1.5], [1.0, 1.5]),
        "long": ([2**60 + 1, 1.5], [str(2**60 + 1), "1.5"]),
        "late": ([ABSENT, 2**60 + 1], [None, 2**60 + 1]),
        "when": ([date(2024, 3, 1), datetime(2024, 3, 1, 9)], [datetime(2024, 3, 1), datetime(2024, 3, 1, 9)]),
        "tags": ([[], ["a"]], [[], ["a"]]),
        "more": ([{"a": 1}, "\ud83d"], ['{"a": 1}', "\\ud83d"]),
    }
    write_table(Path("out.parquet"), table([*columns], *zip(*(given for given, _ in columns.values()), strict=True)))
    assert parquet.read_table("out.parquet").to_pydict() == {name: stored for name, (_, stored) in columns.items()}
