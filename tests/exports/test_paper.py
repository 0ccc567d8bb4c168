import re
import shutil
import subprocess
import xml.etree.ElementTree as ET

import pytest
from typer.testing import CliRunner

from sitegen.cli import application
from tests.support import require, write_tree

AWKWARD = ["[a]_50%&#$", "*{b}^~<|>", "\\input{nothing}", "café--中", "W" * 24]
SPIKE = "".join(f"{step},{7.65 if step == 150 else 1 + step / 1000}\n" for step in range(1, 300))


def exported(tmp_path, files, *flags):
    tree, output = write_tree(tmp_path / "tree", files), tmp_path / "out"
    done = CliRunner().invoke(application(), ["export", str(tree), "-o", str(output), *flags])
    assert done.exit_code == 0, done.output
    return output


@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_tables_have_the_best_in_bold_with_its_spread_and_compile(tmp_path, packages):
    files = {f"odd/{name}/m.csv": f"step,val_loss\n1,9\n2,{at + 1}\n" for at, name in enumerate(AWKWARD)}
    for name, losses in {"wide": (1.1, 1.2, 1.3), "thin": (2.1, 2.3, 2.5)}.items():
        for seed, loss in enumerate(losses):
            files[f"g/{name}_seed{seed}/m.csv"] = f"step,val_loss\n1,9\n2,{loss}\n"
    output = exported(tmp_path, files, "--tables", "latex")
    table = (output / "tables/default/g/leaderboard.tex").read_text()
    assert (
        r"wide (n = 3) & \textbf{1.2} $\pm$ 0.1 \\" in table and r"thin (n = 3) & 2.3 $\pm$ 0.2 \\" in table
    )
    assert "one standard deviation over seeds" in table

    require(shutil.which("pdflatex"), "pdflatex is not installed")
    inputs = "".join(rf"\input{{{path.relative_to(output).as_posix()}}}" for path in output.rglob("*.tex"))
    paper = rf"\documentclass[twocolumn]{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (output / "paper.tex").write_text(rf"{paper}{inputs}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=output, capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == 0 and "odd/leaderboard.tex" in done.stdout.replace("\n", ""), done.stdout
    assert (r"Overfull \hbox" in done.stdout) == ("graphicx" not in packages)


def test_a_table_that_the_user_wrote_is_not_replaced(tmp_path):
    output = exported(tmp_path, {"g/r/m.csv": "step,val_loss\n1,9\n2,1\n"}, "--tables", "latex")
    (own := output / "tables/default/g/leaderboard.tex").write_text("Mine")
    done = CliRunner().invoke(
        application(), ["export", str(tmp_path / "tree"), "-o", str(output), "--tables", "latex"]
    )
    assert done.exit_code and own.read_text() == "Mine"


def test_an_image_has_its_axis_titles_its_legend_and_the_size_of_a_clipped_spike(tmp_path):
    output = exported(tmp_path, {"g/spiky/m.csv": f"step,loss\n{SPIKE}"}, "--charts", "svg")
    texts = list(ET.parse(output / "charts/default/g/loss.svg").getroot().itertext())
    assert {"step", "spiky"} <= set(texts) and [text.lower() for text in texts].count("loss") == 2
    assert "▲ Above the scale, up to 7.65." in texts


def test_a_notes_figure_has_a_name_that_other_charts_do_not_change(tmp_path):
    files = {f"{run}/m.csv": f"step,loss\n{SPIKE}" for run in ("a/one", "a/two", "g/one", "g/two")}
    output = exported(
        tmp_path, files | {"g/NOTES.md": '```sitegen\nchart = "loss"\n```\n'}, "--charts", "svg"
    )
    assert {path.name for path in output.glob("charts/default/g/*.svg")} == {"loss.svg", "loss_2.svg"}


def test_a_pdf_is_a_vector_figure_as_wide_as_a_column(tmp_path):
    output = exported(tmp_path, {"g/spiky/m.csv": f"step,loss\n{SPIKE}"}, "--charts", "pdf")
    pdf = (output / "charts/default/g/loss.pdf").read_bytes()
    assert float(re.search(rb"/MediaBox \[0 0 ([\d.]+)", pdf)[1]) == pytest.approx(3.25 * 72)
    assert b"/Font" in pdf and b"/Subtype /Image" not in pdf
