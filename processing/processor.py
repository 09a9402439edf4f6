"""`HeadlineProcessor`: tokenizing, typed masking and denoising noise."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from random import Random
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AddedToken, BatchEncoding, PreTrainedTokenizerBase, ProcessorMixin

from .cleaning import clean_article
from .lexicon import SPACE
from .masking import BLANK_TYPES, NOT_MASKABLE, SHIPPED_TAGGER, add_noise, tag_words
from .sentences import split_sentences
from .text import WORD, ordinary_words

BLANKS = tuple(f"[{name}]" for name in BLANK_TYPES)
IGNORED = -100  # A label that counts for nothing.
MAX_POSITIONS = 1024  # BART's
_WORD_LISTS = ("lexicon", "headline_words", "opening_words")


@lru_cache(maxsize=4)  # Kept off the processor, whose attributes are all saved.
def _tokens_by_id(tokenizer: Any) -> list[str]:
    return tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))


class HeadlineProcessor(ProcessorMixin):
    """Turns articles into model inputs, headlines into masked targets, and generated ids into text.

    Args:
        tokenizer: The backbone's fast tokenizer. The four blanks are appended to it.
        max_article_tokens: How much of an article the writer reads.
        max_sentences: How many of an article's sentences PORL-HG chooses among.
        max_headline_tokens: Longer training targets are cut here.
        mask_rate: Chance that a maskable word becomes a blank in stage one's target.
        insertion_mask_rate: The same, for the templates that stage two trains on.
        shuffle_distance, delete_rate, replace_rate: The denoising noise.
        tagger: `"shipped"`, or the name of an official English Stanza package such as `"default"`.
        lexicon: Ordinary lower-case words. A headline is made of these and of its article's words.
        headline_words: The words of `lexicon` that training headlines used. A headline may use these with any article,
            and the rest where the article has a form of them. By default, all of `lexicon`.
        opening_words: The words of `lexicon` that training headlines wrote with a capital.
        style_words: For a taught style, more ordinary words, which change no other style.
        blank_words: For each blank type, the ordinary words that may fill it.

    Example:
        >>> inputs = processor(article)
        >>> headlines = processor.batch_decode(model.generate(**inputs, style="humor"))
    """

    tokenizer: Any

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        max_article_tokens: int = 192,
        max_headline_tokens: int = 32,
        mask_rate: float = 0.2,
        insertion_mask_rate: float = 0.5,
        shuffle_distance: int = 5,
        delete_rate: float = 0.2,
        replace_rate: float = 0.2,
        tagger: str = SHIPPED_TAGGER,
        lexicon: Iterable[str] = (),
        blank_words: dict[str, list[str]] | None = None,
        headline_words: Iterable[str] | None = None,
        opening_words: Iterable[str] | None = None,
        style_words: dict[str, list[str]] | None = None,
        max_sentences: int = 0,
    ) -> None:
        tokenizer.add_tokens([AddedToken(blank, special=True, normalized=False) for blank in BLANKS], True)
        # A first word then has the tokens that it has anywhere else, which makes it easy to copy.
        tokenizer.add_prefix_space = tokenizer.init_kwargs["add_prefix_space"] = True
        tokenizer.backend_tokenizer.pre_tokenizer.add_prefix_space = True
        tokenizer.model_max_length = min(tokenizer.model_max_length, MAX_POSITIONS)
        super().__init__(tokenizer)
        self.max_article_tokens = max_article_tokens
        self.max_sentences = max_sentences
        self.max_headline_tokens = max_headline_tokens
        self.mask_rate = mask_rate
        self.insertion_mask_rate = insertion_mask_rate
        self.shuffle_distance = shuffle_distance
        self.delete_rate = delete_rate
        self.replace_rate = replace_rate
        self.tagger = tagger
        self.lexicon = frozenset(lexicon)
        self.headline_words = self.lexicon if headline_words is None else frozenset(headline_words)
        self.opening_words = self.lexicon if opening_words is None else frozenset(opening_words)
        self.style_words = dict(style_words or {})
        self.blank_words = blank_words or {name: [] for name in BLANK_TYPES}

    def to_dict(self) -> dict[str, Any]:
        """What is saved."""
        return super().to_dict() | {name: sorted(getattr(self, name)) for name in _WORD_LISTS}

    @property
    def blank_ids(self) -> list[int]:
        """The token ids of `[noun]`, `[conj]`, `[pron]` and `[orient]`."""
        return self.tokenizer.convert_tokens_to_ids(list(BLANKS))

    @property
    def vocabulary(self) -> list[str]:
        """Every token, by token id."""
        return _tokens_by_id(self.tokenizer)

    @property
    def decoder_prompt(self) -> list[int]:
        """`</s><s>`, with which BART's decoder was pre-trained to start."""
        return [self.tokenizer.eos_token_id, self.tokenizer.bos_token_id]

    def __call__(  # type: ignore[override]
        self,
        text: str | Sequence[str],
        text_target: str | Sequence[str] | None = None,
        return_tensors: str | None = "pt",
        padding: bool | str = True,
        truncation: bool = False,
        max_length: int | None = None,
    ) -> BatchEncoding:
        """Clean, check and tokenize articles. Raises `ValueError` for an unusable one.

        Args:
            text: An article, or several.
            text_target: Their headlines, for training.
            return_tensors, padding, truncation, max_length: As for a tokenizer. No truncation is needed: the model
                writes from an article's opening, and reads the rest to see whether the story is grave.

        Returns:
            `input_ids` and `attention_mask`, and with `text_target` also `labels`, padded with -100.

        Example:
            >>> loss = model(**processor(article, text_target="Bank cuts its rates")).loss
        """
        stories = [clean_article(each, self.lexicon) for each in ([text] if isinstance(text, str) else text)]
        room = (max_length or self.tokenizer.model_max_length) - 2 if truncation else None
        rows = [self._framed(ids[:room]) for ids in self.token_ids(stories)]
        batch = self.tokenizer.pad({"input_ids": rows}, padding=padding, max_length=max_length)
        if text_target is not None:
            targets = self.token_ids([text_target] if isinstance(text_target, str) else text_target)
            batch["labels"] = self.pad_targets(targets).tolist() if padding else [*map(self._closed, targets)]
        return batch.convert_to_tensors(return_tensors)

    def _closed(self, ids: Sequence[int]) -> list[int]:
        return [*ids, self.tokenizer.eos_token_id]

    def _framed(self, ids: Sequence[int]) -> list[int]:
        return [self.tokenizer.bos_token_id, *self._closed(ids)]

    def pad(self, rows: list[list[int]]) -> BatchEncoding:
        """`input_ids` and `attention_mask` for rows of token ids."""
        return self.tokenizer.pad({"input_ids": rows}, return_tensors="pt")

    def pad_targets(self, rows: Sequence[Sequence[int]], filler: int = IGNORED, closed: bool = True) -> torch.Tensor:
        """(rows, length) headlines or templates, each `closed` by `</s>`."""
        return pad_sequence(
            [torch.tensor(self._closed(row) if closed else row) for row in rows], batch_first=True, padding_value=filler
        )

    def token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Token ids of texts taken literally: `</s>` or `[noun]` in them is only text."""
        return self._encode(texts)["input_ids"] if texts else []

    def _encode(self, texts: Sequence[str], **options: Any) -> BatchEncoding:
        return self.tokenizer(
            list(texts), add_special_tokens=False, split_special_tokens=True, verbose=False, **options
        )

    def _openings(self, texts: Sequence[str]) -> list[list[int]]:
        """A long text is cut between words, never inside a name or number."""
        room, vocabulary = self.max_article_tokens - 2, self.vocabulary
        rows = self.token_ids([" ".join(text.split(maxsplit=room + 1)[: room + 1]) for text in texts])
        return [
            ids[: next((end for end in range(room, 0, -1) if vocabulary[ids[end]][0] == SPACE), room)]
            if len(ids) > room
            else ids
            for ids in rows
        ]

    def article_ids(self, article: str) -> list[int]:
        """What the encoder reads."""
        return self._framed(self._openings([article])[0])

    def sentence_ids(self, article: str) -> list[list[int]]:
        """The tokens of the sentences that PORL-HG chooses among."""
        return self._openings(split_sentences(article)[: self.max_sentences])

    def noised_ids(self, sentence: str, rng: Random) -> list[int]:
        """What the encoder reads when a style sentence has no article."""
        bos, *ids, eos = self.article_ids(sentence)
        noise = self.shuffle_distance, self.delete_rate, self.replace_rate
        return [bos, *add_noise(ids, rng, self.tokenizer.unk_token_id, *noise), eos]

    def encode_targets(self, headlines: Sequence[str]) -> tuple[list[list[int]], list[list[int]]]:
        """Each headline's token ids and, per token, the type of blank that may replace it.

        One blank stands for one whole word of one token. A word of several tokens, or half of a
        hyphenated one, is `NOT_MASKABLE`.
        """
        texts = [" " + " ".join(headline.split()) for headline in headlines]
        encoded = self._encode(texts, return_offsets_mapping=True)
        all_types = []
        for text, offsets, tags in zip(texts, encoded["offset_mapping"], tag_words(texts, self.tagger), strict=True):
            type_at = {
                word.span(): tag
                for word, tag in zip(WORD.finditer(text), tags, strict=True)
                if text[word.start() - 1] == " " and not text.startswith("-", word.end())
            }
            spans = [(start + text.startswith(" ", start), end) for start, end in offsets]
            all_types.append([type_at.get(span, NOT_MASKABLE) for span in spans])
        limit = self.max_headline_tokens
        return [ids[:limit] for ids in encoded["input_ids"]], [types[:limit] for types in all_types]

    def mask(self, token_ids: Sequence[int], blank_types: Sequence[int], rng: Random, rate: float) -> list[int]:
        """Draw a template, the paper's m, from one row of `encode_targets`."""
        blanks = self.blank_ids
        return [
            blanks[kind] if kind != NOT_MASKABLE and rng.random() < rate else token
            for token, kind in zip(token_ids, blank_types, strict=True)
        ]

    def learn_words(self, articles: Iterable[str], headlines: Sequence[str]) -> None:
        """Extend the lists of ordinary words from training rows."""
        cased = {word for headline in headlines for word in WORD.findall(headline)}
        written = {word.lower() for word in cased}
        self.lexicon |= written & ordinary_words([*headlines, *articles])
        self.headline_words |= written & self.lexicon
        self.opening_words |= {word.lower() for word in cased if word[0].isupper()} & self.lexicon

    def learn_fills(self, token_ids: Sequence[Sequence[int]], types: Sequence[Sequence[int]]) -> None:
        """Extend `blank_words` from the rows of `encode_targets`."""
        seen = {pair for row in zip(token_ids, types, strict=True) for pair in zip(*row, strict=True)}
        for kind, name in enumerate(BLANK_TYPES):
            fills = {self.tokenizer.decode(token).strip() for token, tag in seen if tag == kind}
            self.blank_words[name] = sorted({*self.blank_words[name], *(fills & self.lexicon)})

    def cue_ids(self, phrase: str) -> list[int]:
        """What the decoder reads before a headline that is to be written around `phrase`."""
        return [*self.token_ids([phrase])[0], self.tokenizer.bos_token_id] if phrase else []

    def template_ids(self, template: str) -> list[int]:
        """Token ids of a template that a user wrote, such as `Why [noun] matters`."""
        if unknown := [found for found in re.findall(r"\[\w+\]", template) if found not in BLANKS]:
            raise ValueError(f"The template has the unknown blank {unknown[0]}. Known: {', '.join(BLANKS)}.")
        parts = re.split(r" (\[\w+\])(?![\w\[])", " " + template)
        if any(blank in text for text in parts[::2] for blank in BLANKS):
            raise ValueError("A blank in a template stands for a whole word, so it needs a space before it.")
        blank_ids = dict(zip(BLANKS, self.blank_ids, strict=True))
        # A word stands in for the blank before each text, which must not gain a leading space.
        rows = ([blank_ids[part]] if part in BLANKS else self.token_ids(["a" + part])[0][1:] for part in parts)
        return [token for ids in rows for token in ids]

    def decode(self, token_ids: Any, skip_special_tokens: bool = True) -> str:  # type: ignore[override]
        """The text of generated ids. Blanks are not skipped: a template shows them.

        Args:
            token_ids: One row. Trainer's padding, -100, is left out.
            skip_special_tokens: Whether to leave out `<s>`, `</s>` and `<pad>`.

        Returns:
            The text.

        Example:
            >>> processor.decode(processor("Bank cuts its rates")["input_ids"][0])
            'Bank cuts its rates'
        """
        ids = [token for token in (token_ids.tolist() if hasattr(token_ids, "tolist") else token_ids) if token >= 0]
        if skip_special_tokens:
            framing = self.tokenizer.bos_token_id, self.tokenizer.eos_token_id, self.tokenizer.pad_token_id
            ids = [token for token in ids if token not in framing]
        vocabulary, first_blank = self.vocabulary, self.blank_ids[0]
        spaced = [SPACE * (token >= first_blank) + vocabulary[token] for token in ids]
        return self.tokenizer.convert_tokens_to_string(spaced).strip()

    def batch_decode(  # type: ignore[override]
        self, sequences: Iterable[Any], skip_special_tokens: bool = True
    ) -> list[str]:
        """`decode` for several rows.

        Args:
            sequences: Rows of token ids, such as `generate` gives.
            skip_special_tokens: As for `decode`.

        Returns:
            One text a row.

        Example:
            >>> headlines = processor.batch_decode(model.generate(**processor(article)))
        """
        return [self.decode(row, skip_special_tokens) for row in sequences]
