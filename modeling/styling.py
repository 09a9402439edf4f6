"""S-SHG's answer to a request: each style's best headlines, with plain ones standing in where they must."""

from dataclasses import dataclass

from .ranking import best_distinct
from .reading import Reader
from .request import Headline, Request
from .writer import Writer


@dataclass(frozen=True)
class StyledHeadline(Headline):
    template: str


def write_styles(reader: Reader, request: Request) -> list[list[Headline] | ValueError]:
    writer, everyone, wanted = Writer(reader, request), range(len(reader.sources)), request.num_headlines
    voices = [reader.model.config.style_index(style) if request.strength else 0 for style in request.styles]
    sober = [source.is_sober if request.sober == "auto" else request.sober for source in reader.sources]
    lighthearted = [article for article in everyone if not sober[article]]
    styled = {
        voice: Writer(reader.for_style(style), request).find(voice, lighthearted)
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
                fallback = bool(voice) and each not in own
                headlines.append(StyledHeadline(each.text, style, each.score, fallback, sober[article], each.template))
        return headlines

    return [result(article) for article in everyone]
