"""Scratch copies never outlast an erasure, and one that is in use is left alone."""

import io
import tempfile

import pytest
from django.test import RequestFactory

from reviewer import scratch
from reviewer.portal.erasure.actions import erase_project


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("CONSILIUM_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


def abandon_in(folder, data):
    """Put back the file and its note, as a process that was killed would have left them."""
    with scratch.path_in(folder) as path:
        (note,) = (data / "scratch").glob("*.json")
        written = note.read_bytes()
    note.write_bytes(written)
    path.write_text("a copy")
    return path


def test_erasing_in_the_browser_removes_abandoned_copies_and_no_others(
    study, data, tmp_path, django_capture_on_commit_callbacks
):
    left = abandon_in(tmp_path, data)
    for folder in (".restore-x1y2z3_4", ".backup-x1y2z3_4"):  # from versions that kept no notes
        (data / "backups" / folder).mkdir(parents=True)
        (data / "backups" / folder / "database").touch()
    for name in (".b.zip.0a1b2c3d", "b.zip"):
        (data / "backups" / name).touch()
    with django_capture_on_commit_callbacks(execute=True):
        erase_project(slug="study", by=study.operator)
    assert not left.exists()
    assert [path.name for path in data.rglob("*") if path.parent != data] == ["b.zip"]


def test_a_copy_that_is_in_use_stays(data, tmp_path):
    with scratch.path_in(tmp_path) as path:
        path.write_text("a copy")
        scratch.clear_abandoned()
        assert path.exists()
    assert not path.exists() and not list((data / "scratch").iterdir())


def test_a_copy_on_a_disk_that_is_away_is_removed_when_it_is_back(data, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    left = abandon_in(disk, data)
    disk.rename(tmp_path / "away")
    disk.mkdir()  # the bare mount point
    scratch.clear_abandoned()
    disk.rmdir()
    (tmp_path / "away").rename(disk)
    scratch.clear_abandoned()
    assert not left.exists()


def test_a_data_folder_that_cannot_be_written_does_not_stop_an_export(data, tmp_path):
    data.write_text("not a folder")
    with scratch.path_in(tmp_path) as path:
        path.write_text("a copy")
    assert list(tmp_path.iterdir()) == [data]


def test_a_large_upload_has_no_name_on_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    content = bytes(range(256)) * 12_000
    (sent := io.BytesIO(content)).name = "archive.zip"
    with RequestFactory().post("/", {"file": sent}).FILES["file"] as file:
        assert list(tmp_path.iterdir()) == []
        assert (file.name, file.size, b"".join(file.chunks())) == ("archive.zip", len(content), content)
