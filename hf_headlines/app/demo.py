"""The editor's page. Every text is shown in a text box, so that markup in an article or a headline stays text."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from ..modeling.generation.options import MAX_STRENGTH
from ..processing.cleaning import clean_article
from ..processing.safety import tragic_word

NO_LIMIT = 120
_CSS = """
.headline textarea {font-size: 1.15rem; font-weight: 600}
.headline textarea, .note textarea {field-sizing: content; height: auto !important}
"""


def _output(label: str, kind: str = "note", show_label: bool = True) -> gr.Textbox:
    return gr.Textbox(label=label, show_label=show_label, interactive=False, max_lines=12, elem_classes=kind)


def _filled_blanks(template: str, headline: str) -> str:
    """A blank stands for one word, so the two have their spaces in the same places."""
    pairs = zip(template.split(), headline.split(), strict=False)
    return "; ".join(f"{blank} = {word}".replace(",", "") for blank, word in pairs if blank != word)


def _notes(result: dict[str, Any]) -> str:
    notes = [f"{len(result['headline'])} characters"]
    if result["fallback"]:
        notes.append(
            "Plain stands in: "
            + ("the story is sober" if result["sober"] else "nothing in this style was true and fitting")
        )
    if "sentence" in result:
        notes += [f"Popularity: {result['popularity']:.0%}", f"Chosen sentence: {result['sentence']}"]
    elif blanks := _filled_blanks(result["template"], result["headline"]):
        notes += [f"Template: {result['template']}", f"Filled: {blanks}"]
    else:
        notes.append("Template: no blanks")
    return "\n".join(notes)


def _sober_cause(pipe: Any, article: str) -> str:
    word = tragic_word(clean_article(article, pipe.model.processor.lexicon))
    cause = f'it has the word "{word}"' if word else "part of it reads like grave news"
    return f"Kept sober, with no jokes or teasers, because {cause}."


def _writer(styled: Any, popular: Any) -> Callable[..., list[Any]]:
    def write(article: str, length: int, keywords: str, strength: float) -> list[Any]:
        options = {
            "max_chars": int(length) if length < NO_LIMIT else None,
            "keywords": [word.strip() for word in keywords.split(",") if word.strip()],
        }
        cards: list[str] = []
        notice = ""
        try:
            together = styled(article, style=styled.styles, strength=strength, **options)
            (chosen,) = popular.try_each([article], **options)
            cards = [text for result in together for text in (result["headline"], _notes(result))]
            cards += ["", str(chosen)] if isinstance(chosen, ValueError) else [chosen[0]["headline"], _notes(chosen[0])]
            notice = _sober_cause(styled, article) if together[0]["sober"] else ""
        except ValueError as error:
            notice = str(error)
        return [gr.update(value=notice, visible=bool(notice)), *(cards or [""] * 2 * (len(styled.styles) + 1))]

    return write


def _scorer(pipe: Any) -> Callable[[str, str], str]:
    def score(headline: str, article: str) -> str:
        try:
            result = pipe.score(headline, article if article.strip() else None)
        except ValueError as error:
            return str(error)
        lines = [f"{result['characters']} characters", f"Style: {result['style']}"]
        if result["popularity"] is not None:
            lines.append(f"Popularity: {result['popularity']:.0%}")
        if result["doubtful"] is not None:
            lines.append(
                "Doubtful: the article may not support it" if result["doubtful"] else "The article supports it"
            )
        lacking = ", ".join(result["unsupported"]) or "none"
        lines.append(
            f"Names and numbers that the article lacks: {lacking if article.strip() else 'paste one to check'}"
        )
        return "\n".join(lines)

    return score


def build_page(styled: Any, popular: Any) -> gr.Blocks:
    """A page over two pipelines: S-SHG for the styles, and PORL-HG for the popular headline."""
    if styled.model.config.model_type != "sshg":
        raise ValueError("The page takes an S-SHG checkpoint as --model. It shows the shipped PORL-HG beside it.")
    with gr.Blocks(title="hf-headlines", analytics_enabled=False) as page:
        gr.Markdown(
            "# hf-headlines\nPaste an article to see it in every style. Check a headline before you publish it."
        )
        article = gr.Textbox(label="Article", lines=5, max_lines=12)
        with gr.Row():
            length = gr.Slider(30, NO_LIMIT, NO_LIMIT, step=1, label="Most characters", info=f"{NO_LIMIT} is no limit")
            keywords = gr.Textbox(label="Keywords", info="Separated by commas")
            strength = gr.Slider(0, MAX_STRENGTH, 1, step=0.1, label="Strength", info="0 is plain, 1 is the style")
        button = gr.Button("Write headlines", variant="primary")
        outputs = [gr.Textbox(label="Notice", interactive=False, visible=False)]
        with gr.Row():
            for name in [*styled.styles, "popular (PORL-HG)"]:
                with gr.Column(min_width=210):
                    outputs += [_output(name, "headline"), _output(f"About {name}", show_label=False)]
        with gr.Row():
            with gr.Column():
                own, check = gr.Textbox(label="Your own headline", elem_classes="note"), gr.Button("Score it")
            verdict = _output("Score")
        button.click(_writer(styled, popular), [article, length, keywords, strength], outputs)
        gr.on([check.click, own.submit], _scorer(styled), [own, article], verdict)
    return page


def launch_options() -> dict[str, Any]:
    """The default theme fetches its fonts from a third party, so the page uses the reader's own."""
    theme = gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"])
    return {"theme": theme, "css": _CSS, "footer_links": [], "ssr_mode": False}


def serve(page: gr.Blocks, port: int | None, open_browser: bool) -> None:
    """On loopback only, whatever Gradio's environment variables say."""
    page.launch(server_name="127.0.0.1", server_port=port, share=False, inbrowser=open_browser, **launch_options())
