"""The story's paragraphs out of HTML, whether a whole page or a fragment. Nothing is fetched."""

import re
from typing import Any

_BLOCKS = """address article blockquote body br dd div dl dt h1 h2 h3 h4 h5 h6 hr li main ol p pre section table td th
    tr ul""".split()  # noqa: SIM905
_TAGS = "|".join([*_BLOCKS, "a|b|em|figure|font|head|html|i|img|link|meta|script|span|strong|style|sub|sup|title|u"])
_TAG = re.compile(rf"<(/?)({_TAGS})(\s[^<>]{{0,2000}}+|/)?>", re.IGNORECASE)
_PAGE = re.compile(r"<(?:!doctype html|html|head|body)[\s>]", re.IGNORECASE)
_NOT_STORY = """head title script style noscript template svg iframe object nav aside footer button select textarea
    figure figcaption dialog h1 h2 h3 h4 h5 h6 del""".split()  # noqa: SIM905
_NOT_STORY_CLASS = re.compile(
    r"(?<![a-z])(?:by-?line|author|caption|credit|cookies?|consent|newsletter|breadcrumbs?|share|social|related|promo"
    r"|advert\w*|ads?|comments?|timestamp|headline|kicker|sidebar|menu)(?![a-z])",
    re.IGNORECASE,
)
_MAX_TAGS = 30_000  # Finding the story takes more than linear time in the number of elements.


def is_html(text: str) -> bool:
    """Whether `text` is markup. A story that only mentions a tag, or has a stray `<`, is not."""
    start = text.lstrip("\ufeff \t\r\n")
    if _PAGE.match(start) or (start.startswith(("<!--", "<?xml")) and _PAGE.search(start)):
        return True
    opened: set[str] = set()
    for tag in _TAG.finditer(start):
        closing, name, attributes = tag[1], tag[2].lower(), tag[3] or ""
        if name in opened if closing else "=" in attributes or (not tag.start() and name in _BLOCKS):
            return True
        if name == "br" and start[tag.start() - 1] != " ":
            return True
        if not closing:
            opened.add(name)
    return False


def _drop_furniture(tree: Any) -> None:
    whole = len(tree.text_content().strip())
    for element in tree.xpath(".//header | .//*[@class or @id or @hidden or @style]"):
        hidden = element.get("hidden") is not None or "display:none" in element.get("style", "").replace(" ", "")
        named = _NOT_STORY_CLASS.search(f"{element.get('class')} {element.get('id')}")
        # A name in a sentence may be a link of class "author", and the story's own wrapper of class "has-ads".
        in_sentence = element.tag not in _BLOCKS and element.xpath("boolean(parent::p)")
        is_wrapper = element.tag in ("body", "main", "article") or element.xpath("boolean(.//article | .//main)")
        if (hidden or element.tag == "header" or (named and not in_sentence)) and not is_wrapper:
            length, paragraphs = len(element.text_content()), len(element.findall(".//p"))
            is_story = length >= whole or (paragraphs > 1 and length > whole / 2)
            if not is_story or "comment" in (named[0].lower() if named else ""):
                element.clear(keep_tail=True)


def _prose_length(element: Any) -> int:
    return sum(map(len, element.xpath(".//p//text()")))


def _paragraphs(tree: Any) -> list[str]:
    for element in tree.iter(*_BLOCKS):
        element.text, element.tail = f"\u2029{element.text or ''}", f"\u2029{element.tail or ''}"
    return [" ".join(words) for block in tree.text_content().split("\u2029") if (words := block.split())]


def html_text(html: str) -> str:
    """The paragraphs, with a blank line between them, and without headings, menus, bylines and captions."""
    from lxml import etree
    from lxml import html as lxml_html

    parser = lxml_html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True)
    source = re.sub(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:0*+(?:[0-8]|1[124-9]|2\d|3[01]));", " ", html)
    try:
        tree = lxml_html.document_fromstring(source.lstrip("\ufeff").encode(errors="replace"), parser=parser)
    except etree.ParserError:  # There is no element at all.
        return ""
    if tree.xpath("count(//*)") > _MAX_TAGS:
        raise ValueError(f"The page has over {_MAX_TAGS:,} elements. Give the story alone.")
    etree.strip_elements(tree, *_NOT_STORY, with_tail=False)
    _drop_furniture(tree)
    stories = tree.xpath("//*[@itemprop='articleBody']") or tree.xpath("//article[.//p]")
    # Where the page marks its story, or is a fragment, there is nothing to guess. A teaser is marked too, but short.
    story = max(stories, key=_prose_length, default=None)
    prose = _prose_length(tree)
    if story is not None and _prose_length(story) >= 0.5 * prose:
        return "\n\n".join(_paragraphs(story))
    for teaser in stories:
        if _prose_length(teaser) < 0.1 * prose:
            teaser.clear(keep_tail=True)
    if _PAGE.search(html):
        from trafilatura import extract

        found = extract(tree, include_comments=False, include_tables=False, fast=True)
        if found and "\n" in found:  # On a very short page it runs every element together.
            return found.replace("\n", "\n\n")
    return "\n\n".join(_paragraphs(tree))
