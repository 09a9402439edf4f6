"""Turn text as people paste it into the story's own sentences, or say why it is no story."""

import re
import unicodedata
from collections.abc import Collection

from ftfy import fix_text
from ftfy.fixes import unescape_html

from .casing import restore_case
from .grounding import is_title_case
from .language import is_english
from .markup import html_text, is_html
from .notices import without_notes, without_notices
from .text import WORD
from .typesetting import SOFT_BREAK, join_drop_cap, join_drop_cap_lines, join_lines

MAX_CHARACTERS = 2_000_000
MIN_WORDS = 3
CHARACTERS_KEPT = 60_000  # About 10,000 words, which may all be read for taste.

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = rf"(?:{_MONTH} \d\d?\w*,? \d{{4}}|\d\d?\w* {_MONTH},? \d{{4}}|\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d\d+)"
_NAME = r"[A-ZÀ-Þ][\w.'-]*"
# Tried on short lines only. No repeated part may match one text in two ways, or a near miss takes exponential time.
_FURNITURE = re.compile(
    rf"""(?:(?:Written |Reporting |Story )?(?:By|BY|by) {_NAME}(?:,? (?:and|&|{_NAME}))*(?: ?[,|·•-].{{0,70}})?
    |(?i:(?:(?:first |last )?(?:published|updated|posted|modified)(?: on| at)?:? )?(?:\w+day,? )?
        (?:\d\d?:\d\d.{{0,20}})?{_DATE}
        (?:[ ,|·•-]++(?>updated:?|{_DATE}|[\d:.]+|[ap]\.?m\.?|[a-z]{{1,2}}t\b|\(\w+\)))*+)
    |(?i:(?:(?:last )?updated |published )?\d+ (?:min(?:ute)?s?|hours?|days?) (?:read|ago))
    |(?i:(?:photo(?:graph)?|image|picture|caption|credit|video|related|read more|see also)(?: \w+)?[:,].*)
    |.*(?:\((?i:photo|image|credit|AP photo)[^)]*\)|(?:Getty Images|(?:Photo(?:graph)?|Credit)(?::| by) .{{1,60}})\)?)
    |.*(?:\S [|›»>·•] \S.*){{2}}
    |[A-Z][a-z]+(?: (?:&|[A-Z][a-z]+|[A-Z]{{2}})){{7,}}
    |(?i:advertisement|skip to .{{1,30}}|(?:subscribe|sign (?:in|up)|log in|share (?:this|on))\b.{{0,60}})
    |(?i:(?:we use|this (?:web)?site uses) cookies.*)
    )""".replace("\n        ", "").replace("\n    ", "")
)
_DATELINE = re.compile(
    rf"^(?:(?:[A-Z][A-Z.' -]+(?:, [A-Za-z. ]{{2,20}})?(?:, {_MONTH} \d\d?)? ?(?:\([\w ]+\) ?)?|\((?:[A-Z]\w+)\) ?)"
    r"(?:[—–]|--| -) ?|\((?:CNN|AP|AFP|Reuters)\) ?)(?=[\"'A-Z])"
)
_SENTENCE_END = re.compile(r"""[.?!]["')]*$""")
_URL = re.compile(r"(?i)<?(?:https?://|www\.)\S+|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,6}/\S*")
_ACCENTS = "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff]"
_LONGEST_WORD = 300


def normalise_characters(text: str) -> str:
    """Straight quotes, one kind of line end and of space, and no invisible characters."""
    # Left to ftfy, "&amp;amp;amp;..." and a pile of accents on one letter take quadratic time.
    for _ in range(3):
        text = unescape_html(text)
    text = re.sub(rf"({_ACCENTS}{{8}}){_ACCENTS}+", r"\1", text)
    text = fix_text(text, unescape_html=False, normalization="NFC").replace("''", '"').replace("``", '"')
    visible = re.sub(r"[^\0-~]", lambda found: "" if unicodedata.category(found[0]) == "Cf" else found[0], text)
    return re.sub(r"[^\S\n ]", " ", visible)


def _is_wrapped(line: str, following: str, width: int) -> bool:
    """Whether `line` ends only because the next word did not fit."""
    if not following:
        return False
    in_word = line.endswith(SOFT_BREAK) or (line.endswith("-") and line[-2:-1].isalnum())
    return in_word or following[0].islower() or len(line) + len(following.split()[0]) >= 0.9 * width


