"""PORL-HG's extractor: the agent that points at a sentence, and its critic."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from ..configuration_porlhg import PORLHGConfig
from .popularity import SentenceCNN

TOKENS_READ = 48  # of each sentence
_TOPIC_GAIN = 10.0  # A product of two distributions is far smaller than an LSTM's state.


class Attention(nn.Module):
    """v^T tanh(W_1 e_k + W_2 q)"""

    def __init__(self, size: int, query_size: int, hidden: int) -> None:
        super().__init__()
        self.keys, self.query = nn.Linear(size, hidden), nn.Linear(query_size, hidden, bias=False)
        self.vector = nn.Linear(hidden, 1, bias=False)

    def forward(self, sentences: Tensor, query: Tensor, present: Tensor) -> Tensor:
        scores = self.vector(torch.tanh(self.keys(sentences) + self.query(query)[:, None])).squeeze(-1)
        return scores.float().masked_fill(~present, -torch.inf)


class Extractor(nn.Module):
    def __init__(self, width: int, config: PORLHGConfig) -> None:
        super().__init__()
        hidden, size = config.lstm_size, 2 * config.lstm_size + config.num_topics
        self.cnn = SentenceCNN(width, config)
        self.context = nn.LSTM(self.cnn.size, hidden, batch_first=True, bidirectional=True)
        self.selector = nn.LSTMCell(size, hidden)
        self.glimpse, self.values = Attention(size, hidden, hidden), nn.Linear(size, hidden, bias=False)
        self.pointer = Attention(size, hidden, hidden)
        self.critic = nn.Linear(hidden + size, 1)

    def forward(self, vectors: Tensor, mask: Tensor, present: Tensor, topics: Tensor) -> tuple[Tensor, Tensor]:
        """The logits o of Eq. 1 (articles, sentences), and the critic's V(s) (articles,).

        Args:
            vectors, mask: (all sentences, tokens, width) and (all sentences, tokens), article after article.
            present: (articles, sentences), false for padding.
            topics: (articles, sentences, topics), from `TopicIndex.features`.
        """
        pooled, counts = self.cnn(vectors, mask).amax(1).to(self.critic.weight.dtype), present.sum(1)
        r = pooled.new_zeros(*present.shape, self.cnn.size).masked_scatter(present[..., None], pooled)
        packed = pack_padded_sequence(r, counts.cpu(), batch_first=True, enforce_sorted=False)
        s = pad_packed_sequence(self.context(packed)[0], batch_first=True, total_length=present.shape[1])[0]
        e = torch.cat([s, _TOPIC_GAIN * topics.to(r.dtype)], dim=-1)  # Popular Topic Attention

        z = self.selector(e[torch.arange(len(e)), counts - 1])[0]
        c = (self.glimpse(e, z, present).softmax(1)[..., None].to(r.dtype) * self.values(e)).sum(1)  # first hop
        logits = self.pointer(e, c, present)  # second hop
        # The critic reads the actor's states and must not bend them: its error is far larger than the actor's.
        state = torch.cat([c, e.sum(1) / counts[:, None]], dim=1).detach()
        return logits, self.critic(state).squeeze(1).float()
