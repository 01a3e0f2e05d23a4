"""Rebuild the shipped weights in place. docs/embedded-judge.md has the command and says where the data comes from."""

from pathlib import Path

import click
from afteraction import Plugins
from afteraction_embedded.fitting import fit_head
from afteraction_embedded.folders import SHIPPED_HEADS, WEIGHTS
from afteraction_embedded.head import load_signals, save_head
from bridge import bridging
from corpus import read_corpus
from recipes import RECIPES
from turns import Conversation, examples, read_turns, sample

WRITTEN = Path(__file__).with_name("examples")
_BRIDGED_ONE_IN = 6
_EXISTING = click.Path(exists=True, path_type=Path)


@click.command(help=__doc__)
@click.argument("real_turns", type=_EXISTING, nargs=-1, required=True)
@click.option("--corpus", type=_EXISTING, help="The folder of logs that corpus-labels.jsonl points into.")
@click.option("--keep-encoder", is_flag=True, help="Fit only the heads, which needs no torch.")
def retrain(real_turns: tuple[Path, ...], corpus: Path | None, keep_encoder: bool) -> None:
    # The encoder never sees the real turns, so that they can calibrate and measure the heads.
    real = [conversation for path in real_turns for conversation in read_turns(path)]
    written = {path: read_turns(path) for path in sorted(WRITTEN.glob("*.jsonl"))}
    logged = read_corpus(corpus) if corpus else []

    def background(files: str = "*") -> list[Conversation]:
        return [conversation for path, each in written.items() if path.match(files) for conversation in each] + logged

    if not keep_encoder:
        from base_model import write_encoder

        turns = [turn for conversation in background() for turn in conversation.turns][::_BRIDGED_ONE_IN]
        with bridging([text for turn in turns for text in (turn.prompt.text, turn.reply) if text]):
            write_encoder(background(), WEIGHTS)
    plugins = Plugins()
    for name, recipe in RECIPES.items():
        classifier = plugins.classifier(name)
        taught = examples(classifier, list(map(recipe.relabel, background(recipe.written))))
        head = fit_head(
            classifier,
            examples(classifier, real),
            coverage=recipe.coverage,
            features=recipe.features,
            penalties=[recipe.penalty],
            background=sample(taught, recipe.most_background),
            background_weight=recipe.background_weight,
            signals=load_signals(SHIPPED_HEADS, name),
        )
        save_head(head, SHIPPED_HEADS)
        for each in head.agreement:
            print(f"{name} {each.label}: kappa {each.kappa:.2f}, coverage {each.coverage:.0%}, n {each.n}", flush=True)


if __name__ == "__main__":
    retrain()
