"""What a publisher says to the reader around a story: paywall and cookie notices, and editors' notes."""

import re
from itertools import takewhile

from .sentences import split_sentences

# Each speaks to the reader from its first word, as no sentence of a story about paywalls does.
_NOTICE = re.compile(
    r"""(?:(?:please\ )?(?:subscribe|register|sign\ (?:in|up)|log\ ?in|create\ (?:an?|your)\ (?:free\ )?account)\b
            (?:\ (?:now|today|here)\b
            |.{0,60}\b(?:to\ (?:continue|keep|read|unlock|view|access|get)|for\ (?:full|unlimited)))
        |to\ (?:continue|keep)\ reading\b|to\ (?:read|view|access|unlock)\ (?:this|the\ (?:full|rest))\b.{0,60}
            \b(?:subscri|sign\ |log\ ?in|register)
        |(?:continue|keep)\ reading\ (?:with|by|for)\b
        |you(?:'ve|'re|\ have|\ are)\b.{0,60}\b(?:free\ (?:articles?|stor(?:y|ies))|(?:article|monthly)\ limit
            |(?:articles?|stories)\ (?:left|remaining)|ad[ -]?blocker)
        |this\ is\ your\ last\ free\b|already\ (?:a\ (?:subscriber|member)|subscribed|registered|have\ an\ account)\?
        |(?:this|the\ (?:full|rest\ of\ th\w+))\ (?:premium\ )?(?:article|story|content|page|post)\ (?:is|requires)\b
            .{0,40}\b(?:subscri|members|registered|premium)
        |(?:get|enjoy|unlock)\ (?:unlimited|full)\ (?:\w+\ )?access|become\ a\ (?:subscriber|member)\b
        |(?:subscribers?|members?)[ -]only(?:\ (?:content|article|story))?\W*$|subscription\ required\W*$
        |(?:we|this\ (?:web)?site)(?:\ and\ our\ (?:\d+\ )?partners)?\ uses?\ cookies|we\ value\ your\ privacy
        |by\ (?:continuing|clicking|using\ (?:this|our))\b.{0,80}\byou\ (?:agree|accept|consent)
        |(?:please\ )?(?:enable|disable|turn\ (?:on|off))\ (?:your\ |any\ )?(?:javascript|js\b|cookies|ad[ -]?block)
        |you\ need\ to\ (?:enable\ javascript|(?:log|sign)\ in\ to|be\ a\ subscriber))""",
    re.IGNORECASE | re.VERBOSE,
)
# These count only beside a notice.
_SMALL_PRINT = re.compile(
    r"""(?:cancel\ (?:at\ )?any\ ?time|(?:log|sign)\ ?(?:in|up)\b|subscribe\b|register\b(?:\ \w+)?\W*$|learn\ more
        |(?:accept|reject|allow|decline|manage)(?:\ (?:all|your|my|cookies?|settings|preferences|options|choices))*\W*$
        |(?:see|view|choose)\ (?:\w+\ ){0,2}(?:plans?|options|offers)\b|no\ commitment|terms\ (?:\w+\ ){0,2}apply
        |(?:just|only|from|then|(?:plans|subscriptions)\ start\ (?:at|from))\ [$£€]\d|try\ .{0,30}\b(?:free|[$£€]\d)
        |support\ (?:\w+\ ){1,3}journalism|thanks?\ (?:you\ )?for\ reading|(?:privacy|cookie)\ (?:policy|settings)\W*$
        |(?=[^"]*$)(?!.*\b(?:said|says|told)\b)(?=.*\b(?:you|your|we|our)\b)
            .*\b(?:subscri\w+|cookies|privacy|consent|journalis\w+|newsletters?|preferences|free\ trial)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_NOTE = re.compile(
    r"""[(\[*]*(?:(?:editor'?s?'?\ note|eds?\.?\ note|note\ to\ readers|correction|clarification|content\ warning)
            \ ?(?:[:—–]|--?\ )
        |an?\ (?:previous|earlier)\ version\ of\ this\ (?:story|article|report)
        |this\ (?:story|article|report)\ (?:has\ been|was)\ (?:updated|corrected|amended))""",
    re.IGNORECASE | re.VERBOSE,
)
_AGENCY = re.compile(r"\((?:CNN|AP|AFP|Reuters)\)")
_LONGEST_NOTICE = 600
_ONLY_A_NOTICE = "The article is only a paywall, sign-in or cookie notice, with no story. Give the story's text."


def _is_small_print(sentence: str) -> bool:
    return len(sentence) <= 300 and bool(_NOTICE.match(sentence) or _SMALL_PRINT.match(sentence))


def _trimmed(sentences: list[str]) -> list[str]:
    """`sentences` without a notice at their start."""
    run = list(takewhile(_is_small_print, sentences))
    return sentences[len(run) :] if any(map(_NOTICE.match, run)) else sentences


def without_notices(blocks: list[str], at_ends: bool = False) -> list[str]:
    """Drops the lines that are notices, or `at_ends` the sentences. Raises `ValueError` if no story is left."""
    if at_ends:
        kept = list(blocks)
        for place, step in ((0, 1), (-1, -1)):
            sentences = split_sentences(kept[place]) if kept else []
            if len(rest := _trimmed(sentences[::step])[::step]) < len(sentences):
                kept[place] = " ".join(rest)
        kept = [text for text in kept if text]
    else:
        # A line that a later one continues is left until it is a whole sentence.
        whole = {
            line: split_sentences(line)
            for line, following in zip(blocks, [*blocks[1:], ""], strict=True)
            if 0 < len(line) <= _LONGEST_NOTICE and not following[:1].islower() and not line[0].islower()
            if line[-1] in ".?!" or not following or len(line) < 30
        }
        notices = {line for line, sentences in whole.items() if all(map(_is_small_print, sentences))}
        if not any(_NOTICE.match(sentence) for line in notices for sentence in whole[line]):
            return blocks
        kept = ["" if line in notices else line for line in blocks]
    words = " ".join(kept).split()
    has_sentence = len(words) > 3 and any(word.rstrip("\"')").endswith((".", "?", "!", "…")) for word in words)
    if kept != blocks and not has_sentence and len(words) < 16:
        raise ValueError(_ONLY_A_NOTICE)
    return kept


def _after_note(paragraph: str, alone: bool) -> str:
    if paragraph[0] in "([" and (end := paragraph.find(")" if paragraph[0] == "(" else "]")) > 0:
        return paragraph[end + 1 :].strip()
    if agency := _AGENCY.search(paragraph):
        return paragraph[agency.start() :]
    if not alone and len(paragraph) <= _LONGEST_NOTICE:
        return ""
    # The story runs on in the same paragraph. "She has not been charged" still belongs to the note.
    rest = split_sentences(paragraph)[1:]
    aside = re.compile(r"(?:He|She|It|They|We|In fact|The (?:views|opinions)|This (?:story|article))\b")
    return " ".join(rest[len(list(takewhile(aside.match, rest))) :])


def without_notes(paragraphs: list[str]) -> list[str]:
    """Drops editors' notes and corrections, which may repeat what was wrong, unless there is nothing else."""
    alone = all(map(_NOTE.match, paragraphs[1:]))
    kept = (_after_note(text, alone and text is paragraphs[0]) if _NOTE.match(text) else text for text in paragraphs)
    return list(filter(None, kept)) or paragraphs
