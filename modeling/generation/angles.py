"""Which sentences of a story can carry a headline of their own."""

import re
from collections.abc import Sequence, Set

from ...processing import form
from ...processing.salience import Salience, stems_of
from ...processing.sentences import split_sentences

MIN_WORDS = 5  # A shorter sentence tells no story.
MIN_ANGLE_WORDS = 10
MAX_ANGLES = 8
TOLD_SHARE = 0.3  # of its salience that a word keeps once a chosen sentence has it
_REFERS_BACK = re.compile(r"(?:(?:But|And) )?(?i:he|she|they|his|her|their)\b")  # A headline cannot say whom it means.
_SPEAKS = re.compile(r"""^["']|\b(?:I|[Ww]e|[Yy]ou)\b|\?""")  # A quotation or an aside would lose its speaker.


def sentence_order(texts: Sequence[str], probs: Sequence[float], keywords: Sequence[str] = ()) -> list[int]:
    """The sentences long enough to rewrite that hold the most `keywords`: by standing alone, then by `probs`.

    A keyword forced into a sentence that lacks it makes nonsense.
    """
    held = [sum(form.contains_phrase(text, keyword) for keyword in keywords) for text in texts]
    usable = [place for place, text in enumerate(texts) if len(text.split()) >= MIN_WORDS]
    usable = [place for place in usable if held[place] == max(held[other] for other in usable)]
    return sorted(usable, key=lambda place: (bool(_REFERS_BACK.match(texts[place])), -probs[place]))


def other_angles(opening: str, salience: Salience, count: int, keywords: Sequence[str] = ()) -> list[str]:
    """Up to `count` sentences after the lead, each with the most salient words that those before it lack."""
    lead, *rest = split_sentences(opening) if count else [""]
    rest = [
        text for text in rest if len(text.split()) >= MIN_ANGLE_WORDS and text[-1] in '."' and not _SPEAKS.search(text)
    ]
    rest = [text for text in rest if all(form.contains_phrase(text, keyword) for keyword in keywords)]
    chosen, told = [], set(stems_of(lead))  # type: ignore[var-annotated]

    def worth(text: str) -> float:
        stems = set(stems_of(text))
        total = sum(salience.probs.get(each, 0.0) * (TOLD_SHARE if each in told else 1) for each in stems)
        return total / len(stems | {""}) ** 0.5 * (0.5 if _REFERS_BACK.match(text) else 1)

    while rest and len(chosen) < min(count, MAX_ANGLES):
        chosen.append(rest.pop(rest.index(max(rest, key=worth))))
        told.update(stems_of(chosen[-1]))
    return chosen


def fact_of(headline: str, sentences: Sequence[Set[str]]) -> int:
    """The place of the sentence, given as its stems, that a headline reports. Words that many have say little."""
    weights = {each: 1 / count for each in stems_of(headline) if (count := sum(each in own for own in sentences))}
    shares = [sum(weight for each, weight in weights.items() if each in own) for own in sentences]
    return shares.index(max(shares))
