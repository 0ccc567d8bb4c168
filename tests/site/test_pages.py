import base64
import random
import re
import zlib
from html.parser import HTMLParser

import pytest

import sitegen as api
from tests.report.builders import marian
from tests.support import REPOSITORY, sitegen, write_tree

RUN = "step,loss\n1,2\n2,1\n"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.addresses = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.ids += [value for name, value in attributes if name == "id"]
        self.addresses += [value for name, value in attributes if name in ("href", "src")]


def broken_links(paths):
    pages = {path.resolve(): Page(path) for path in paths}
    for path, page in pages.items():
        assert len(page.ids) == len(set(page.ids))
        for address in (address for address in page.addresses if not re.match(r"data:|https://", address)):
            file, _, fragment = address.partition("#")
            target, anchor = (path.parent / file).resolve() if file else path, fragment.partition("?")[0]
            if file.startswith("/") or not target.is_file() or (anchor and anchor not in pages[target].ids):
                yield f"{path}: {address}"


def all_text(path):
    """With the curves unpacked."""
    text = path.read_text(encoding="utf-8", errors="replace")
    packed = re.findall(r'"packed":"([^"]+)"', text)
    return text + "".join(zlib.decompress(base64.b64decode(one)).decode("latin-1") for one in packed)


def test_the_demo_has_no_broken_link_and_its_single_file_is_the_same_however_built(tmp_path):
    assert api.build(REPOSITORY / "sample-runs", tmp_path / "site") == tmp_path / "site/index.html"
    for jobs in (1, 2):
        sitegen(
            "build", REPOSITORY / "sample-runs", "--single-file", tmp_path / f"{jobs}.html", "--jobs", jobs
        )
    assert (tmp_path / "1.html").read_bytes() == (tmp_path / "2.html").read_bytes()
    assert list(broken_links(tmp_path.rglob("*.html"))) == []


def test_all_real_logs_give_a_site_with_no_broken_link_and_no_secret(shared, tmp_path):
    sitegen("build", shared / "data", "-o", tmp_path / "site")
    sitegen("build", shared / "data/synthetic/sweep", "--single-file", tmp_path / "one.html")
    sitegen("export", shared / "data/synthetic/sweep", "-o", tmp_path / "tables")
    assert list(broken_links(tmp_path.rglob("*.html"))) == []
    assert [path for path in tmp_path.rglob("*") if path.is_file() and "CANARY" in all_text(path)] == []


@pytest.mark.parametrize("tree", ["en-nl-tree", "fi-en-tree"])
def test_a_mozilla_tree_fits_in_3_mb(shared, tmp_path, tree):
    done = sitegen("build", shared / "data/mozilla" / tree, "--single-file", tmp_path / "one.html")
    assert (tmp_path / "one.html").stat().st_size < 3e6
    assert "thinned" not in done.stderr


def test_max_size_thins_and_says_so_or_fails_and_suggests_only(tmp_path):
    noise = random.Random(0)
    rows = "".join(f"{step},{noise.random()}\n" for step in range(20_000))
    tree = write_tree(tmp_path / "tree", {f"run{n}/m.csv": f"step,odd\n{rows}" for n in range(10)})
    file = tmp_path / "one.html"
    assert (
        "thinned to fit 1.4 MB" in sitegen("build", tree, "--single-file", file, "--max-size", "1.4MB").stderr
    )
    assert 1.1e6 < file.stat().st_size <= 1.4e6
    assert "thinned to fit" in file.read_text()
    assert "--only" in sitegen("build", tree, "--single-file", file, "--max-size", "500kB", code=1).stderr
    assert file.stat().st_size > 1.1e6


def test_notes_show_on_their_level_sanitised_and_with_their_images(tmp_path):
    note = "**{}** <script>x()</script> ![curve](a.png) ![far](https://example.org/a.png) [gone](other.md)"
    levels = {"": "", "p/": "projects/p/", "p/g/": "projects/p/g/", "p/g/r/": "projects/p/g/r/"}
    files = {f"{folder}NOTES.md": note.format(f"of {folder}.") for folder in levels}
    files |= {f"{folder}a.png": PNG for folder in levels}
    api.build(write_tree(tmp_path / "tree", files | {"p/g/r/m.csv": RUN}), tmp_path / "site")
    for folder, page in levels.items():
        html = (tmp_path / "site" / page / "index.html").read_text()
        assert re.findall(r"<strong>(of .*?)</strong>", html) == [f"of {folder}."]
        assert 'src="data:image/png;base64,' in html
        assert not any(text in html for text in ("x()", "example.org", "other.md"))


def test_a_groups_large_log_is_shown_as_head_and_tail(tmp_path):
    log = "".join(f"line {number}.\n" for number in range(1, 5001))
    api.build(write_tree(tmp_path / "tree", {"g/r/m.csv": RUN, "g/align.log": log}), tmp_path / "site")
    html = (tmp_path / "site/projects/default/g/index.html").read_text()
    assert ["line 1." in html, "line 2500." in html, "line 5000." in html] == [True, False, True]
    assert "4700 lines left out" in html


