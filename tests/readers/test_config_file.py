import math

import pytest

from sitegen.config import Config
from sitegen.parsing.contract import Skip
from sitegen.parsing.documents import load_yaml
from sitegen.readers import recognise
from sitegen.storage.file import local_file
from tests.report.builders import tree_of
from tests.support import read, write_tree


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.json", '{"optim": {"lr": 3e-4}, "url": "a//b"}'),
        ("eval_args.json", '// tuned\n{"optim": {"lr": 3e-4,}, /* mirror */ "url": "a//b"}'),
        ("hparams.yaml", "optim: !!python/object:os.system\n  lr: 3e-4\nurl: a//b\n"),
        ("trainConfig.yml", "optim: {lr: 0.0003}\nurl: a//b\n".encode("utf-16")),
        ("train.toml", 'url = "a//b"\n[optim]\nlr = 3e-4\n'),
    ],
)
def test_settings_are_flat_and_typed(tmp_path, name, text):
    (settings,) = read(write_tree(tmp_path, {name: text}) / name).settings
    assert settings.values == {"optim.lr": 0.0003, "url": "a//b"}


@pytest.mark.parametrize(
    ("name", "text", "code", "line"),
    [
        ("config.json", '{\n"a": 1,\n"b": }', "syntax", 3),
        ("config.yaml", "a: 1\nb: c: d\n", "syntax", 2),
        ("config.toml", "a = 1\nb = \n", "syntax", 2),
        ("config.json", '{"a":' * 5000, "too-large", 1),
        ("config.yaml", "a: " + "[" * 900 + "]" * 900, "too-large", 1),
        ("config.yaml", "a: 1\nb: *absent\n", "syntax", 2),
        ("config.yaml", "a: &a [*a]\n", "syntax", 1),
    ],
    ids=["json", "yaml", "toml", "deep", "deep yaml", "alias", "loop"],
)
def test_a_broken_config_is_a_problem_with_its_line(tmp_path, name, text, code, line):
    (problem,) = read(write_tree(tmp_path, {name: text}) / name).problems
    assert (problem.code, problem.source.line) == (code, line)


@pytest.mark.parametrize(
    "name",
    [
        *("sitegen.toml", "pyproject.toml", "package.json", "tsconfig.json", ".pre-commit-config.yaml"),
        *(
            "tokenizer_config.json",
            "vocab.json",
            "vocab.ende.yml",
            "model.npz.decoder.yml",
            "environment.yml",
        ),
    ],
)
def test_other_files_are_not_settings(tmp_path, name):
    text = "loss = 1\n" if name.endswith(".toml") else '{"loss": 1}\n'
    assert isinstance(recognise(local_file(write_tree(tmp_path, {name: text}) / name, name, Config())), Skip)


def test_mozillas_experiment_config(shared):
    (settings,) = read(shared / "data/mozilla/en-nl-tree/experiments/en-nl/prod/config.yml").settings
    assert (settings.values["experiment.src"], settings.values["experiment.trg"]) == ("en", "nl")


def test_yaml_words_merges_and_later_documents():
    text = "a: &a {x: no, y: .inf}\nb: {<<: *a, y: !!str 1, z: '2', 3: }\n---\n["
    assert load_yaml(text) == {
        "a": {"x": "no", "y": math.inf},
        "b": {"x": "no", "y": "1", "z": "2", "3": None},
    }


def test_an_ordered_dictionary_that_yaml_dumped_gives_its_settings(tmp_path):
    text = "!!python/object/apply:collections.OrderedDict\n- - [algo, ppo]\n  - - n_envs\n    - 8\n"
    [run] = tree_of(tmp_path, {"a/args.yml": text, "a/m.csv": "step,loss\n1,2\n2,1\n"}).runs
    assert run.params == {"algo": "ppo", "n_envs": 8}
