"""How pages open, what authors put in them, and what goes from them into a paper."""

import re
import xml.etree.ElementTree as ET

from playwright.sync_api import expect
from typer.testing import CliRunner

import sitegen
from sitegen.cli import application
from tests.browser.pages import LINES, SWEEP, TUNING, at, chart, downloaded, drag, names_in, view_of
from tests.support import REPOSITORY, write_tree


def test_overview_pages_have_a_chart_on_the_first_screen(visit, demo_url):
    for address in (
        "index.html",
        "projects/synthetic/index.html",
        "projects/xx-en/index.html",
        SWEEP,
        TUNING,
    ):
        page = visit(f"{demo_url}/{address}")
        expect(page.locator(".picture svg.marks, .thumbnail").first).to_be_in_viewport(ratio=1)
    page.locator(".contents").get_by_text("Curves").click()
    expect(page.locator(".contents [aria-current]")).to_have_text("Curves")
    expect(page.locator(".contents")).to_be_in_viewport()


def test_a_notes_chart_has_a_state_of_its_own(visit, demo_url):
    page = visit(f"{demo_url}/{TUNING}")
    figure = chart(page, "Validation chrF")
    expect(page.locator(f".exhibit {LINES}")).to_have_count(3)
    drag(page, at(figure, 0.3), at(figure, 0.6))
    assert "fig1.zoom" in view_of(page) and "zoom" not in view_of(page)


def test_a_single_file_draws_a_notes_chart_and_follows_its_link_into_a_folded_note(visit, tmp_path):
    files = {f"{run}/m.csv": "step,val_loss\n1,9\n2,1\n" for run in ("g/a", "g/b", "h/a", "h/b")}
    files["README.md"] = 'See [why](g#the-end): $x^2$.\n\n```sitegen\nchart = "val_loss"\nruns = "a"\n```\n'
    files["g/NOTES.md"] = f"Hello.\n\n## Setup\n\n{'Many words. ' * 300}\n\n## The end\n"
    report = tmp_path / "report.html"
    command = ["build", str(write_tree(tmp_path / "tree", files)), "--single-file", str(report)]
    assert CliRunner().invoke(application(), command).exit_code == 0
    page = visit(report.as_uri())
    expect(chart(page, "val_loss").locator(LINES)).to_have_count(2)
    expect(page.locator(".lead msup").first).to_be_visible()
    expect(page.locator("details h3", has_text="The end")).to_be_attached()
    page.get_by_role("link", name="why").click()
    expect(page.get_by_role("heading", name="The end")).to_be_in_viewport()


def test_long_names_are_short_on_a_phone_and_whole_in_a_filter(visit, demo_url):
    page = visit(
        f"{demo_url}/{SWEEP}#?filter.leaderboard=dp8_tp1_pp1_mbs4", viewport={"width": 375, "height": 700}
    )
    expect(names_in(page, "leaderboard")).to_have_text(["dp8 tp1 mbs4 ga8"])
    expect(page.locator(".findings code").first).to_have_attribute("title", "dp8_tp1_pp1_mbs4_ga8_sl2048")


def test_long_labels_leave_the_dots_their_scale_on_a_phone(visit, tmp_path):
    names = ["w" * 44, "x" * 20 + "_" + "y" * 20, "d", "e"]
    files = {f"g/{name}/m.csv": f"step,val_loss\n1,9\n2,{at + 1}\n" for at, name in enumerate(names)}
    sitegen.build(write_tree(tmp_path / "tree", files), tmp_path / "site")
    page = visit(f"{tmp_path.as_uri()}/site/index.html", viewport={"width": 375, "height": 700})
    figure = chart(page, "val_loss")
    places = [dot.bounding_box()["x"] for dot in figure.locator(".mark-symbol path").all()]
    assert places == sorted(places) and places[-1] - places[0] > 50
    expect(figure.locator(".role-axis-label tspan")).to_have_text(
        ["w" * 22, "w" * 22, "x" * 20 + "_", "y" * 20]
    )


def test_copied_latex_is_the_exported_latex(visit, demo_url, tmp_path):
    flags = ["--only", "synthetic/learning-rates/*", "--tables", "latex", "-o", str(tmp_path)]
    assert (
        CliRunner().invoke(application(), ["export", str(REPOSITORY / "sample-runs"), *flags]).exit_code == 0
    )
    exported = (tmp_path / "tables/synthetic/learning-rates/leaderboard.tex").read_text()
    address = f"{demo_url}/projects/synthetic/learning-rates/index.html"
    page = visit(address, permissions=["clipboard-read", "clipboard-write"])
    page.locator('[data-name="leaderboard"]').get_by_text("Copy as LaTeX").click()
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == exported.replace("synthetic / ", "")


def test_a_downloaded_scatter_names_each_colour(visit, demo_url):
    page = visit(f"{demo_url}/{SWEEP}")
    figure = chart(page, "Speed against memory")
    figure.hover()
    svg = downloaded(page, figure.get_by_text("SVG", exact=True)).decode()
    assert {"Peak memory (GB)", "Throughput per GPU", "(tokens/s/GPU)"} <= set(ET.fromstring(svg).itertext())
    key = re.findall(r'role-legend-symbol.*?fill="(#\w+)".*?<text[^>]*>([^<]*)', svg)
    best = page.locator('[data-name="leaderboard"] .swatch').first.get_attribute("style").partition(":")[2]
    assert key[0] == (best, "dp8 tp1 mbs4 ga8") and key[-1][1] == "others"


def test_a_long_value_in_a_thumbnail_is_clear_of_its_dot(visit, tmp_path):
    rows = "model,mse\nFFNN,0.0003472\nLSTM,0.0003676\nARMA,0.0005027\n"
    tree = write_tree(
        tmp_path / "tree", {"a/results.csv": rows, "b/results.csv": rows.replace("0.000", "0.001")}
    )
    assert (
        CliRunner().invoke(application(), ["build", str(tree), "-o", str(tmp_path / "site")]).exit_code == 0
    )
    picture = visit((tmp_path / "site/index.html").as_uri()).locator(".thumbnail", has_text="0.0005027")
    dot, value = (picture.locator(shape).last.bounding_box() for shape in ("circle", "text"))
    assert dot["x"] + dot["width"] < value["x"]
