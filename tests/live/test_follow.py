from contextlib import closing

import pytest

from sitegen.live.follow import Follower


@pytest.fixture
def log(tmp_path):
    return tmp_path / "train.log"


@pytest.fixture
def news(log):
    """Reads all that is new, with a bar where another file begins."""
    with closing(Follower(log)) as follower:
        yield lambda: b"".join(b"|" if data is None else data for data in iter(follower.read, b""))


def test_it_waits_for_the_file_and_reads_what_is_added(log, news):
    assert news() == b""
    with log.open("wb", buffering=0) as writer:
        writer.write(b"one\ntw")
        assert news() == b"one\ntw"
        writer.write(b"o\n")
        assert (news(), news()) == (b"o\n", b"")


@pytest.mark.parametrize("content", [b"", b"1\n", b"two\n", b"longer than before\n"])
def test_truncation_is_seen_even_if_the_file_has_grown_again(log, news, content):
    log.write_bytes(b"one\n")
    news()
    log.write_bytes(content)
    assert news() == b"|" + content


def test_rotation_loses_no_line_that_the_old_file_still_gets(log, news):
    with log.open("wb", buffering=0) as writer:
        writer.write(b"one\n")
        news()
        log.rename(log.with_suffix(".1"))
        writer.write(b"two\n")
        assert news() == b"two\n"
        log.touch()
        assert news() == b""
        writer.write(b"three\n")
    log.write_bytes(b"four\n")
    assert news() == b"three\n|four\n"


def test_a_longer_copy_moved_over_the_file_is_not_read_twice(log, news):
    log.write_bytes(b"one\n")
    news()
    log.with_suffix(".new").write_bytes(b"one\ntwo\n")
    log.with_suffix(".new").replace(log)
    assert news() == b"two\n"
