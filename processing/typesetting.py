"""Mend the words that typesetting broke: at the end of a line, or after a drop cap."""

import re
from collections.abc import Collection

SOFT_BREAK = "\u2027"  # Stands for a soft hyphen at a line's end, which is invisible and would be cleaned away.
_HYPHENATED = re.compile(r"(?<!\w)(\w++)-\n(?=(\w+))")
_NAME_ENDINGS = re.compile(r"field|ton|ford|wood|land|ham|son|man|port|brook|bridge|ridge|well|worth|mouth|ing|ers?")
_DROP_CAP = re.compile(r"""(["']?)([A-Z]) ([a-z]+|[A-Z]{2,}\b)(?= ([A-Z])|)""")
_STARTS_WORD = re.compile(r"[^aeiou]?[aeiouy]|[bcfgps]l|[bcdfgptw]r|[cgkprstw]h|s[cmnpqtw]|[dt]w")
_ONSET = re.compile(r".[aeiouy]|[BCFGPS]l|[BCDFGPTW]r|[CGKPRSTWZ]h|S[cmnptw]|[DT]w|Kn|Mc|[EOU]")


def join_lines(paragraphs: list[str], lexicon: Collection[str]) -> list[str]:
    """Each paragraph as one line. A hyphen at a line's end stays only if it belongs to the word."""
    text = " ".join(paragraphs).lower()
    written = set(re.findall(r"\w+(?:-\w+)?", text)) if "-\n" in text else set()

    def join(match: re.Match[str]) -> str:
        head, tail = match[1], match[2]
        whole = (head + tail).lower()
        if f"{head}-{tail}".lower() in written or not whole.isalpha() or (tail[0].isupper() and not head.isupper()):
            return f"{head}-"
        if whole in lexicon or whole in written or (head.istitle() and _NAME_ENDINGS.fullmatch(tail)):
            return head
        if tail in ("and", "or"):  # "full- and part-time"
            return f"{head}- "
        return f"{head}-" if tail.lower() in lexicon or len(head) == 1 or not lexicon else head

    joined = (_HYPHENATED.sub(join, re.sub(f"{SOFT_BREAK}(?:\n|$)", "", text)) for text in paragraphs)
    return [text.replace("\n", " ") for text in joined]


def _is_one_word(letter: str, tail: str, before_name: bool, lexicon: Collection[str]) -> bool:
    is_word, tail_is_word = (letter + tail).lower() in lexicon, tail.lower() in lexicon and len(tail) > 1
    if letter in "AI":  # "A bout of flu", "I ran", but "A fter" and "A ndrew Lee".
        is_common = letter + tail in ("As", "At", "An", "In", "It", "Is", "If", "Its")
        if tail.isupper():
            return is_word and len(tail) > 3
        return is_common or (not tail_is_word and (is_word or (before_name and not _STARTS_WORD.match(tail))))
    if is_word or not tail.islower() or letter == "X":
        return is_word
    return bool(_ONSET.match(letter + tail)) and (before_name or not tail_is_word) and tail not in ("and", "or", "is")


def join_drop_cap(paragraph: str, lexicon: Collection[str]) -> str:
    """Joins "T he mayor", but not "T cells" or "A man"."""
    found = _DROP_CAP.match(paragraph)
    if found and lexicon and _is_one_word(found[2], found[3], bool(found[4]), lexicon):
        return paragraph.replace(" ", "", 1)
    return paragraph


def join_drop_cap_lines(lines: list[str], lexicon: Collection[str]) -> list[str]:
    """Joins a capital that is alone on its line to the rest of its word."""
    joined: list[str] = []
    cap = ""
    for line in lines:
        if cap and line:
            if line[0].islower() and cap[-1] not in "AI":
                joined.append(cap + line)
            else:
                whole = join_drop_cap(f"{cap} {line}", lexicon)
                joined += [whole] if line[0].islower() or whole[len(cap)] != " " else [cap, line]
            cap = ""
        elif re.fullmatch(r"""["']?[A-ZÀ-Þ]""", line):
            cap = line
        elif not cap:
            joined.append(line)
    return [*joined, cap] if cap else joined
