"""Train the small caseless Stanza tagger that ships in `processing/tagger`.

python examples/reproduce/train_tagger.py DATA/pos runs/tagger
"""

import argparse
import lzma
from pathlib import Path

from stanza.models import tagger

SETTINGS = """
    --lang en --shorthand en_ewt --cpu --no_pretrain --no_second_optim --fix_eval_interval
    --hidden_dim 96 --num_layers 1 --word_emb_dim 48 --word_cutoff 2 --transformed_dim 48
    --char_hidden_dim 64 --char_emb_dim 24 --tag_emb_dim 8
    --deep_biaff_hidden_dim 64 --composite_deep_biaff_hidden_dim 8
    --dropout 0.25 --word_dropout 0.1 --augment_nopunct 0.5 --lr 0.004
    --batch_size 64 --eval_interval 400 --log_step 200 --save_name tagger.pt
"""


def write_caseless(source: Path, target: Path) -> None:
    """Copy a treebank in lower case, so that tags cannot depend on a headline's capitals."""
    with lzma.open(source, "rt", encoding="utf-8") as lines, target.open("w", encoding="utf-8") as out:
        for line in lines:
            columns = line.split("\t")
            if len(columns) == 10:
                columns[1] = columns[1].lower()
            out.write("\t".join(columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", type=Path, help="folder of en_ewt-ud-{train,dev,test}.conllu.xz")
    parser.add_argument("output", type=Path)
    parser.add_argument("--steps", default="1200")
    args = parser.parse_args()

    args.output.mkdir(parents=True, exist_ok=True)
    files = {split: args.output / f"{split}.conllu" for split in ("train", "dev", "test")}
    for split, path in files.items():
        write_caseless(args.treebank / f"en_ewt-ud-{split}.conllu.xz", path)

    common = [*SETTINGS.split(), "--save_dir", str(args.output), "--max_steps", args.steps]
    tagger.main([*common, "--train_file", str(files["train"]), "--eval_file", str(files["dev"])])
    tagger.main([*common, "--mode", "predict", "--eval_file", str(files["test"])])


if __name__ == "__main__":
    main()
