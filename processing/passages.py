"""Cut a story into passages about as long as a lead, which is what the judge mostly learnt to read."""

from .grounding import stated_share
from .sentences import split_sentences

PASSAGE_WORDS = 75


def split_passages(story: str) -> list[str]:
    """Runs of whole sentences. A sentence that is longer than a passage is cut between words."""
    passages: list[list[str]] = [[]]
    for sentence in split_sentences(story):
        words = sentence.split()
        for start in range(0, len(words), PASSAGE_WORDS):
            part = words[start : start + PASSAGE_WORDS]
            if len(passages[-1]) + len(part) > PASSAGE_WORDS:
                passages.append([])
            passages[-1] += part
    return [" ".join(words) for words in passages]


def evidence_for(text: str, story: str, opening: str) -> str:
    """What to check `text` against: the `opening`, or the lead and a later part that has more of its words."""
    passages = split_passages(story)
    shares = [stated_share(text, passage) for passage in passages]
    best = shares.index(max(shares))
    if passages[best] in opening or stated_share(text, opening) >= shares[best]:
        return opening
    return " ".join(dict.fromkeys([passages[0], *passages[max(0, best - 1) : best + 2]]))
