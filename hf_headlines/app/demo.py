"""The editor's page: its controls, and what each sets off."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from ..data.documents import SUFFIXES, read_article
from ..modeling.generation.options import MAX_STRENGTH
from . import desk
from .cards import COPY, CSS, columns_html, notices_html, verdict_html

# Each thread that uses torch gets OpenMP workers of its own, and two sets of them halve each other's speed.
MODEL_THREAD = ThreadPoolExecutor(1, "hf-headlines-model")
_PRESETS = {"Search (60)": "60", "Push alert (40)": "40", "No limit": ""}
_SOBER = {"If the story is grave": "auto", "Always": True, "Allow every style": False}
# `run_history=False` clears only this launch's runs, and every launch has a new id.
_FORGET = """<script>
for (const storage of [localStorage, sessionStorage])
    for (const key of Object.keys(storage)) if (key.startsWith("gradio:run-history:")) storage.removeItem(key);
</script>"""
# A score that arrives after its headline or article was changed is dropped.
_NOTE_SCORED = "(...texts) => { window.scored = JSON.stringify(texts.slice(0, 2)); return texts; }"
_DROP_IF_STALE = "(verdict, ...texts) => window.scored === JSON.stringify(texts.slice(0, 2)) ? verdict : ''"


def _write(
    styled: Any, popular: Any, article: str, length: str, keywords: str, strength: float, title: bool, sober: str
) -> Iterator[str]:
    try:
        options = {**desk.read_limits(length or "", keywords or ""), "sober": _SOBER[sober]}
        options["case"] = "title" if title else None  # A taught style may have a case of its own.
        steps = desk.write(styled, popular, article or "", strength, options)
        while ready := MODEL_THREAD.submit(next, steps, None).result():
            notices, columns = ready
            yield notices_html(notices) + columns_html(columns)
    except ValueError as error:
        yield notices_html([str(error)])


def _score(pipe: Any, headline: str, article: str) -> str:
    try:
        return verdict_html(MODEL_THREAD.submit(desk.score, pipe, headline or "", article or "").result())
    except ValueError as error:
        return notices_html([str(error)])


def _open(upload: str) -> tuple[Any, str]:
    """The file's text, and a notice in place of the last article's headlines. Gradio's copy goes at once."""
    path = Path(upload)
    try:
        return read_article(str(path)), ""
    except OSError:
        return gr.skip(), notices_html([f"{path.name} could not be read. Open it again."])
    except ValueError as error:
        message = str(error).replace(str(path), path.name)
        # The page has no way to name an encoding.
        return gr.skip(), notices_html([message.replace("Name its encoding, or save", "Save")])
    finally:
        path.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()


def build_page(styled: Any, popular: Any) -> gr.Blocks:
    """A page over two pipelines: S-SHG for the styles, and PORL-HG for the popular headline."""
    if styled.model.config.model_type != "sshg":
        raise ValueError("The page takes an S-SHG checkpoint as --model. It shows the shipped PORL-HG beside it.")
    # `delete_cache` is for a file whose tab was closed before it could be read.
    with gr.Blocks(title="hf-headlines", analytics_enabled=False, delete_cache=(60, 600)) as page:
        gr.Markdown("# hf-headlines\nSee an article in every style. Check a headline before you publish it.")
        with gr.Row():
            with gr.Column(scale=3):
                article = gr.Textbox(
                    label="Article", placeholder="Paste it here", lines=9, max_lines=14, autoscroll=False
                )
                upload = gr.UploadButton("Open Word, PDF, HTML or text", file_types=[*SUFFIXES], size="md")
                keywords = gr.Textbox(label="Keywords", placeholder="Separated by commas")
            with gr.Column(scale=2):
                length = gr.Textbox(label="Most characters", placeholder="No limit", max_lines=1)
                with gr.Row(elem_classes="presets"):
                    for name, limit in _PRESETS.items():
                        gr.Button(name, size="sm").click(None, None, length, js=f"() => '{limit}'")
                strength = gr.Slider(0, MAX_STRENGTH, 1, step=0.1, label="Strength", info="0 is plain, 1 is the style")
                sober = gr.Radio([*_SOBER], value=next(iter(_SOBER)), label="Keep it sober")
                title = gr.Checkbox(label="Title Case")
        button = gr.Button("Write headlines", variant="primary")
        headlines = gr.HTML(js_on_load=COPY, apply_default_css=False, elem_id="headlines")
        with gr.Row():
            with gr.Column():
                own, check = gr.Textbox(label="Your own headline"), gr.Button("Score it")
            with gr.Column():
                verdict = gr.HTML(js_on_load=None, apply_default_css=False, elem_id="score")

        controls = [article, length, keywords, strength, title, sober]
        button.click(partial(_write, styled, popular), controls, headlines, api_name="write", show_progress="full")
        upload.upload(_open, upload, [article, headlines], api_visibility="private")
        texts, asks = [own, article], [check.click, own.submit]
        scoring = gr.on(asks, partial(_score, styled), texts, verdict, api_name="score", js=_NOTE_SCORED)
        scoring.then(None, [verdict, *texts], verdict, js=_DROP_IF_STALE)
        gr.on([article.change, own.change], None, None, verdict, js="() => ''")
    return page


def launch_options() -> dict[str, Any]:
    """Gradio's defaults fetch fonts from a third party, and keep every article in the browser."""
    theme = gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"])
    looks = {"theme": theme, "css": CSS, "footer_links": [], "ssr_mode": False}
    return {**looks, "run_history": False, "head": _FORGET, "max_file_size": "50mb"}


def serve(page: gr.Blocks, port: int | None, open_browser: bool) -> None:
    """On loopback only, whatever Gradio's environment variables say."""
    page.launch(server_name="127.0.0.1", server_port=port, share=False, inbrowser=open_browser, **launch_options())
