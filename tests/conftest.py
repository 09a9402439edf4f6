import copy
from threading import Thread

import pytest
import torch
from datasets import Dataset
from hub_stand_in import StandInHub
from huggingface_hub import constants, hf_api
from stories import ROWS, STORY
from tokenizers import ByteLevelBPETokenizer
from tokenizers.processors import BertProcessing
from transformers import (
    BartConfig,
    BartForConditionalGeneration,
    DebertaV2Config,
    DebertaV2ForSequenceClassification,
    PreTrainedTokenizerFast,
    Seq2SeqTrainingArguments,
    pipeline,
)
from transformers.utils import hub as transformers_hub

from hf_headlines import (
    HeadlineJudge,
    JudgeConfig,
    PORLHGForConditionalGeneration,
    SSHGConfig,
    SSHGForConditionalGeneration,
    SSHGTrainer,
)


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    """A tiny random BART with a tokenizer of its own."""
    folder = tmp_path_factory.mktemp("backbone")
    special = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    tokens = ByteLevelBPETokenizer()
    texts = [" " + text for row in ROWS for text in (row["article"], row["headline"]) if text]
    tokens.train_from_iterator([*texts, STORY], vocab_size=690, min_frequency=1, special_tokens=[*special.values()])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=tokens._tokenizer, **special)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    config = BartConfig(vocab_size=len(tokenizer), d_model=32, max_position_embeddings=256, init_std=0.2, **sizes)
    BartForConditionalGeneration(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def new_model(backbone):
    def build(**settings):
        torch.manual_seed(0)
        ranks = dict.fromkeys(("shared_rank", "insertion_rank", "query_rank", "adapter_rank"), 8)
        styles = ["humor", "romance"]
        return SSHGForConditionalGeneration(SSHGConfig(backbone=backbone, adapter_styles=styles, **ranks, **settings))

    return build


@pytest.fixture(scope="session")
def new_judge(backbone, tmp_path_factory):
    """Builds a judge on a tiny random DeBERTa."""
    folder = tmp_path_factory.mktemp("entailment")
    tokenizer = PreTrainedTokenizerFast.from_pretrained(backbone, cls_token="<s>", sep_token="</s>")
    tokenizer.backend_tokenizer.post_processor = BertProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 32, "pooler_hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
    distances = {"relative_attention": True, "position_buckets": 64, "pos_att_type": ["p2c", "c2p"]}
    distances |= {"share_att_key": True, "position_biased_input": False, "norm_rel_ebd": "layer_norm"}
    labels = {"id2label": dict(enumerate(["contradiction", "entailment", "neutral"]))}
    labels["label2id"] = {name: index for index, name in labels["id2label"].items()}
    config = DebertaV2Config(
        vocab_size=len(tokenizer), num_attention_heads=2, initializer_range=0.2, **sizes, **distances, **labels
    )
    torch.manual_seed(0)
    DebertaV2ForSequenceClassification(config).save_pretrained(folder)

    def build():
        torch.manual_seed(0)
        return HeadlineJudge(JudgeConfig(backbone=folder, rank=8))

    return build


@pytest.fixture(scope="session")
def arguments(tmp_path_factory):
    def build(**settings):
        defaults = {"use_cpu": True, "learning_rate": 1e-2, "save_strategy": "no", "disable_tqdm": True}
        return Seq2SeqTrainingArguments(str(tmp_path_factory.mktemp("run")), **{**defaults, **settings})

    return build


@pytest.fixture(scope="session")
def _trained(new_model, arguments):
    model = new_model()
    SSHGTrainer(model, arguments(max_steps=200, per_device_train_batch_size=16), Dataset.from_list(ROWS)).train()
    return model.eval()


@pytest.fixture
def trained(_trained):
    """A tiny model that has learnt `ROWS` by heart."""
    return copy.deepcopy(_trained)


@pytest.fixture
def porlhg(_trained):
    """A tiny PORL-HG whose abstractor has learnt `ROWS`, and whose other parts are random."""
    torch.manual_seed(0)
    sizes = {"word_size": 16, "cnn_filters": 8, "lstm_size": 16, "num_topics": 4, "top_m": 3}
    return PORLHGForConditionalGeneration.from_sshg(_trained, **sizes).eval()


@pytest.fixture(scope="session")
def shipped():
    return pipeline("stylistic-headline")


@pytest.fixture(scope="session")
def popular():
    return pipeline("stylistic-headline", model="porl-hg")


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The stand-in Hub, with this process's client and any child's pointed at it."""
    with StandInHub() as server:
        Thread(target=server.serve_forever, daemon=True).start()
        settings = {"HF_HUB_CACHE": str(tmp_path / "cache"), "HF_HUB_DISABLE_XET": "1"}
        for name, value in {**settings, "HF_ENDPOINT": server.url, "HF_TOKEN": "hf_dummy"}.items():
            monkeypatch.setenv(name, value)
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        for name, value in {**settings, "ENDPOINT": server.url, "HUGGINGFACE_CO_URL_TEMPLATE": template}.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)
        monkeypatch.setattr(transformers_hub.hf_api(), "endpoint", server.url)
        yield server
        server.shutdown()
