"""Which of the things that synthetic runs save with their settings are named in a report."""

import json

from tests.analysis.trees import runs, summary

MODULE = """\
criterion: !!python/object:torch.nn.modules.loss.{}
  _backward_hooks: !!python/object/apply:collections.OrderedDict
  - []
  _is_full_backward_hook: null
  _modules: {{}}
  _non_persistent_buffers_set: !!set {{}}
  reduction: mean
  training: true
lr: 0.1
"""


def test_a_dumped_module_is_told_by_its_class(tmp_path):
    files = runs(a=[0.1, 0.9], b=[0.1, 0.5], c=[0.1, 0.4]) | {"c/hparams.yaml": "lr: 0.1\n"}
    files |= {"a/hparams.yaml": MODULE.format("L1Loss"), "b/hparams.yaml": MODULE.format("MSELoss")}
    text = summary(tmp_path, files)
    assert "`a` has `criterion.class` `L1Loss` (not `MSELoss`)" in text
    assert "hook" not in text and "training" not in text


def test_a_dictionary_on_a_line_of_settings_is_taken_apart(tmp_path):
    def log(name, start, accuracy):
        opening = f"logging to: {json.dumps({'file': f'exp/{accuracy}/log.txt'})}\n"
        opening += f"info: {json.dumps({'name': 'net', 'start': start})}\nSeed: 2\n"
        return {f"logs/{name}.log": opening + "".join(f"epoch {n} val acc {accuracy * n}\n" for n in (1, 2))}

    text = summary(tmp_path, log("a", "warm", 0.4) | log("b", "cold", 0.3))
    assert "`a` has `info.start` `warm` (not `cold`)." in text


def test_a_setting_that_a_name_spells_otherwise_is_one_setting(tmp_path):
    files = {"results.csv": "model,max_depth,accuracy\nMaxDepth=4,4,0.84\nBaseline,6,0.76\n"}
    assert "`MaxDepth`" not in summary(tmp_path, files)


def test_the_last_lines_of_a_training_are_no_settings_of_the_next(tmp_path):
    epoch = (
        "Epoch {0} val acc: 0.{1}{0}\nEarlyStopping counter: {0} out of 9\nlr: 0.00{0}\nseed_time: 4.{0}s\n"
    )
    log = "".join(epoch.format(n, tenth) for tenth in (4, 5, 6) for n in range(1, 6))
    assert "earlystopping" not in summary(tmp_path, {"a/log.txt": log})


def test_a_dumped_object_may_hold_itself_and_keeps_its_private_parts_folded(tmp_path):
    dump = "task: &task !!python/object:a.Task\n  env:\n    task: *task\n  _cache: {0}\nlr: {0}\n"
    dump = (dump + "goal: !!python/object/apply:torch._utils._rebuild_tensor_v2 [{0}]\n").format
    files = runs(a=[0.1, 0.9], b=[0.1, 0.5]) | {"a/hparams.yaml": dump(0.1), "b/hparams.yaml": dump(0.2)}
    assert "`a` has `lr` `0.1` (not `0.2`)." in summary(tmp_path, files)