def test_a_theme_extends_the_default_and_its_faults_are_told(tmp_path):
    template = '{% extends "default/run.html" %}{% block findings %}<p>Ask {{ page.title }}</p>{% endblock %}'
    files = {"r/m.csv": RUN, "sitegen.toml": 'theme = "../look"'}
    tree = write_tree(tmp_path / "tree", files)
    write_tree(tmp_path / "look", {"templates/run.html": template, "static/own.css": ":root{--accent:teal}"})
    api.build(tree, tmp_path / "site")
    assert "<p>Ask r</p>" in (tmp_path / "site/projects/default/default/r/index.html").read_text()
    assert (tmp_path / "site/assets/sitegen.css").read_text().endswith("teal}")
    write_tree(tmp_path / "look", {"templates/run.html": "\n{% if %}"})
    assert "run.html:2:" in sitegen("build", tree, "-o", tmp_path / "site", code=1).stderr


def test_bad_files_are_on_the_coverage_page_and_the_rest_is_built(tmp_path):
    bad = {
        "empty/train.log": "",
        "binary/train.log": bytes(range(256)) * 9,
        "cut/config.json": '{"a": 1,\n"b',
    }
    tree = write_tree(tmp_path / "tree", bad | {"good/m.csv": RUN, "cut/m.csv": RUN})
    done = sitegen("build", tree, "-o", tmp_path / "site")
    assert "2 files skipped, 3 problems" in done.stdout
    coverage = (tmp_path / "site/coverage.html").read_text()
    assert all(
        place in coverage for place in ("empty/train.log:1", "binary/train.log:1", "cut/config.json:2")
    )


def test_extreme_numbers_build(tmp_path):
    values = {"huge": "1e308,-1e308", "tiny": "5e-324,0", "broken": "nan,inf", "zero": "0,0"}
    files = {
        f"lr={number}/m.csv": "step,val_loss,tokens_s\n" + "".join(f"{step},{pair}\n" for step in range(30))
        for number, pair in enumerate([*values.values(), *values.values()])
    }
    done = sitegen("build", write_tree(tmp_path / "tree", files), "--single-file", tmp_path / "one.html")
    assert done.stderr == ""


@pytest.mark.parametrize(("image_format", "start"), [("png", b"\x89PNG"), ("svg", b"<svg")])
def test_charts_are_exported_as_images(tmp_path, image_format, start):
    only = ["--only", "*/gradient-sync/ddp"]
    sitegen("export", REPOSITORY / "sample-runs", "-o", tmp_path, "--charts", image_format, *only)
    folder = tmp_path / "charts/synthetic/gradient-sync"
    assert (folder / f"loss.{image_format}").read_bytes().startswith(start)
    image = (folder / f"ddp/throughput.{image_format}").read_bytes()
    assert image_format == "png" or all(label in image for label in (b">all ranks<", b">rank 3<"))


def test_a_runs_page_names_its_training_stages(tmp_path):
    point = "Ep. 1 : Up. {} : Sen. 1 : Cost 2.5 : Time 1.00s : 9.00 words/s\n"
    stage = '[Trainer] [INFO] Starting stage: "{}"\n'
    log = stage.format("start") + point.format(1000) + stage.format("mid") + point.format(2000)
    api.build(write_tree(tmp_path / "tree", {"r/train.log": log}), tmp_path / "site")
    page = (tmp_path / "site/projects/default/default/r/index.html").read_text()
    assert "start from step 0, mid from step 1,000" in page


@pytest.mark.parametrize("ending", ["Training finished", "Training interrupted"])
def test_the_index_tells_of_a_caveat_just_where_the_verdict_has_one(tmp_path, ending):
    log = marian(config="cost-type: ce-sum\nvalid-sets: [dev.de, dev.en]")
    logs = {f"{group}/{name}/train.log": log for group in "gh" for name in ("big", "deep", "wide")}
    tree = write_tree(
        tmp_path / "tree", logs | {"g/wide/train.log": log.replace("Training finished", ending)}
    )
    index = api.build(tree, tmp_path / "site").read_text(encoding="utf-8")
    group = (tmp_path / "site/projects/default/g/index.html").read_text(encoding="utf-8")
    assert ("has a caveat" in index) == ("was interrupted." in group) == ("interrupted" in ending)


def test_a_leaderboard_shows_the_scores_that_it_cannot_rank_by(tmp_path):
    files = {
        f"results/{name}.json": f'{{"delay": 3.5, "overall_score": {value}}}'
        for name, value in [("amber", 0.6274), ("jade", 0.7905), ("ruby", 0.7111)]
    }
    sitegen("build", write_tree(tmp_path / "tree", files), "-o", tmp_path / "site")
    assert "0.7111" in (tmp_path / "site/index.html").read_text()
