"""The network that is trained: the base model, narrowed, with an output for a text's topic."""

from collections.abc import Sequence

import torch
from afteraction_embedded.encoder import MEANING
from afteraction_embedded.pieces import WIDTH, Pieces
from torch.nn import functional

MIDDLE_LAYER = 4  # its mean keeps the tone of a prompt, which the last layer gives up
NEURONS = 1152  # of the 1,536 in each layer, which pays for encoding replies; 896 lost accuracy


class Student(torch.nn.Module):
    def __init__(self, base, pieces: Pieces) -> None:
        super().__init__()
        self.embeddings, self.layers, self._pieces = base.embeddings.requires_grad_(False), base.encoder.layer, pieces
        self.topic = torch.nn.Linear(MEANING, WIDTH)
        self.topic.weight.data, self.topic.bias.data = torch.eye(WIDTH, MEANING), torch.zeros(WIDTH)
        self.eval()  # dropout is slow on a processor, and whole pieces are dropped instead

    def forward(self, windows: Sequence[Sequence[int]]) -> torch.Tensor:
        """The meaning, as the exported graph computes it: the last layer's first vector, and the middle's mean."""
        rows = [torch.from_numpy(self._pieces.vectors(ids)) for ids in windows]
        x = self.embeddings(inputs_embeds=torch.nn.utils.rnn.pad_sequence(rows, batch_first=True))
        mask = torch.arange(x.shape[1]) < torch.tensor([len(ids) for ids in windows])[:, None]
        for number, layer in enumerate(self.layers, 1):
            x = _block(layer, x[:, :1] if number == len(self.layers) else x, x, mask)
            if number == MIDDLE_LAYER:
                middle = (x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return torch.cat([x[:, 0], middle], 1)

    @torch.no_grad()
    def narrow(self, sample: Sequence[Sequence[int]]) -> None:
        """Keep the neurons that matter most on `sample`, and refit each layer's output to make up for the others."""
        for layer in self.layers[:-1]:  # the last works on one position, and costs little
            inner, outer = layer.intermediate.dense, layer.output.dense
            active = self._activations(layer.intermediate, sample)
            kept = (active.std(0) * outer.weight.norm(dim=0)).topk(NEURONS).indices
            inputs = functional.pad(active[:, kept], (0, 1), value=1).double()
            fitted = torch.linalg.solve(inputs.T @ inputs + torch.eye(NEURONS + 1), inputs.T @ outer(active).double())
            inner.weight.data, inner.bias.data = inner.weight[kept], inner.bias[kept]
            outer.weight.data, outer.bias.data = fitted[:-1].T.float().contiguous(), fitted[-1].float()

    def _activations(self, part: torch.nn.Module, sample: Sequence[Sequence[int]]) -> torch.Tensor:
        seen = []
        with part.register_forward_hook(lambda _, __, output: seen.append(output[0])):
            for ids in sample:
                self([ids])
        return torch.cat(seen)


def _block(layer, queries: torch.Tensor, x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    attention = layer.attention.self
    parts = attention.query(queries), attention.key(x), attention.value(x)
    heads = (part.unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2) for part in parts)
    attended = functional.scaled_dot_product_attention(*heads, mask[:, None, None]).transpose(1, 2).flatten(2)
    x = layer.attention.output(attended, queries)
    return layer.output(layer.intermediate(x), x)
