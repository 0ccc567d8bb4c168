import json
import re

import pytest
from typer.testing import CliRunner

import sitegen as api
from sitegen.cli import application
from tests.support import read_report, write_tree

RUNS = {
    f"{name}/metrics.csv": f"step,val_loss\n1,9\n2,{loss}\n"
    for name, loss in {"g/small": 3, "g/large": 2, "g/huge": 1, "h/small": 4, "h/other": 5}.items()
}
GROUP = "projects/default/g/index.html"


def built(tmp_path, notes, page=GROUP, runs=RUNS):
    api.build(write_tree(tmp_path / "tree", runs | notes), tmp_path / "site")
    return (tmp_path / "site" / page).read_text(encoding="utf-8")


def block(text):
    return f"Words.\n\n```sitegen\n{text}\n```\n"


def legend_of(html, scope):
    found = re.search(
        rf'data-scope="{scope}".*?<script type="application/json">(.*?)</script>', html, re.DOTALL
    )
    return json.loads(found[1])["legend"]


def test_the_opening_comes_before_the_findings_also_on_a_lone_groups_index_and_in_the_summary(tmp_path):
    runs = {name: text for name, text in RUNS.items() if name.startswith("g/")}
    note = {"g/NOTES.md": "# Size\n\nWe **ship** `large`, @ada.\n\n## Method\n\nThe details.\n"}
    group, index = (built(tmp_path, note, page, runs) for page in (GROUP, "index.html"))
    assert group.index("<strong>ship") < group.index('class="findings"') < group.index("The details.")
    assert index.index("<strong>ship") < index.index('class="findings"') < index.index('<figure class="chart')
    summary = CliRunner().invoke(application(), ["summary", str(tmp_path / "tree")]).output
    assert re.search(r"> Size\n>\n> We ship `large`, +`@ada.`\n\n`huge`", summary)
    assert "The details" not in summary


def test_front_matter_and_a_blank_model_card_are_not_shown(tmp_path):
    card = "# Model Card for Model ID\n\n- **Developed by:** [More Information Needed]\n"
    notes = {"g/NOTES.md": "---\nlicense: mit\n---\n\nOurs.\n", "g/README.md": card}
    html = built(tmp_path, notes)
    assert '<div class="prose lead"><p>Ours.</p>' in html
    assert "license" not in html and "Model Card" not in html
    assert "nobody has filled in" in (tmp_path / "site/coverage.html").read_text()


def test_a_block_draws_the_chosen_runs(tmp_path):
    note = block('chart = "val_loss"\nruns = ["sm*", "large"]\ncaption = "A <b>"')
    html = built(tmp_path, {"g/NOTES.md": note + block('table = "leaderboard"\nruns = "small"')})
    assert [entry["label"] for entry in legend_of(html, "fig1")] == ["large", "small"]
    assert '<p class="caption">A &lt;b&gt;</p>' in html
    table = html.partition('data-scope="fig2"')[2].partition("</table>")[0]
    assert re.findall(r'data-runs="(.*?)"', table) == ["default/g/small"]


def test_a_block_takes_the_label_that_the_page_shows(tmp_path):
    runs = {
        f"g/resnet50_imagenet_cosine_{size}/m.csv": "step,val_loss\n1,9\n2,1\n" for size in ("bs8", "bs16")
    }
    html = built(tmp_path, {"g/NOTES.md": block('chart = "val_loss"\nruns = "bs8"')}, runs=runs)
    assert [entry["label"] for entry in legend_of(html, "fig1")] == ["bs8"]


def test_a_note_above_the_groups_draws_from_several_and_follows_their_logs(tmp_path):
    note = {
        "README.md": block('chart = "val_loss"\nruns = ["small"]')
        + block('table = "leaderboard"\nruns = "h"')
    }
    legend = legend_of(built(tmp_path, note, "index.html"), "fig1")
    assert [entry["label"] for entry in legend] == ["g / small", "h / small"]
    assert len({entry["colour"] for entry in legend}) == len({entry["key"] for entry in legend}) == 2
    assert ">7.25<" in built(tmp_path, {"h/other/metrics.csv": "step,val_loss\n1,9\n2,7.25\n"}, "index.html")


