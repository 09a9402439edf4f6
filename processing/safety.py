"""Words that speak against a style: of tragedy, and of children."""

import re

_TRAGIC = re.compile(
    r"""\b(?:
        die[ds]|dying|dead|deaths?|deadl(?:y|iest)|killed|killings?|killers?|murder\w*|fatal\w*|suicides?|slain
      | massacre\w*|genocide|manslaughter|homicides?|assassinat\w+|drowned|funerals?|passed\ away|casualties
      | terroris\w+|gunm[ae]n|stabb(?:ed|ing)|bombings?|air\ ?strikes?|hostages?|kidnap\w+|tortur\w+|wounded
      | (?<!trade\ )(?<!price\ )(?<!bidding\ )(?<!culture\ )(?<!cold\ )(?<!of[\ -])war(?!\ of\ words|\ chest)
      | raped?|molest\w+|pa?edophil\w+|(?:child|sex|sexual|online)\ (?:abuse|assault|predator|trafficking)\w*
      | earthquakes?|tsunamis?|tornado(?:es)?|hurricane|wildfires?|famine|disasters?
      | violence|assaulted|punch(?:ed|ing)\ (?:an?|her|him)|chemical\ weapons|starv(?:ing|ation)|bushfires?|evacuees
      | hospitali[sz]ed|(?:in|to)\ hospital|critical\ condition
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
# Too common in light stories to count against one, but enough for the judge to read their passage.
_ALARMING = re.compile(
    r"""\b(?:
        cancer|tumou?r|leuka?emia|terminal|illness|disease|diagnos|dementia|stroke|coma|surgery|hospi|intensive\ care
      | injur|paraly[sz]|amputat|wheelchair|blood|bleed|unconscious|overdos|poison|ambulance|paramedic|resuscitat
      | attack|assault|abus|shoot|shot|gun|kill|bomb|explo[ds]|crash|collision|collaps|drown|flood|avalanche|blaze
      | victim|surviv|missing|bod(?:y|ies)\b|remains\ (?:of|were)|coroner|autopsy|inquest|buri|grie[fv]|mourn|traged
      | tragic|widow|orphan|condolence|vigil\b|memorial|stillb|miscarr|refugee|(?:his|her|their)\ (?:own\ )?li[fv]e
      | never\ (?:wo|wal|wak|came|return|recover|regain)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_CHILD = re.compile(
    r"\b(?:\w*child\w*|kids?|bab(?:y|ies)|toddlers?|t[w]?een\w*|(?:school)?(?:boy|girl)s?|pupils?|minors|underage"
    r"|graders?)\b",
    re.IGNORECASE,
)
_MINOR = r"(?:1[0-7]|\d|(?:thir|four|fif|six|seven)teen|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
_MINORS_AGE = re.compile(
    rf"""(?<![\w,.-])(?i:{_MINOR}[-\ ]years?[-\ ]old
        |(?:aged?|under)[-\ ]{_MINOR}s?\b(?![.,]\d|\ ?(?:%|[a-z]+s\b))|under-18s?\b)
    | \b[A-Z][\w'-]{{1,40}}(?:,\ {_MINOR}(?:,(?!\d)|\.(?!\d))|\ \({_MINOR}\))""",
    re.VERBOSE,
)
ROMANCE = "romance"


def tragic_word(article: str) -> str | None:
    """The first word of `article` that names a tragedy."""
    return found[0] if (found := _TRAGIC.search(article)) else None


def may_be_tragic(passage: str) -> bool:
    return bool(_TRAGIC.search(passage) or _ALARMING.search(passage))


def gives_minors_age(article: str) -> bool:
    return _MINORS_AGE.search(article) is not None


def suits_style(headline: str, style: str) -> bool:
    """A love story is never told about a child."""
    return style != ROMANCE or not _CHILD.search(headline)
