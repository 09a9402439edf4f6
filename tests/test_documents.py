import io
import sys
import zipfile
from pathlib import Path

import docx
import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from hf_headlines.data.documents import article_files, read_article

LEAD = "The school board voted on Monday to move to a four-day week."
REST = "Classes will run 50 minutes longer from next autumn."


def pdf(pages, password=None, padding=0):
    """`pages` holds each page's lines, as pairs of type size and text."""
    writer = pypdf.PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for lines in pages:
        page = writer.add_blank_page(600, 800)
        page["/Resources"][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
        drawn = [f"BT /F {size} Tf 50 {750 - 30 * n} Td ({text}) Tj ET\n" for n, (size, text) in enumerate(lines)]
        stream = DecodedStreamObject()
        stream.set_data("".join(drawn).encode() + b" " * padding)
        page.replace_contents(stream.flate_encode())
    if password:
        writer.encrypt(password)
    writer.write(data := io.BytesIO())
    return data.getvalue()


def word():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "This draft is not for publication."
    document.add_heading("Is this the end of Fridays?", 0)
    document.add_paragraph("Words by our own Tom Reyes.", document.styles.add_style("Byline", 1))
    paragraph = document.add_paragraph(LEAD[:20])
    for change, text in (("ins", LEAD[20:]), ("moveFrom", "An old draft.")):  # tracked changes
        mark = docx.oxml.OxmlElement(f"w:{change}")
        mark.append(paragraph.add_run(text).element)
        paragraph._p.append(mark)
    document.add_heading("Longer days", 1)
    document.add_paragraph(REST)
    document.save(data := io.BytesIO())
    return data.getvalue()


def inflating_word():
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 30_000_000)
    return data.getvalue()


HEAD = (11, "The Bayview Ledger prints this weekly.")
FILES = {
    "a.txt": f"{LEAD}\n\n{REST}".encode(),
    "a.HTML": f"<title>Draft</title><h1>Is this the end?</h1><p>{LEAD}</p><p>{REST}</p>".encode(),
    "a.md": f"---\ntitle: Draft\n---\n# End\n\n![A bus.](a.png)\n\n**{LEAD}**\n\n[{REST}](b.html)\n\n    x".encode(),
    "a.docx": word(),
    "a.pdf": pdf([[HEAD, (20, "Is this the end?"), (11, LEAD), (11, "Page 1")], [HEAD, (11, REST), (11, "Page 2")]]),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_only_the_story(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    assert read_article(str(tmp_path / name)).split() == f"{LEAD} {REST}".split()


@pytest.mark.parametrize("name", ["a.txt", "a.docx", "a.pdf"])
def test_standard_input_is_known_by_its_first_bytes(monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FILES[name])))
    assert read_article("-").startswith(LEAD)


def test_a_named_encoding(tmp_path):
    (tmp_path / "a.md").write_bytes("Łódź has a new mayor.".encode("cp1250"))
    assert read_article(str(tmp_path / "a.md"), "cp1250") == "Łódź has a new mayor."


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("cut.docx", lambda: FILES["a.docx"][:900], "damaged"),
        ("cut.pdf", lambda: FILES["a.pdf"][:200], "damaged"),
        ("locked.docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
        ("locked.pdf", lambda: pdf([[(11, LEAD)]], password="dummy"), "encrypted"),
        ("scan.pdf", lambda: pdf([[]]), "no text"),
        ("big.docx", inflating_word, "unpacks"),
        ("big.pdf", lambda: pdf([[(11, LEAD)]], padding=3_000_000), "unpacks"),
        ("big.txt", lambda: b"a " * 4_000_001, "over the limit"),
        ("old.doc", lambda: b"\xd0\xcf\x11\xe0", "Save it as .docx"),
        ("empty.html", lambda: b"<script>draw()</script>", "no story"),
    ],
)
def test_an_unusable_file_is_refused_in_one_line(tmp_path, name, make, cause):
    (tmp_path / name).write_bytes(make())
    with pytest.raises(ValueError, match=f"^[^\n]*{name} [^\n]*{cause}[^\n]*$"):
        read_article(str(tmp_path / name))


@pytest.mark.parametrize(("name", "module"), [("a.docx", "docx"), ("a.pdf", "pypdf"), ("a.md", "markdown_it")])
def test_a_missing_library_names_the_extra(tmp_path, monkeypatch, name, module):
    (tmp_path / name).write_bytes(FILES[name])
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ValueError, match=r"hf-headlines\[documents\]"):
        read_article(str(tmp_path / name))


def test_a_folder_gives_its_articles_in_order(tmp_path):
    for name in ["b.docx", "a.txt", "~$b.docx", ".c.txt", "photo.png"]:
        (tmp_path / name).touch()
    (tmp_path / "old.md").mkdir()
    assert [Path(name).name for name in article_files(["z.txt", str(tmp_path), "-"])] == [
        "z.txt",
        "a.txt",
        "b.docx",
        "-",
    ]
    with pytest.raises(ValueError, match="no article"):
        article_files([str(tmp_path / "old.md")])
