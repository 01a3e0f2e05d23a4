"""Rebuild the shipped weights in place. docs/embedded-judge.md has the command and says where the data comes from."""

from pathlib import Path

import click
from afteraction import Plugins
from afteraction_embedded.fitting import fit_head
from afteraction_embedded.folders import SHIPPED_HEADS, WEIGHTS
from afteraction_embedded.head import load_signals, save_head
from corpus import read_corpus
from recipes import RECIPES
from turns import examples, read_turns

WRITTEN = Path(__file__).with_name("examples")
_EXISTING = click.Path(exists=True, path_type=Path)


@click.command(help=__doc__)
@click.argument("real_turns", type=_EXISTING, nargs=-1, required=True)
@click.option("--corpus", type=_EXISTING, help="The folder of logs that corpus-labels.jsonl points into.")
@click.option("--keep-encoder", is_flag=True, help="Fit only the heads, which needs no torch.")
def retrain(real_turns: tuple[Path, ...], corpus: Path | None, keep_encoder: bool) -> None:
    # The encoder never sees the real turns, so that they can calibrate and measure the heads.
    real = [conversation for path in real_turns for conversation in read_turns(path)]
    background = [conversation for path in sorted(WRITTEN.glob("*.jsonl")) for conversation in read_turns(path)]
    background += read_corpus(corpus) if corpus else []
    if not keep_encoder:
        from base_model import write_encoder

        write_encoder(background, WEIGHTS)
    plugins = Plugins()
    for name, recipe in RECIPES.items():
        classifier = plugins.classifier(name)
        head = fit_head(
            classifier,
            examples(classifier, real),
            coverage=recipe.coverage,
            features=recipe.features,
            penalties=[recipe.penalty],
            background=examples(classifier, background),
            background_weight=recipe.background_weight,
            signals=load_signals(SHIPPED_HEADS, name),
        )
        save_head(head, SHIPPED_HEADS)
        for each in head.agreement:
            print(f"{name} {each.label}: kappa {each.kappa:.2f}, coverage {each.coverage:.0%}, n {each.n}", flush=True)


if __name__ == "__main__":
    retrain()
