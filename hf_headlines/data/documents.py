"""Read an article from a web page, a Word file, Markdown, a PDF or plain text."""

import importlib
import io
import logging
import re
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..processing.cleaning import CHARACTERS_KEPT, MAX_CHARACTERS
from ..processing.markup import html_text
from .files import decoded

_HTML = (".html", ".htm", ".xhtml")
_MARKDOWN = (".md", ".markdown")
SUFFIXES = (".txt", ".text", *_MARKDOWN, *_HTML, ".docx", ".pdf")
_OTHER_FORMATS = (".doc", ".rtf", ".odt", ".pages")
_MAX_BYTES = 4 * MAX_CHARACTERS
_MAX_DOCUMENT_BYTES = 50_000_000  # Word files and PDFs hold pictures too.
_MAX_XML_BYTES = 20_000_000
_MAX_PAGE_BYTES = 2_000_000
_MAX_PAGES = 40
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # Both a .doc and a .docx with a password begin so.
_NOT_STORY_STYLE = re.compile(r"(?i)title|heading|headline|byline|author|caption|header|footer|kicker|toc|^date$")
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\r?\n\w+ ?[:=].*?\n\1[ \t]*\r?\n", re.DOTALL)


class _Refused(ValueError):
    """A cause that we found, unlike a library's own ValueError."""


