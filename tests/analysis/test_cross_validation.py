"""Synthetic logs in the manner of competition notebooks: folds, and a result that is only called Score."""

import pytest

from tests.analysis.trees import summary, verdict

COURSE = (5, 4, 3, 3.5, 2.5, 2, 2.2)


def log(level, sign=1, announce="Epoch {epoch} - Save Best Score: {score:.4f} Model\n"):
    lines = []
    for fold in range(3):
        lines.append(f"========== fold: {fold} training ==========\n")
        for epoch, excess in enumerate(COURSE, 1):
            score = level + sign * excess + fold / 100
            lines.append(f"Epoch {epoch} - avg_train_loss: {1 / epoch:.4f}  avg_val_loss: {2 / epoch:.4f}\n")
            lines.append(f"Epoch {epoch} - Score: {score:.4f}\n")
            if excess == min(COURSE[:epoch]):
                lines.append(announce.format(epoch=epoch, score=score))
    return "".join(lines)


@pytest.mark.parametrize(
    ("sign", "opening"),
    [(1, "exp1 wins on best score with 12.01"), (-1, "exp2 wins on best score with 18.01")],
)
def test_announcements_of_a_new_best_show_the_direction(tmp_path, sign, opening):
    text = verdict(tmp_path, {"log/exp1.log": log(10, sign), "log/exp2.log": log(20, sign)})
    assert text.startswith(opening) and "over 3 folds" in text


@pytest.mark.parametrize("announce", ["", "Score has not improved\n"])
def test_without_them_a_score_ranks_nothing(tmp_path, announce):
    files = {"log/exp1.log": log(10, announce=announce), "log/exp2.log": log(20, announce=announce)}
    assert "on best avg_val_loss" in verdict(tmp_path, files)


def test_numbered_experiments_keep_their_own_folds(tmp_path):
    text = summary(tmp_path, {f"log/exp{number}.log": log(10 * number) for number in (1, 2, 3)})
    assert text.count("n = 3") == 3
