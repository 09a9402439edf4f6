"""Letter case: AP's Title Case for a headline, and sentence case for text that has lost its own."""

import re
from collections.abc import Collection

from .text import WORD, capitalise, starts_sentence
from .words import ACRONYMS, VERBS


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_MINOR = _set("a an the and but for nor or so yet as at by if in of off on out per to up via v vs")
_NAME_PARTICLES = _set("al bin bint da das de del della den der di do dos du el ibn la le ten ter van von y zu")
_PHRASAL = {
    "on": _set("carry catch go hang hold move press pile take turn switch"),
    "in": _set("break cash cave check chip close dig fill give kick rein step trade turn usher weigh zero"),
    "for": _set("look"),
}
_IRREGULAR = {"took": "take", "gave": "give", "broke": "break", "held": "hold", "went": "go", "caught": "catch"}
# After these, "to" leads to a noun even if that could be a verb: "back to work", "linked to rise".
_BEFORE_PREPOSITION = _set(
    """access according back blow close due end key lead leads led link linked links next open opposition prior
    reaction related respond responds response return returned returns road thanks threat tied ties tribute"""
)
_DETERMINERS = _set("a an the his her its their our your my")
# After these, a word such as "step" or "turns" is a noun, and makes no phrasal verb.
_BEFORE_NOUN = _DETERMINERS | _set("another big first major new next take takes taking took")
_TOKEN = re.compile(r"[^\W_]+(?:(?:[.'’&@+]|(?<=\d)[,:](?=\d))[^\W_]+)*")
_BREAK = re.compile(r"""[:;?!—]|\s[-–]+\s|--|\s["'“‘(\[]""")


def _upper_first(word: str) -> str:
    return capitalise(word) if len(word[0].upper()) == 1 else word  # ß and ﬁ would grow.


def _is_phrasal(verb: str, particle: str) -> bool:
    forms = {_IRREGULAR.get(verb, verb), *(re.sub(f"{end}$", "", verb) for end in ("s", "es", "d", "ed", "ing"))}
    return not forms.isdisjoint(_PHRASAL.get(particle, ()))


def _stays_small(earlier: str, before: str, word: str, after: str, article: str) -> bool:
    """Whether a short word is only an article, a preposition or a conjunction here."""
    if word == "to":
        as_verb = rf"\b(?:will|would|could|must|should|plans to) {re.escape(after)}\b(?!-)"
        is_verb: object = after in VERBS or re.fullmatch(r"\w{3,}(?:ize|ify)", after) or re.search(as_verb, article)
        return not is_verb or before in _BEFORE_PREPOSITION
    if word in ("up", "out", "off"):  # In a headline these are nearly always adverbs: "shares up", "calls off".
        is_verb = any(re.sub(f"{end}$", "", before) in VERBS for end in ("", "s", "es", "d", "ed", "ing"))
        return word == "off" and not is_verb and (after in _DETERMINERS or after == "coast")
    if word == "so" and after in ("far", "long", "many", "much", "hard", "good", "bad"):
        return False
    is_particle = earlier not in _BEFORE_NOUN and _is_phrasal(before, word)
    return word in _MINOR and not is_particle and (word, after) != ("yet", "to")


