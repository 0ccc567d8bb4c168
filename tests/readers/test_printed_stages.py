"""Synthetic logs in which a count begins again, though no new training does."""

import pytest

import sitegen as api
from tests.analysis.trees import findings, verdict
from tests.support import write_tree


def epochs(*losses, gain=0.0):
    return "".join(
        f"Epoch {n} loss {loss:.4f} val_acc {gain + 0.9 - loss / 4:.4f}\n" for n, loss in enumerate(losses, 1)
    )


def episodes(*rewards, prefix=""):
    return "".join(f"{prefix}Episode {n} reward {reward}\n" for n, reward in enumerate(rewards, 1))


@pytest.mark.parametrize(
    "tested",
    [
        lambda *rewards: "--- EVALUATION ---\n" + episodes(*rewards),
        lambda *rewards: episodes(*rewards, prefix="Test "),
    ],
    ids=["heading", "prefix"],
)
def test_the_episodes_that_test_an_agent_give_their_mean(tmp_path, tested):
    trained = episodes(*(n + 0.5 for n in range(30)))
    files = {
        "lucky.log": trained + tested(10.5, 90.5, 20.5),
        "steady.log": trained + tested(60.5, 61.5, 62.5),
    }
    said = verdict(tmp_path, files)
    assert said.startswith("steady leads")
    assert "mean_reward" in said
    assert "61.5" in said
    assert len(api.load(tmp_path).runs) == 2


@pytest.mark.parametrize(
    ("between", "later", "runs"),
    [
        ("Stage 2: fine-tuning\n", (0.6, 0.5, 0.4, 0.3), 1),
        ("Unfreezing all layers\n", (0.6, 0.5, 0.4, 0.3), 1),
        ("Stage 2: the decoder\n", (2.1, 1.4, 0.9, 0.6), 2),
        ("Now with Adam\n", (0.6, 0.5, 0.4, 0.3), 2),
    ],
)
def test_a_stage_goes_on_if_it_is_announced_and_picks_up_the_loss(tmp_path, between, later, runs):
    write_tree(tmp_path, {"train.log": epochs(2.0, 1.3, 0.9, 0.7) + between + epochs(*later)})
    assert len(api.load(tmp_path).runs) == runs


def test_trainings_under_the_names_of_data_sets_are_ranked_for_each(tmp_path):
    def log(gain):
        return "".join(
            f"===== {name} =====\n" + epochs(2.0, 1.3, last, gain=gain)
            for name, last in (("Cora", 0.9), ("Citeseer", 0.5))
        )

    won = findings(tmp_path, {"gcn.log": log(0), "gat.log": log(0.05)}, "winner", "not-comparable")
    assert sorted(finding["text"].partition(" leads")[0] for finding in won) == [
        "With dataset Citeseer, gat#Citeseer",
        "With dataset Cora, gat#Cora",
    ]
