import re

import pytest
from playwright.sync_api import expect

from tests.browser.pages import (
    LINES,
    SWEEP,
    TUNING,
    WITH_GPUS,
    address_of,
    at,
    chart,
    csv_of,
    downloaded,
    drag,
    names_in,
    ticks_of,
    view_of,
)
from tests.support import sitegen, write_tree


@pytest.fixture
def tuning(visit, demo_site):
    return visit(f"{demo_site.as_uri()}/{TUNING}")


def x_ticks(figure):
    return figure.locator(".role-axis-label").first


def test_tables_sort_with_missing_values_last_and_filter(tuning):
    table = tuning.locator('[data-name="leaderboard"]')
    table.get_by_role("button", name="Mean chrF").click()
    expect(names_in(tuning, "leaderboard").first).to_have_text("low-rate")
    table.get_by_role("button", name="Mean chrF").click()
    expect(names_in(tuning, "leaderboard").first).to_have_text("high-rate")
    table.get_by_role("searchbox").fill("diverged")
    expect(names_in(tuning, "leaderboard")).to_have_text(["plain-sgd"])
    expect(chart(tuning, "Learning rate").locator(LINES)).to_have_count(1)


def test_a_table_downloads_as_csv_and_copies_as_markdown(visit, demo_url):
    page = visit(f"{demo_url}/{TUNING}", permissions=["clipboard-read", "clipboard-write"])
    table = page.locator('[data-name="leaderboard"]')
    rows = downloaded(page, table.get_by_role("button", name="as CSV")).decode().splitlines()
    assert rows[0].startswith("#,Run,")
    assert re.match(r"1,high-rate,,?90\.79\d*,", rows[1])
    table.get_by_role("button", name="Copy as Markdown").click()
    expect(table.get_by_role("button", name="Copied")).to_be_visible()
    assert "| 1 | high-rate | 90.79 |" in page.evaluate("navigator.clipboard.readText()")


def test_hover_gives_values_and_lights_the_row(tuning):
    tuning.mouse.move(*at(chart(tuning, "Validation chrF"), 0.9, 0.05))
    expect(tuning.locator(".tip")).to_contain_text(re.compile(r"step [\d,]+.*baseline[\d.]+"))
    nearest = tuning.locator(".tip .nearest span").text_content()
    expect(tuning.locator('[data-name="leaderboard"] tr.lit td.name')).to_have_text(nearest)


def test_a_pasted_link_shows_the_same_view(visit, tuning):
    cost = chart(tuning, "Training cost")
    lines, curves = cost.locator(LINES).count(), tuning.locator("#curves + * + .curves")
    curves.locator(".legend").get_by_role("button", name="low-rate").click()
    expect(cost.locator(LINES)).to_have_count(lines - 1)
    curves.locator("select[name=x]").select_option("epoch")
    expect(cost.locator(".role-axis-title")).to_have_text("epoch")
    curves.locator("select[name=y]").select_option("log")
    curves.get_by_label("Smoothing").fill("50")
    expect(cost.locator(f'{LINES}[opacity="0.25"]').nth(3)).to_be_attached()
    before = x_ticks(cost).text_content()
    drag(tuning, at(cost, 0.3), at(cost, 0.5))
    expect(x_ticks(cost)).not_to_have_text(before)
    path, ticks = cost.locator(LINES).last.get_attribute("d"), x_ticks(cost).text_content()
    tuning.get_by_label("Compare baseline").first.check()
    assert set(view_of(tuning)) == {"hide", "x", "y", "smooth", "zoom", "chart", "pick"}
    pasted = visit(address_of(tuning))
    expect(pasted.get_by_role("img", name="Chart: Training cost")).to_be_in_viewport()
    expect(chart(pasted, "Training cost").locator(LINES).last).to_have_attribute("d", path)
    expect(x_ticks(chart(pasted, "Learning rate"))).to_have_text(ticks)
    expect(pasted.get_by_label("Compare baseline").first).to_be_checked()


def test_charts_are_read_and_zoomed_by_keyboard(tuning):
    chart(tuning, "Training cost").locator(".plot").focus()
    tuning.keyboard.press("ArrowRight")
    expect(tuning.locator(".tip")).to_contain_text("baseline")
    tuning.keyboard.press("+")
    assert view_of(tuning)["zoom"].startswith("step:")
    tuning.keyboard.press("-")
    assert "zoom" not in view_of(tuning)


