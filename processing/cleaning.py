"""Turn text as people paste it into the story's own sentences, or say why it is no story."""

import re
import unicodedata
from collections.abc import Collection

from ftfy import fix_text

from .grounding import is_title_case
from .text import WORD, capitalise, starts_sentence

MAX_CHARACTERS = 2_000_000
MIN_WORDS = 3
_CHARACTERS_KEPT = 60_000  # About 10,000 words, all of which are read for taste.

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = rf"(?:{_MONTH} \d\d?\w*,? \d{{4}}|\d\d?\w* {_MONTH},? \d{{4}}|\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d\d+)"
_NAME = r"[A-ZÀ-Þ][\w.'-]*"
_FURNITURE = re.compile(
    rf"""(?:(?:Written |Reporting |Story )?(?:By|BY|by) {_NAME}(?:,? (?:and|AND|&|{_NAME}))*(?: ?[,|·•-].{{0,70}})?
    |(?i:(?:(?:first |last )?(?:published|updated|posted|modified)(?: on| at)?:? )?(?:\w+day,? )?
        (?:\d\d?:\d\d.{{0,20}})?{_DATE}(?:[ ,|·•-]+(?:at |updated |{_DATE}|[\d:.]+|[ap]\.?m\.?|[a-z]{{1,2}}t\b))*)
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
_COMMON_ENGLISH = frozenset(
    re.findall(r"\w+", "the of and to is was are were that with for from has have had will by at it its said after be")
)


def normalise_characters(text: str) -> str:
    """Straight quotes, one kind of line end and of space, and no invisible characters."""
    text = fix_text(text, unescape_html=True, normalization="NFC").replace("''", '"').replace("``", '"')
    visible = re.sub(r"[^\0-~]", lambda found: "" if unicodedata.category(found[0]) == "Cf" else found[0], text)
    return re.sub(r"[^\S\n ]", " ", visible)


def _is_wrapped(line: str, following: str, width: int) -> bool:
    """Whether `line` ends only because the next word did not fit."""
    return bool(following) and (following[0].islower() or len(line) + len(following.split()[0]) >= 0.9 * width)


def _story_lines(lines: list[str]) -> list[str]:
    """The lines from the first full sentence on, without bylines, date lines, captions and menus."""
    lengths = sorted(len(line) for line in lines if line)
    width = lengths[-1]
    paragraphs: list[str] = []
    continued = False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        # A wrapped sentence may itself begin "By Monday, ...", so it is furniture only if nothing continues it.
        runs_on = following[:1].islower() or (_is_wrapped(line, following, width) and line.endswith(","))
        if line and continued:
            paragraphs[-1] += " " + line
        elif line and (runs_on or len(line) > 250 or not _FURNITURE.fullmatch(line)):
            paragraphs.append(line)
        else:
            continue
        continued = _is_wrapped(line, following, width)
    paragraphs = [text for text in paragraphs if not (len(text) <= 250 and _is_caption(text))]
    first = next((place for place, text in enumerate(paragraphs) if _is_prose(text)), 0)
    return paragraphs[first:]


def _is_caption(paragraph: str) -> bool:
    return re.match(r"(?i)(?:photo|image|caption)(?: \w+)?:", paragraph) is not None


def _is_prose(paragraph: str) -> bool:
    words = paragraph.split()
    is_list = sum(word[0].isupper() for word in words) > 0.8 * len(words) and not paragraph.isupper()
    return (len(words) >= 4 and bool(_SENTENCE_END.search(paragraph))) or (len(words) >= 16 and not is_list)


def restore_case(text: str, lexicon: Collection[str]) -> str:
    """Sentence case for text in one case throughout. What is not an ordinary word is taken for a name."""

    def recase(match: re.Match[str]) -> str:
        word = match[0].lower()
        if not word[0].isalpha():
            return word
        if word in lexicon:
            return capitalise(word) if starts_sentence(text, match.start()) else word
        return word.upper() if "." in word or not re.search("[aeiouy]", word) else capitalise(word)

    return WORD.sub(recase, text.lower())


def sentence_case(headline: str, lexicon: Collection[str]) -> str:
    """A headline as the models write and read them, whether it came in Title Case, in capitals or in lower case."""
    text = " ".join(normalise_characters(headline).split())
    return restore_case(text, lexicon) if lexicon and (is_title_case(text) or text.islower()) else text


def _check_english(text: str, lexicon: Collection[str]) -> None:
    words = [word for word in WORD.findall(text[:1500]) if word[0].isalpha()]
    latin = [word for word in words if unicodedata.name(word[0], "").startswith("LATIN")]
    foreign_script = sum(map(len, latin)) < 0.5 * sum(map(len, words))
    # Names prove nothing, so only words in lower case count.
    lower = [word for word in latin if word.islower()]
    common = sum(word in _COMMON_ENGLISH for word in lower)
    known = sum(word in lexicon and len(word) > 2 for word in lower)
    longer = sum(len(word) > 2 for word in lower)
    if foreign_script or (longer >= 3 and common < 0.15 * len(lower) and known < 0.5 * longer and len(lexicon) > 5000):
        raise ValueError("The article does not seem to be in English, the only language this model knows.")


def clean_article(article: str, lexicon: Collection[str]) -> str:
    """The story as one line. Raises `ValueError` with the cause if there is none to write about."""
    if not isinstance(article, str):
        raise ValueError(f"An article must be a string, not {type(article).__name__}.")
    if len(article) > MAX_CHARACTERS:
        raise ValueError(f"The article has {len(article):,} characters, over the limit of {MAX_CHARACTERS:,}.")
    text = normalise_characters(article.strip()[:_CHARACTERS_KEPT]).strip()
    if not text:
        raise ValueError("The article is empty.")

    lines = [" ".join(line.split()) for line in text.split("\n")]
    story = _DATELINE.sub("", " ".join(_story_lines(lines) or lines))
    letters = [letter for letter in story[:1500] if letter.isalpha()]
    shouted = sum(letter.isupper() for letter in letters) > 0.9 * len(letters)
    _check_english(story.lower() if shouted else story, lexicon)
    if sum(word[0].isalpha() for word in WORD.findall(story)) < MIN_WORDS:
        raise ValueError(f"The article is too short: a story needs at least {MIN_WORDS} words.")
    return restore_case(story, lexicon) if lexicon and (shouted or story.islower()) else story
