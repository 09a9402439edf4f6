"""Which features of a headline go with its count: the Mann-Whitney U tests of PORL-HG's corpus study."""

import re
from collections.abc import Callable, Sequence
from statistics import fmean, median

from scipy.stats import mannwhitneyu

SIGNIFICANCE = 0.05
_PATTERNS = {
    "question": r"\?",
    "exclamation": r"!",
    "quotation": r"""(?:^|\s)["'“‘]""",
    "number": r"\d",
    "colon": r":",
    "personal or possessive pronoun": r"(?i)\b(?:i|you|he|she|we|they|my|your|his|her|our|their)\b",
    "signal word": r"(?i)\b(?:why|how|what|this|these|here's|here is)\b",
    "negation": r"(?i)\b(?:not|no|never)\b|n['’]t\b",
}


def _word_length(headline: str) -> float:
    return fmean(map(len, headline.split()))


def feature_report(headlines: Sequence[str], counts: Sequence[float]) -> str:
    """A Markdown table. A feature that all headlines have, or none, cannot be tested and is left out."""
    features = {name: [bool(re.search(pattern, text)) for text in headlines] for name, pattern in _PATTERNS.items()}
    measures: dict[str, Callable[[str], float]] = {"longer than the median": len, "longer words": _word_length}
    for name, measure in measures.items():
        middle = median(map(measure, headlines))
        features[name] = [measure(text) > middle for text in headlines]
    groups = {
        name: [[count for count, flag in zip(counts, flags, strict=True) if flag == side] for side in (True, False)]
        for name, flags in features.items()
        if 0 < sum(flags) < len(flags)
    }
    lines = ["| Feature | Headlines | Median count with | Without | p | Goes with |", "|---" * 6 + "|"]
    for name, (having, lacking) in groups.items():
        test = mannwhitneyu(having, lacking)
        direction = "higher counts" if test.statistic > len(having) * len(lacking) / 2 else "lower counts"
        verdict = direction if test.pvalue < SIGNIFICANCE / len(groups) else "no clear difference"  # Bonferroni
        lines.append(
            f"| {name} | {len(having)} | {median(having):g} | {median(lacking):g} | {test.pvalue:.2g} | {verdict} |"
        )
    return "\n".join(lines)
