"""sample-runs/ is shipped in the wheel, so it must stay small, reproducible and free of local details."""

import re

from tests.generators import synthetic_samples
from tests.support import REPOSITORY

SAMPLES = REPOSITORY / "sample-runs"


def contents(root):
    return {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()
    }


def test_the_synthetic_samples_are_what_their_generator_writes(tmp_path):
    synthetic_samples.main(tmp_path)
    written, committed = contents(tmp_path), contents(SAMPLES / "synthetic")
    assert written.keys() == committed.keys()
    assert [name for name in written if written[name] != committed[name]] == []


def test_every_synthetic_group_says_that_it_is_synthetic():
    groups = [path for path in (SAMPLES / "synthetic").iterdir() if path.is_dir()]
    assert groups
    for group in groups:
        assert (group / "NOTES.md").read_text(encoding="utf-8").startswith("Synthetic"), group.name


def test_the_samples_stay_small():
    sizes = [len(content) for content in contents(SAMPLES).values()]
    assert sum(sizes) < 3_000_000
    assert max(sizes) < 500_000


def test_marian_logs_name_no_real_host_and_no_absolute_path():
    logs = "".join(path.read_text(encoding="utf-8") for path in SAMPLES.rglob("*.log"))
    assert set(re.findall(r"Running [a-z ]*?on (\S+)", logs)) == {"example-host"}
    assert set(re.findall(r"(?<=\s)/\w\S*", logs)) <= {"/tmp"}  # Marian's default for --tempdir