def title_case(headline: str, article: str = "") -> str:
    """`headline` by AP's rules for titles. Only letter case changes, and a name stays as `article` has it."""
    tokens = list(_TOKEN.finditer(headline))
    words = ["", *(token[0] for token in tokens), ""]
    edges = [0, *(edge for token in tokens for edge in token.span()), len(headline)]
    gaps = [headline[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    written = set(_TOKEN.findall(article))
    # iPhone, eBay, NATO: unless the article also has the word in an ordinary form, as with US and us.
    marked = {
        word.lower(): word
        for word in sorted(written)
        if word[1:] != word[1:].lower() and written.isdisjoint([word.lower(), word.capitalize()])
        if word.lower() not in _MINOR and not article.isupper() and (len(word) < 6 or not word.isupper())
        if word.lower() not in ("us", "it", "who", "is", "no", "not", "new", "all", "now") and word.lower() not in VERBS
    }
    pieces = []
    for place, token in enumerate(tokens):
        before, word, after = words[place : place + 3]
        earlier = words[max(0, place - 1)]
        left, right = gaps[place : place + 2]
        opens = not place or _BREAK.search(left) or (left.startswith(". ") and len(before) > 4 and "." not in before)
        closes = not after or re.match(r"""[:;?!]|["”)]|['’](?!\w)""", right)
        base = word.removesuffix("'s")
        as_written = marked.get(base.lower(), "")
        if len(as_written) == len(base) and base[1:] == base[1:].lower():
            word = as_written + word[len(base) :]
        elif re.fullmatch(r"[dl]'[A-Z]\w+", word) and not place:
            word = _upper_first(word)
        elif (
            _has_fixed_form(word, left)
            or (word in _NAME_PARTICLES and not opens and _is_in_name(headline, token, article))
            or (left == "-" and word.islower() and _is_hyphenated_name(before, word, article))
        ):
            pass
        elif opens or closes or (right == "-" and left != "-"):
            word = _upper_first(word)
        elif left == "-" and right == "-":
            word = word if word in _MINOR else _upper_first(word)
        elif left == "-" or not _stays_small(earlier.lower(), before.lower(), word.lower(), after.lower(), article):
            word = _upper_first(word)
        elif word != "A" and f"{word} {after}" not in article and f"{before} {word}" not in article:
            word = word.lower()  # Not so in "The Hague" or "Vitamin A".
        pieces += [left, word]
    return "".join([*pieces, gaps[-1]])


def _has_fixed_form(word: str, left: str) -> bool:
    """iPhone, $5m, #metoo, example.com and p.m."""
    is_address = left.endswith(("@", "#")) or re.search(r"@|\.(?:com|org|net|gov|co)\b|^[ap]\.m$", word)
    return word[1:] != word[1:].lower() or not word[0].isalpha() or bool(is_address)


def _is_in_name(headline: str, particle: re.Match[str], article: str) -> bool:
    """Whether "van" is that of "van Gogh", and not of "van hits wall"."""
    rest = re.match(r"(?:[a-z]{1,5}[ -]){1,3}?[^\W\d_a-z]\w+", headline[particle.start() :])
    if not rest or not _NAME_PARTICLES.issuperset(re.split("[ -]", rest[0])[:-1]):
        return False
    return rest[0] in article if article and particle[0] in ("do", "ten", "van", "den", "bin") else particle[0] != "do"


def _is_hyphenated_name(first: str, second: str, article: str) -> bool:
    """Ban Ki-moon and Kim Jong-un, unlike New York-based."""
    is_syllable = len(second) <= 5 and second not in VERBS and len(first) <= 5 and first.istitle()
    is_word = re.fullmatch(r"\w+ed|born|bound|made|era|area|style|wide|like|free|held|built|only|led", second)
    return (
        is_syllable
        and not is_word
        and re.search(rf"[A-Z][a-z]+ {re.escape(first)}-{re.escape(second)}\b", article) is not None
    )


# Words that are a name or an acronym only in these places.
_ACRONYM_HERE = re.compile(
    r"""(?<=\bthe\ )(?:us|un)\b|(?-i:\bUs\b)|(?<=\bin\ )us(?=\ \w)
    |\bus(?=-|'s|\ (?:president|officials?|government|military|troops|forces|senat\w+|congress|navy|army|supreme
        |federal|economy|dollars?|embassy|stocks|states?|secretary|treasury|regulators?|markets?)\b)
    |\bun(?=\ (?:security|secretary|general|chief|envoy|agency|report|climate|says|said)\b)
    |(?<=\bthe\ )who(?='s|\ (?:said|says|has|warned|will)\b)|\bice(?=\ (?:agents?|officers?|raids?|custody)\b)
    |\bit(?=\ (?:systems?|department|outage|workers)\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_BEFORE_US = re.compile(r"\b(?:help(?:s|ed)?|tells?|told|gives?|gave|lets?|makes?|made|of|for|to|with|join) $")
_NAME_HERE = re.compile(
    r"""(?:(?<=\bin\ )|(?<=\bnext\ )|(?<=\blast\ )|(?<=\bsince\ )|(?<=\buntil\ )|(?<=\bearly\ )|(?<=\blate\ )
        |(?<=\bmid-)|(?<=\bfrom\ )|(?<=\bby\ ))(?:may|march)\b
    |\b(?:may|march)(?=\ \d{1,4}\b(?!\ miles))|(?<=\d\ )(?:may|march)(?=[.,])|(?<=\bof\ )may(?=[.,])
    |(?<!\bthe\ )(?<!\ba\ )\b(?:bill|bob|rob|pat|frank|jack|nick|ray|chuck)(?=\ [A-Z][a-z'])(?!\ \w+day\b)""",
    re.VERBOSE,
)


def _is_acronym(word: str) -> bool:
    if word.upper() in ACRONYMS or "." in word:
        return True
    return not re.search("[aeiouy]|[^\0-~]", word) and word not in ("mr", "mrs", "ms", "dr", "st", "jr", "sr")


def restore_case(text: str, lexicon: Collection[str]) -> str:
    """Sentence case for text in one case, or in Title Case. What is not an ordinary word is taken for a name."""
    lowered = text.lower()
    letters = [letter for letter in text[:1500] if letter.isalpha()]
    has_own_case = sum(map(str.isupper, letters)) < 0.6 * len(letters) and len(lowered) == len(text)
    # "the Port Users Association (PUA)" spells its own acronym out.
    defined = {
        found[1]
        for found in re.finditer(r"\(([a-z]{2,6})\)", lowered)
        for words in [re.findall(r"\w+", lowered[max(0, found.start() - 100) : found.start()])]
        if "".join(word[0] for word in words if word not in _MINOR).endswith(found[1])
    }

    def recase(match: re.Match[str]) -> str:
        word, original = match[0], text[match.start() : match.end()]
        if has_own_case and original[1:] != original[1:].lower() and word[0].isalpha():
            return original
        if not word[0].isalpha():
            return re.sub(r"^[a-z]+(?=\$)", lambda found: found[0].upper(), word)
        if word == "us" and _BEFORE_US.search(lowered[max(0, match.start() - 10) : match.start()]):
            return word
        if word in lexicon and word not in defined:
            return capitalise(word) if starts_sentence(lowered, match.start()) else word
        if word in defined or _is_acronym(word):
            return word.upper()
        if word.endswith("s") and word[:-1].upper() in ("CEO", "NGO", "SUV", "UFO", "ATM", "IPO", "EV", "VIP"):
            return word[:-1].upper() + "s"
        return re.sub(r"^(Mc|O')(\w)(?=\w\w)", lambda found: found[1] + found[2].upper(), capitalise(word))

    cased = WORD.sub(recase, lowered)
    if not has_own_case or text.islower():  # Title Case has kept its acronyms, so there "Us" is not "US".
        cased = _ACRONYM_HERE.sub(lambda found: found[0].upper(), cased)
    return _NAME_HERE.sub(lambda found: capitalise(found[0]), cased)
