"""The model card that goes to the Hub with a checkpoint or a style."""

import hashlib
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCard, ModelCardData

_METHODS = {
    "sshg": "S-SHG (Zhan et al. 2022): one decoder writes a styled template, and a second fills its blanks",
    "porlhg": "PORL-HG (Song et al. 2020): an extractor picks a sentence, and an abstractor rewrites it",
}
_SIGNATURE = "<!-- A push renews this text until it is edited. "
_EXAMPLE = "The city council voted on Tuesday to spend $12 million on 40 miles of new bike lanes."
_LIMITS = """- Check every headline before you publish it. Names and numbers come from the article, but the model can
  still mistake who did what.
- A grave story, such as one of death or disaster, gets a plain headline. An implied tragedy can be missed.
- English only."""


def _listed(entries: list[dict[str, str]], key: str) -> str:
    lines = [
        " ".join(f"- {entry['style'] + ': ' if 'style' in entry else ''}{entry[key]}".split())
        for entry in entries
        if key in entry
    ]
    return "\n".join(lines) or "None recorded."


def model_card(config: Any, repo_id: str, style: str | None = None) -> ModelCard:
    """The card of the whole checkpoint, or of one `style`."""
    base = None if Path(config.backbone).is_dir() else config.backbone
    data = ModelCardData(
        language="en",
        library_name="hf-headlines",
        pipeline_tag="summarization",
        base_model=base,
        tags=["headline-generation", "stylistic-headline", config.model_type],
    )
    if style:
        summary = f"The headline style `{style}`. It loads only on the base weights that it was trained on."
        loading = f'pipe = pipeline("stylistic-headline")  # or its own base\npipe.load_style({repo_id!r})'
    else:
        summary = f"Writes news headlines in these styles: {', '.join(config.styles)}."
        loading = f'pipe = pipeline("stylistic-headline", model={repo_id!r})'
    entries = [entry for entry in config.provenance if not style or entry.get("style") == style]
    figures = f"## Figures\nEach holds for the weights at that point of training.\n{_listed(entries, 'figures')}\n\n"
    figures *= any("figures" in entry for entry in entries)
    return ModelCard(f"""---
{data.to_yaml()}
---
# {repo_id}
{summary} The method is {_METHODS[config.model_type]}.
The weights are a small change to {f"`{base}`" if base else "a BART backbone"}, and need the `hf-headlines` package.

```python
import hf_headlines
from transformers import pipeline

{loading}
print(pipe({_EXAMPLE!r}, style={style or config.styles[-1]!r})[0]["headline"])
```

## Data
{_listed(entries, "data")}

{figures}## Limits
{_LIMITS}
""")


def _signed(text: str) -> str:
    return f"{text.strip()}\n\n{_SIGNATURE}{hashlib.sha256(text.strip().encode()).hexdigest()[:16]} -->\n"


def updated_card(existing: ModelCard | None, generated: ModelCard, tags: list[str]) -> ModelCard:
    """The card to push. It keeps the metadata that is on the Hub, and its text too unless that is ours, unedited."""
    card = existing or generated
    if existing is None or _signed(existing.text.rpartition(_SIGNATURE)[0]).strip() == existing.text.strip():
        card.text = _signed(generated.text)
    card.data["tags"] = list(dict.fromkeys([*(card.data.get("tags") or ()), *tags]))
    return card