@pytest.mark.parametrize(
    ("file", "text", "line", "message"),
    [
        ("g/NOTES.md", 'caption = ""\nchart = "valloss"', 5, "Did you mean 'val_loss'?"),
        ("g/NOTES.md", 'chart = "val_loss"\nruns = ["smal"]', 5, "Did you mean 'small'?"),
        ("g/NOTES.md", 'table = "leaders"', 4, "Did you mean 'leaderboard'?"),
        ("g/small/NOTES.md", 'chrat = "val_loss"', 4, "Did you mean 'chart'?"),
        ("g/NOTES.md", 'caption = ""\nchart = val_loss', 5, "not TOML"),
        ("g/NOTES.md", 'chart = "val_loss"\nruns = [1]', 5, "text in quotes"),
        ("g/NOTES.md", 'caption = "alone"', 3, "either 'chart' or 'table'"),
        ("README.md", 'chart = "val_loss"', 3, "several groups"),
    ],
)
def test_a_mistake_is_a_problem_with_file_line_and_the_nearest_name(tmp_path, file, text, line, message):
    built(tmp_path, {file: block(text)})
    [problem] = read_report(tmp_path / "site")["problems"]
    assert (problem["file"], problem["line"]) == (file, line)
    assert message in problem["message"]


def test_links_lead_to_runs_groups_and_sections_or_are_plain_text(tmp_path):
    targets = {
        "small": "small/index.html",
        "./large/metrics.csv": "large/index.html",
        "huge/#curves": "huge/index.html#curves",
        "../h": "../../../projects/default/h/index.html",
        "../h/small": "../../../projects/default/h/small/index.html",
        "#leaderboard": "#leaderboard",
        "#our-method": "#note-our-method",
        "#failures": "",
        "train.py": "",
        "../h/later": "",
    }
    note = {"g/NOTES.md": "".join(f"[go]({target})\n" for target in targets) + "\n## Our method\n"}
    html = built(tmp_path, note)
    assert re.findall(r'<a(?: href="([^"]*)")?>go<', html) == list(targets.values())
    assert 'id="note-our-method"' in html
    assert "h/later/index.html" in built(tmp_path, {"h/later/metrics.csv": "step,val_loss\n1,8\n2,6\n"})


def test_maths_is_mathml_and_prices_and_markup_in_it_are_not(tmp_path):
    note = "$x^2$ cost $5 and $10.\n\n$$\n\\frac{a}{b}\n$$\n\n"
    note += "$\\text{<script>}\\href{javascript:a}{b}$\n\n$x^$\n"
    html = built(tmp_path, {"g/NOTES.md": note})
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in html and "<mfrac>" in html and "cost $5 and $10." in html
    assert "<script>" not in html and "javascript:" not in html
    assert "<code>x^</code>" in html
    assert [problem["line"] for problem in read_report(tmp_path / "site")["problems"]] == [9]


def test_signs_in_a_formula_stay_text_and_its_lines_are_aligned(tmp_path):
    note = (
        "$\\text{a<b & c} \\le \\beta$\n\n```math\n\\begin{aligned} x &= 1 \\\\ y &< 2 \\end{aligned}\n```\n"
    )
    inline, lines = re.findall("<math.*?</math>", built(tmp_path, {"g/NOTES.md": note}))
    assert re.findall(">([^<]+)<", inline) == ["a&lt;b&nbsp;&amp;&nbsp;c", "≤", "β"]
    assert [re.sub("<.*?>", "", row) for row in lines.split("</mtr>")[:-1]] == ["x=1", "y&lt;2"]