def _story_lines(lines: list[str]) -> list[str]:
    """The lines from the first full sentence on, without bylines, date lines, captions and menus."""
    width = max(map(len, lines), default=0)
    paragraphs: list[str] = []
    continued = False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        # A wrapped sentence may itself begin "By Monday, ...", so it is furniture only if nothing continues it.
        runs_on = following[:1].islower() or (_is_wrapped(line, following, width) and line.endswith(","))
        if line and continued:
            paragraphs[-1] += "\n" + line
        elif line and (runs_on or len(line) > 250 or not _FURNITURE.fullmatch(line)):
            paragraphs.append(line)
        else:
            continue
        continued = _is_wrapped(line, following, width)
    paragraphs = [text for text in paragraphs if not (len(text) <= 250 and _is_caption(text))]
    first = next((place for place, text in enumerate(paragraphs) if _is_prose(text)), 0)
    return paragraphs[first:]


def _is_caption(paragraph: str) -> bool:
    return re.match(r"(?i)(?:photo|image|caption)(?:\s\w+)?:", paragraph) is not None


def _is_prose(paragraph: str) -> bool:
    words = paragraph.split()
    if len(words) >= 16 and len(set(words)) < 6:  # a filler, or a stuck key
        return False
    is_list = sum(word[0].isupper() for word in words) > 0.8 * len(words) and not paragraph.isupper()
    return (len(words) >= 4 and bool(_SENTENCE_END.search(paragraph))) or (len(words) >= 16 and not is_list)


def sentence_case(headline: str, lexicon: Collection[str]) -> str:
    """A headline as the models write and read them, whether it came in Title Case, in capitals or in lower case."""
    text = " ".join(normalise_characters(headline).split())
    return restore_case(text, lexicon) if lexicon and (is_title_case(text) or text.islower()) else text


def _lines(article: str) -> list[str]:
    text = article.strip()
    if is_html(text) and not (text := html_text(text)):
        raise ValueError("The article is HTML with no story in it. If a script draws the page, copy its text instead.")
    text = re.sub(r"(?:\xad|&shy;)(?:[ \t]*+(?:\r\n?|\n)\s*+| (?=[a-z]))", f"{SOFT_BREAK}\n", text[:CHARACTERS_KEPT])
    text = normalise_characters(text).strip()
    if not text:
        raise ValueError("The article is empty.")
    return [" ".join(line.split()) for line in text.split("\n")]


def clean_article(article: str, lexicon: Collection[str]) -> str:
    """The story as one line. Raises `ValueError` with the cause if there is none to write about."""
    if not isinstance(article, str):
        raise ValueError(f"An article must be a string, not {type(article).__name__}.")
    if len(article) > MAX_CHARACTERS:
        raise ValueError(f"The article has {len(article):,} characters, over the limit of {MAX_CHARACTERS:,}.")
    lines = join_drop_cap_lines(_lines(article), lexicon)
    if any(_URL.fullmatch(word) for word in lines[0].split()[:1] + lines[-1].split()[-1:]):
        rest = [word for line in lines for word in line.split() if not _URL.fullmatch(word)]
        if len(rest) < MIN_WORDS:
            raise ValueError("The article is only a web address, and nothing is fetched. Give the story's text.")

    lines = without_notices(lines)
    paragraphs = join_lines(_story_lines(lines) or ["\n".join(filter(None, lines))], lexicon)
    paragraphs = without_notes(without_notices(paragraphs, at_ends=True))
    story = " ".join(join_drop_cap(text, lexicon) for text in paragraphs)
    letters = [letter for letter in story[:1500] if letter.isalpha()]
    shouted = sum(letter.isupper() for letter in letters) > 0.9 * len(letters)
    # In capitals, any sentence with a dash in it looks like a dateline.
    if (dateline := _DATELINE.match(story)) and not (shouted and len(dateline[0].split(",")[0].split()) > 4):
        story = story[dateline.end() :]
    if not is_english(story.lower() if shouted else story, lexicon):
        raise ValueError("The article does not seem to be in English, the only language this model knows.")
    story = " ".join(word for word in story.split() if len(word) <= _LONGEST_WORD)  # The rest is data, not prose.
    if sum(word[0].isalpha() for word in WORD.findall(story)) < MIN_WORDS:
        raise ValueError(f"The article is too short: a story needs at least {MIN_WORDS} words.")
    return restore_case(story, lexicon) if lexicon and (shouted or story.islower()) else story
