"""The page's answers as HTML. Every text goes through `_text`, so that markup in an article stays text."""

from collections.abc import Sequence
from html import escape

from .desk import Card, Column

CSS = """
.gradio-container {width: 100%; max-width: 1400px !important; margin: 0 auto}
.presets {gap: 8px}
.presets button {flex: 1 1 auto !important; width: auto !important; min-width: 0 !important; min-height: 34px}
#headlines {min-height: 56px}
.html-container {padding: 0 !important}
.notice {margin: 0 0 12px; padding: 10px 14px; border-left: 4px solid #d97706; border-radius: 4px;
    background: color-mix(in srgb, #d97706 12%, transparent); overflow-wrap: anywhere}
.styles {display: grid; grid-template-columns: repeat(auto-fit, minmax(200px, 1fr)); gap: 14px; padding-top: 8px}
.styles h2 {margin: 0 0 8px; font-size: 1rem; font-weight: 600}
.styles h2::first-letter {text-transform: uppercase}
.card {margin-bottom: 8px; padding: 10px 12px; border: 1px solid var(--border-color-primary); border-radius: 8px;
    background: var(--block-background-fill); overflow-wrap: anywhere}
.card .headline {margin-bottom: 6px; font-size: 1.05rem; font-weight: 600; line-height: 1.3}
.card .facts {display: flex; gap: 8px; align-items: center; justify-content: space-between}
.card .about, .card details, .styles .gap {font-size: 0.82rem; opacity: 0.85}
.card summary {cursor: pointer; width: fit-content}
.card .doubtful {color: #b91c1c; font-weight: 600}
.dark .card .doubtful {color: #fca5a5}
.card .copy {flex: none; min-width: 64px; min-height: 34px; border-radius: 6px; cursor: pointer; font-size: 0.85rem;
    background: var(--button-secondary-background-fill); color: var(--button-secondary-text-color)}
.card .copy:hover {background: var(--button-secondary-background-fill-hover)}
button:focus-visible, summary:focus-visible {outline: 2px solid var(--color-accent); outline-offset: 2px}
.verdict {padding: 10px 14px; border: 1px solid var(--border-color-primary); border-radius: 8px;
    overflow-wrap: anywhere}
.verdict p:first-child {font-weight: 600}
@media (max-width: 600px) {.card .copy, .presets button {min-height: 44px}}
"""
# A browser may withhold the clipboard, as it does in some frames. The headline is then selected, for Ctrl+C.
COPY = """
element.addEventListener("click", async ({target}) => {
    const button = target.closest(".copy");
    if (!button) return;
    const headline = button.closest(".card").querySelector(".headline");
    try {
        await navigator.clipboard.writeText(headline.textContent);
        button.textContent = "Copied";
    } catch {
        getSelection().selectAllChildren(headline);
        button.textContent = "Selected";
    }
    setTimeout(() => { button.textContent = "Copy"; }, 2000);
});
"""


def _text(text: str) -> str:
    return escape(text).replace("@", "&#64;")  # Gradio reads "@children" as a slot.


def _card(card: Card, name: str) -> str:
    origin = f"<details><summary>How it was made</summary>{_text(card.origin)}</details>" if card.origin else ""
    return (
        f'<div class="card"><p class="headline" id="{name}">{_text(card.headline)}</p>'
        f'<p class="about{" doubtful" * card.doubtful}">{_text(card.verdict)}</p>'
        f'<div class="facts"><p class="about">{len(card.headline)} characters</p>'
        f'<button type="button" class="copy" aria-live="polite" aria-describedby="{name}">Copy</button>'
        f"</div>{origin}</div>"
    )


def notices_html(notices: Sequence[str]) -> str:
    return "".join(f'<p class="notice" role="alert">{_text(notice)}</p>' for notice in notices)


def columns_html(columns: Sequence[Column]) -> str:
    sections = [
        f'<section aria-label="{_text(column.title)}"><h2>{_text(column.title)}</h2>'
        + "".join(_card(card, f"headline-{number}-{place}") for place, card in enumerate(column.cards))
        + (f'<p class="gap">{_text(column.note)}</p>' if column.note else "")
        + "</section>"
        for number, column in enumerate(columns)
    ]
    return f'<div class="styles">{"".join(sections)}</div>'


def verdict_html(lines: Sequence[str]) -> str:
    return f'<div class="verdict" role="status">{"".join(f"<p>{_text(line)}</p>" for line in lines)}</div>'
