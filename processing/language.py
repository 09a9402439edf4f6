"""Whether a story is in English."""

import re
import unicodedata
from collections.abc import Collection

import pycld2

from .text import WORD

_FULL_LEXICON = 5000  # A smaller one cannot vouch for a story, so only the script is checked.
_COMMON = frozenset(re.findall(r"\w+", "the and to were that with from has have by at it its said says after his"))
# Words of the lexicon that are commoner in a neighbouring language, and so prove nothing.
_SHARED = frozenset(
    re.findall(r"\w+", "war die der den des hat was will man also van met had door les est son pour par con del los")
)


def _is_foreign(words: list[str]) -> bool:
    code = pycld2.detect(" ".join(words), isPlainText=True, bestEffort=True)[2][0][1]
    return code not in ("en", "un", "sco")


def is_english(story: str, lexicon: Collection[str]) -> bool:
    """CLD2 decides, unless the words between the names are plainly English: it takes Nguyễn's story for Vietnamese."""
    words = [word for word in WORD.findall(story[:1500]) if word[0].isalpha()]
    latin = [word for word in words if unicodedata.name(word[0], "").startswith("LATIN")]
    if sum(map(len, latin)) < 0.5 * sum(map(len, words)):
        return False
    lower = [word for word in latin if word.islower()]
    if len(lexicon) <= _FULL_LEXICON or not lower:
        return True
    longer = [word for word in lower if len(word) > 2]
    known = sum(word in lexicon and word not in _SHARED for word in longer)
    if known > 0.6 * len(longer) or sum(word in _COMMON for word in lower) >= 0.15 * len(lower):
        return True
    # Names can also make a short foreign story look English.
    return not (_is_foreign(latin) or (len(longer) > 1 and known < 0.3 * len(longer) and _is_foreign(lower)))
