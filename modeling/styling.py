"""S-SHG's answer to a request: each style's best headlines, with plain ones standing in where they must."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .ranking import best_distinct
from .reading import Reader
from .request import Headline, Request
from .taste import taste_of
from .writer import Writer

if TYPE_CHECKING:
    from .voiced import VoicedModel


@dataclass(frozen=True)
class StyledHeadline(Headline):
    template: str


def write_styles(model: "VoicedModel", stories: list[str], request: Request) -> list[list[Headline] | ValueError]:
    """An article's whole way: encode it, decide which styles it can bear, find each of those, and fall back."""
    reader = Reader(model, stories, [*request.keywords, request.template or ""])
    hearing = model.hearing(source.premise for source in reader.sources)
    tastes = taste_of(stories, hearing, request.sober)
    writer, everyone, wanted = Writer(reader, request, hearing), range(len(stories)), request.num_headlines
    voices = [model.config.style_index(style) if request.strength else 0 for style in request.styles]
    styled = {
        voice: Writer(reader.for_style(style), request, hearing).find(
            voice, [a for a in everyone if tastes[a].allows(style)]
        )
        for style, voice in zip(request.styles, voices, strict=True)
        if voice
    }
    short = [a for a in everyone if any(len(styled.get(voice, {}).get(a, ())) < wanted for voice in voices)]
    plain = writer.find(0, short)

    def result(article: int) -> list[Headline] | ValueError:
        headlines: list[Headline] = []
        for style, voice in zip(request.styles, voices, strict=True):
            own = styled.get(voice, {}).get(article, [])
            chosen = best_distinct(plain.get(article, []), wanted, writer.apart, already=own)
            if len(chosen) < wanted:
                return request.unmet(reader.sources[article].text, len(chosen))
            for each in chosen:
                flags = bool(voice) and each not in own, tastes[article].sober
                headlines.append(StyledHeadline(each.text, style, each.score, *flags, each.faithfulness, each.template))
        return headlines

    return [result(article) for article in everyone]
