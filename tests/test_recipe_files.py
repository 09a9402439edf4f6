"""A recipe's values are checked before any training."""

import pytest

from hf_headlines.training.recipe_file import read_recipe


@pytest.fixture
def read(tmp_path):
    def recipe(top="", stage="", encoding="utf-8"):
        (tmp_path / "p.jsonl").touch()
        text = f"{top}\nstages:\n  - name: pairs\n    train: [p.jsonl]\n    {stage}\n"
        (tmp_path / "recipe.yaml").write_text(text, encoding=encoding)
        return read_recipe(tmp_path / "recipe.yaml", tmp_path)

    return recipe


@pytest.mark.parametrize("rate", ["5e-4", "5E-4", "5.0e-4", "0.0005", ".5e-3"])
def test_a_number_may_be_written_in_any_usual_way(read, rate):
    recipe = read("arguments: {num_train_epochs: 1, save_strategy: no}", f"arguments: {{learning_rate: {rate}}}")
    assert recipe["stages"][0]["arguments"] == {"num_train_epochs": 1, "save_strategy": "no", "learning_rate": 0.0005}


def test_a_recipe_saved_on_windows(read):
    assert read("card: {data: Café}", encoding="cp1252")["card"] == {"data": "Café"}


@pytest.mark.parametrize(
    ("top", "stage", "cause"),
    [
        ("", "arguments:", "'arguments' must be a mapping, but is empty"),
        ("arguments:", "", "'arguments' must be a mapping, but is empty"),
        ('arguments: {num_train_epochs: "1"}', "", "'num_train_epochs' .* must be a number, but is the text '1'"),
        ("", "arguments: {max_steps: 2.5}", "'max_steps' .* a whole number"),
        ("", 'arguments: {bf16: "false"}', "'bf16' .* true or false"),
        ("", "arguments: {lr_scheduler_type: cosin}", "one of .*cosine"),
        ("", "arguments: {output_dir: here}", "cannot set 'output_dir'"),
        ("", "keep: half", "'keep' must be a number"),
        ("", "add_adapters: humor", "'add_adapters' must be a list"),
        ("", "dev: 3", "'dev' must be text or a list"),
        ("model: {shared_rank: high}", "", "'shared_rank' must be a whole number"),
        ("processor: {mask_rate: 20%}", "", "'mask_rate' must be a number"),
        ("architecture: [judge]", "", "'architecture' must be text"),
        ("eight_bits: (", "", "not a regular expression"),
        ("model: {", "", "not valid YAML"),
    ],
)
def test_a_value_of_the_wrong_kind_is_refused_in_one_line(read, top, stage, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        read(top, stage)
    assert "\n" not in str(refusal.value)
