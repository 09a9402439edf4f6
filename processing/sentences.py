"""An article's sentences, and the ROUGE-L that ties them to a headline."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import sentencex

# These lead into a name, so a capital after them begins no sentence.
_TITLE = re.compile(
    r"""(?<![\w.])(?:Adm|Ald|Amb|Assemb|Assem|Asm|Asst|Atty|Brig|Capt|Cdr|Cllr|Cmdr|Col|Comm|Coun|Cpl|Del|Dep|Det|Dist
    |Drs?|Fr|Ft|Gens?|Govs?|Hon|Insp|Lt|Lieut|Maj|Messrs|Mmes?|Mrs?|Ms|Msgr|Mt|Pfc|Pres|Profs?|Pvt|Reps?|Rev|Rt|Sec
    |Sens?|Sgt|Spc|Supt|Treas|vs?)\.$""",
    re.VERBOSE,
)
_MAY_RUN_ON = re.compile(r"""(?:[?!]["'”’)]*|\.["'”’)]+|\b[A-Z][A-Za-z]{0,5}\.|\.[a-z]\.)$""")
_OPENS_SENTENCE = re.compile(r"(?:The|A|An|It|He|She|They|But|In|This|That|We)\b(?!\.)")


def _runs_on(piece: str, following: str) -> bool:
    end = piece.rstrip()[-20:]
    if piece[len(piece.rstrip()) :].count("\n") > 1:
        return False
    if _TITLE.search(end):
        return not _OPENS_SENTENCE.match(following)
    return re.match(r"[a-z]+\b|[,;]", following) is not None and _MAY_RUN_ON.search(end) is not None


def split_sentences(article: str) -> list[str]:
    """sentencex's sentences, joined again where it cuts after a title ("Assemb.") or before a word in lower case."""
    sentences: list[list[str]] = []
    for piece in sentencex.segment("en", article):
        if sentences and _runs_on(sentences[-1][-1], piece.lstrip()):
            sentences[-1].append(piece)
        else:
            sentences.append([piece])
    return [text for pieces in sentences if (text := "".join(pieces).strip())]


class _Stemmer:
    """rouge-score's own tokenizer, remembering each word: its stemming is most of the cost of a score."""

    def __init__(self) -> None:
        from rouge_score.tokenizers import DefaultTokenizer

        self.stems = lru_cache(maxsize=100_000)(DefaultTokenizer(use_stemmer=True).tokenize)

    def tokenize(self, text: str) -> list[str]:
        return [stem for word in re.findall(r"[a-z0-9]+", text.lower()) for stem in self.stems(word)]


@cache
def rouge_scorer(*kinds: str) -> Any:
    from rouge_score.rouge_scorer import RougeScorer

    return RougeScorer(list(kinds), tokenizer=_Stemmer())


def faithful_label(sentences: Sequence[str], headline: str) -> int:
    """y of PORL-HG's Eq. 2: the sentence with the best ROUGE-L recall of the headline. The earliest wins a tie."""
    recalls = [rouge_scorer("rougeL").score(headline, sentence)["rougeL"].recall for sentence in sentences]
    return recalls.index(max(recalls))
