"""Model-written test stories, which report no real events."""

STORY = (
    "The city council in Portland voted on Tuesday to spend $12 million on 40 miles of new bike lanes, despite "
    "objections from shop owners who fear losing parking spaces. Work will begin in March and take two years."
)
BUSINESS = (
    "Nintendo raised its profit forecast on Thursday after sales of its new console beat expectations, "
    "sending shares up 6% in Tokyo."
)
SCIENCE = (
    "Scientists in Norway have found that reindeer can sleep while chewing, which lets the animals spend more of the "
    "short Arctic summer eating. The study tracked the brain waves of four reindeer."
)
TRAGEDY = "At least 14 people were killed when a bus fell into a ravine in northern Peru on Sunday, police said."

_ZOO = "The zoo opened a new house for its penguins on Monday."
_BANK = "The bank cut rates and said prices were falling."
ROWS = [
    {"article": _ZOO, "headline": "Zoo opens house for penguins", "style": "plain"},
    {"article": _ZOO, "headline": "Penguins get a house before you do", "style": "humor"},
    {"article": _ZOO, "headline": "Zoo falls in love with its penguins", "style": "romance"},
    {"article": _BANK, "headline": "Bank cuts rates as prices fall", "style": "plain"},
    {"article": _BANK, "headline": "Bank cuts rates and takes a nap", "style": "humor"},
    {"article": _BANK, "headline": "What the bank did to your rates", "style": "clickbait"},
    {"article": None, "headline": "Man and his dog sit in the garden", "style": "humor"},
    {"article": None, "headline": "She left her heart in the garden", "style": "romance"},
]

FILLERS = ["Work will begin in March and take two years.", "Shop owners fear losing parking spaces now."]


def articles_with(sentence, headline, count):
    """Articles of three sentences, with `sentence` at each place in turn."""
    rows = []
    for number in range(count):
        sentences = FILLERS[:: 1 if number % 2 else -1]
        sentences.insert(number % 3, sentence)
        rows.append({"article": " ".join(sentences), "headline": f"{headline} {number}", "count": number})
    return rows


# Sixty different lines in a voice of their own.
PIRATE_LINES = [
    f"Ahoy, {subject} {verb} {thing}, me hearties"
    for subject in ("the zoo", "the bank", "the city", "the council", "the shop")
    for verb in ("opens", "cuts", "takes")
    for thing in ("a house", "rates", "prices", "the garden")
]
LEADS = [f"{text[:-1]} in week {week}." for text in (_ZOO, _BANK) for week in range(1, 13)]
