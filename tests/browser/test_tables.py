from playwright.sync_api import expect

from tests.browser.awkward import MANY, QUERIES
from tests.browser.pages import LINES, csv_of, names_in


def leaderboard(page):
    return page.locator('[data-name="leaderboard"]')


def test_a_large_group_shows_its_leaders_and_sorts_filters_and_downloads_all(visit_awkward):
    page = visit_awkward("many")
    table, names = leaderboard(page), names_in(page, "leaderboard")
    expect(table.locator(".fold")).to_contain_text(f"of {MANY}.")
    assert names.count() < 50
    assert len(csv_of(table)) == MANY
    table.get_by_role("button", name="lr", exact=True).click()
    expect(names.first).to_have_text("run-252")
    for query, run in QUERIES.items():
        table.get_by_role("searchbox").fill(query)
        expect(names).to_have_text([run])


def test_a_large_group_draws_its_best_and_a_filtered_run_gets_a_colour_and_a_name(visit_awkward):
    page = visit_awkward("many", "#curves")
    figure, legend = page.locator(".curves figure").first, page.locator(".legend button")
    expect(figure.locator(".note")).to_contain_text(f"The best 60 of {MANY}")
    expect(legend).to_have_count(7)
    first_colour = figure.locator(LINES).last.get_attribute("stroke")
    leaderboard(page).get_by_role("searchbox").fill("run-222")
    expect(legend).to_have_text(["run-222 lr=0.06 adamw"])
    figure.scroll_into_view_if_needed()
    expect(figure.locator(LINES)).to_have_count(1)
    expect(figure.locator(LINES)).to_have_attribute("stroke", first_colour)


def test_a_downloaded_leaderboard_keeps_spread_and_count(visit_awkward):
    best = csv_of(leaderboard(visit_awkward("seeds")))[0]
    assert [best[name] for name in ("Run", "n", "Best val_loss", "Best val_loss ±")] == [
        "fast",
        "3",
        "1.1",
        "0.1",
    ]


def test_small_values_are_told_apart_and_the_best_sorts_to_one_end(visit_awkward):
    page = visit_awkward("sizes")
    expect(leaderboard(page).locator("td.result")).to_have_text(["0.00012", "0.00019", "41.5"])
    heading = leaderboard(page).get_by_role("button", name="Against best")
    heading.click()
    heading.click()
    expect(names_in(page, "leaderboard")).to_have_text(["large", "small", "tiny"])
    heading.click()
    heading.click()
    expect(names_in(page, "leaderboard")).to_have_text(["tiny", "small", "large"])


def test_a_downloaded_leaderboard_keeps_units_and_flags(visit, demo_site):
    rows = csv_of(leaderboard(visit(f"{demo_site.as_uri()}/projects/xx-en/pipeline/index.html")))
    assert "Time (s)" in rows[0]
    [backward] = [row for row in rows if row["Run"] == "backward"]
    assert "not comparable" in backward["Run note"]