def test_a_chart_downloads_as_png_svg_and_csv(tuning):
    figure = chart(tuning, "Validation BLEU")
    png, svg, table = (
        downloaded(tuning, figure.get_by_text(kind, exact=True)) for kind in ("PNG", "SVG", "CSV")
    )
    assert png.startswith(b"\x89PNG")
    assert b">high-rate</text>" in svg
    assert table.startswith(b"line,step,Validation BLEU,superseded\r\nhigh-rate,100,")


def test_brushing_parallel_coordinates_filters_the_table(visit, demo_site):
    page = visit(f"{demo_site.as_uri()}/{SWEEP}")
    figure = chart(page, "All settings")
    axis = list(csv_of(figure)[0]).index("dp") - 1
    box = figure.locator(".mark-rule.role-mark line").nth(axis).bounding_box()
    drag(page, (box["x"], box["y"] - 5), (box["x"], box["y"] + 20))
    expect(names_in(page, "leaderboard")).to_have_text([re.compile("^dp32 ")] * 3)
    expect(names_in(visit(address_of(page)), "leaderboard")).to_have_count(3)
    rows = csv_of(figure)
    assert [(row["run"][:5], row["dp"]) for row in rows] == [("dp32_", "32")] * 3
    page.get_by_role("button", name="Clear the brush").click()
    page.locator('[data-name="leaderboard"]').get_by_role("searchbox").fill("dp=32")
    expect(names_in(page, "leaderboard")).to_have_count(3)


def test_the_heatmap_takes_any_two_settings(visit, demo_site):
    figure = chart(visit(f"{demo_site.as_uri()}/{SWEEP}"), "by two settings")
    expect(figure.locator("svg.marks")).to_contain_text("OOM")
    figure.get_by_role("combobox").select_option("micro_batch_size × dp")
    expect(figure.locator(".role-axis-title")).to_have_text(["micro_batch_size", "dp"])
    rows = csv_of(figure)
    assert list(rows[0])[:2] == ["micro_batch_size", "dp"]
    assert all(float(list(row.values())[2]) > 0 if row["best run"] else row["failed"] for row in rows)
    assert {row["dp"] for row in rows} == set(ticks_of(figure, "y").all_text_contents())


def test_throughput_and_gpus_zoom_together(visit, demo_site):
    page = visit(f"{demo_site.as_uri()}/{WITH_GPUS}")
    timeline = chart(page, "GPU utilisation")
    before = x_ticks(timeline).text_content()
    drag(page, at(timeline, 0.4, 0.6), at(timeline, 0.7, 0.6))
    expect(x_ticks(timeline)).not_to_have_text(before)
    for figure in page.locator(".stacked .curves figure").all():
        figure.scroll_into_view_if_needed()
        expect(x_ticks(figure)).to_contain_text("50")
        expect(x_ticks(figure)).not_to_contain_text("100")


def test_log_scale_survives_a_zero_smoothing_has_no_bias_and_zoom_reveals_detail(visit, tmp_path):
    rows = "".join(
        f"{step},{0 if step == 9 else 1 + step % 2},{9 if step % 10 == 0 else 1}\n" for step in range(50_000)
    )
    sitegen(
        "build",
        write_tree(tmp_path / "t", {"run/metrics.csv": f"step,zigzag,spiky\n{rows}"}),
        "-o",
        tmp_path / "s",
    )
    address = f"{tmp_path.as_uri()}/s/projects/default/default/run/index.html"
    expect(chart(visit(f"{address}#?y=log"), "zigzag").locator(".note")).to_contain_text(
        "Below the scale, down to 0"
    )
    page = visit(f"{address}#?zoom=step:1000:1100")
    assert chart(page, "zigzag").locator(LINES).get_attribute("d").count("L") > 35
    middle = page.evaluate("""async () => {
        const all = await sitegen.data.series("default/default/run");
        const series = all.find((one) => one.metric === "spiky");
        const smooth = sitegen.lines.smoothed(sitegen.lines.stretches(series, "step")[0], 0.5);
        return smooth[smooth.length >> 1];
    }""")
    assert middle == pytest.approx(1.8, abs=0.01)