def _library(module: str, name: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise ValueError(f'Reading {name} needs an extra: pip install "hf-headlines[documents]"') from None


@contextmanager
def _parsing(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except _Refused:
        raise
    except Exception as error:  # A parser of a damaged file can raise nearly anything.
        raise ValueError(f"{name} is damaged, or is not {kind}.") from error


def _word_text(data: bytes, name: str) -> str:
    if data.startswith(_OLD_OFFICE):
        raise ValueError(f"{name} is encrypted or in Word's old format. Save it as .docx with no password.")
    docx = _library("docx", name)
    with _parsing(name, "a Word file"):
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        xml = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
        unpacked = sum(part.file_size for part in parts)
        if xml > _MAX_XML_BYTES or unpacked > 2 * _MAX_DOCUMENT_BYTES:
            raise _Refused(f"{name} unpacks to {unpacked / 1e6:,.0f} MB, too much for an article.")
        document = docx.Document(io.BytesIO(data))
        skipped = {style.style_id for style in document.styles if _NOT_STORY_STYLE.search(style.name or "")}
        # Paragraph.text would lose tracked insertions, and Document.paragraphs the text in content controls.
        body, paragraphs = document.element.body, []
        for place in ("not(ancestor::w:tbl)", "ancestor::w:tbl"):  # Some templates lay the story out in a table.
            for paragraph in body.xpath(f".//w:p[{place} and not(ancestor::w:txbxContent)][.//w:t]")[:5000]:
                if paragraph.style not in skipped and not _NOT_STORY_STYLE.search(paragraph.style or ""):
                    runs = paragraph.xpath(
                        ".//w:r[not(ancestor::w:del | ancestor::w:moveFrom | ancestor::w:txbxContent | w:rPr/w:vanish)]"
                    )
                    paragraphs.append("".join(run.text for run in runs))
            if any(text.rstrip().endswith(".") for text in paragraphs):
                break
        return "\n\n".join(text for text in paragraphs if text.strip())


def _page_lines(page: Any) -> list[tuple[str, int]]:
    """Each line, and the size of most of its type."""
    lines: list[tuple[list[str], Counter[int]]] = [([], Counter())]

    def visit(text: str, page_matrix: list[float], text_matrix: list[float], font: Any, size: float) -> None:
        for place, piece in enumerate(text.split("\n")):
            if place:
                lines.append(([], Counter()))
            lines[-1][0].append(piece)
            lines[-1][1][round(abs(size * page_matrix[3] * text_matrix[3]))] += len(piece.strip())

    page.extract_text(visitor_text=visit)
    return [("".join(pieces).strip(), sizes.most_common(1)[0][0]) for pieces, sizes in lines if sizes.total()]


def _body_lines(pages: list[list[tuple[str, int]]]) -> list[str]:
    """The lines without running heads, page numbers, headings and small print."""
    edges = [{re.sub(r"\d+", "0", text.lower()) for text, _ in [*lines[:2], *lines[-2:]]} for lines in pages]
    repeats = Counter(text for edge in edges for text in edge)
    sizes: Counter[int] = Counter()
    for lines in pages:
        for text, size in lines:
            sizes[size] += len(text)
    usual = max(sizes, key=sizes.__getitem__, default=0)
    body = []
    for lines in pages:
        for place, (text, size) in enumerate(lines):
            form, at_edge = re.sub(r"\d+", "0", text.lower()), not 2 <= place < len(lines) - 2
            running = repeats[form] > max(1, len(pages) / 2) or re.fullmatch(r"(?:page |- )?0(?: of 0|/0| -)?", form)
            is_heading = size > 1.25 * usual and len(text) > 1  # One letter is a drop cap.
            if not (is_heading or (at_edge and (running or size < 0.85 * usual))):
                body.append(text)
    return body or [text for lines in pages for text, _ in lines]


def _pdf_text(data: bytes, name: str) -> str:
    pypdf = _library("pypdf", name)
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It logs every flaw that it works round.
    with _parsing(name, "a PDF"):
        pages: list[list[tuple[str, int]]] = []
        locked = _Refused(f"{name} is encrypted. Save a copy with no password.")
        too_big = _Refused(f"{name} unpacks to too much for an article.")
        try:
            reader = pypdf.PdfReader(io.BytesIO(data))
            if reader.is_encrypted and not reader.decrypt(""):
                raise locked
            unpacked = 0
            for page in reader.pages[:_MAX_PAGES]:
                contents = page.get_contents()
                unpacked += 0 if contents is None else len(contents.get_data())
                if unpacked > _MAX_PAGE_BYTES:
                    if pages:
                        break
                    raise too_big
                if lines := _page_lines(page):
                    pages.append(lines)
                if sum(len(text) for lines in pages for text, _ in lines) > CHARACTERS_KEPT:
                    break
        except pypdf.errors.DependencyError:
            raise locked from None
        except pypdf.errors.LimitReachedError:
            raise too_big from None
    if not pages:
        raise ValueError(f"{name} has no text. If it is a scan, run text recognition (OCR) on it first.")
    return "\n".join(_body_lines(pages))


def _markdown_text(text: str, name: str) -> str:
    markdown = _library("markdown_it", name).MarkdownIt("commonmark").enable(["table", "strikethrough"])
    html = markdown.render(_FRONT_MATTER.sub("", text.lstrip("\ufeff"))[: 2 * CHARACTERS_KEPT])
    return html_text(re.sub(r"<(/?)(?:pre|table|s)>", r"<\1del>", html))  # Code, tables and struck words are no prose.


def read_article(name: str, encoding: str | None = None) -> str:
    """The text of a file, by the format that its name or its first bytes give, or of standard input for `-`."""
    suffix = Path(name).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise ValueError(f"{name} is in a format that is not read ({suffix}). Save it as .docx or plain text.")
    if name == "-":
        data, name = sys.stdin.buffer.read(_MAX_DOCUMENT_BYTES + 1), "Standard input"
    else:
        with open(name, "rb") as file:
            data = file.read(_MAX_DOCUMENT_BYTES + 1)

    is_pdf = suffix == ".pdf" or data.startswith(b"%PDF-")
    if is_pdf or suffix == ".docx" or (data.startswith(b"PK\3\4") and b"word/" in data):
        if len(data) > _MAX_DOCUMENT_BYTES:
            raise ValueError(f"{name} is over the limit of {_MAX_DOCUMENT_BYTES // 10**6} MB.")
        text = _pdf_text(data, name) if is_pdf else _word_text(data, name)
    elif len(data) > _MAX_BYTES:
        raise ValueError(f"{name} is over the limit of {MAX_CHARACTERS:,} characters.")
    else:
        text = str(decoded(data, name, encoding))
        if suffix not in (*_HTML, *_MARKDOWN):
            return text
        text = html_text(text) if suffix in _HTML else _markdown_text(text, name)
    if not text.strip():
        raise ValueError(f"{name} has no story in it.")
    return text


def _is_article(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith((".", "~$")) and path.is_file()


def article_files(names: list[str]) -> list[str]:
    """`names`, with each folder replaced by the articles directly in it, sorted by name."""
    files = []
    for name in names:
        if name == "-" or not Path(name).is_dir():
            files.append(name)
        elif found := sorted(str(path) for path in Path(name).iterdir() if _is_article(path)):
            files += found
        else:
            raise ValueError(f"{name} has no article in it: no file ends in {', '.join(SUFFIXES)}.")
    return files
