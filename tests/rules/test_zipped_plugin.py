"""Python imports from an archive on its path too."""

from zipfile import ZipFile

from stratagraph.rules import book


def test_a_plugin_in_an_archive_is_loaded(tmp_path, monkeypatch):
    with ZipFile(tmp_path / "plugin.zip", "w") as archive:
        archive.writestr("zipped_bus.py", "")
        archive.writestr("zipped_bus-1.dist-info/METADATA", "Name: zipped-bus\nVersion: 1\n")
        entry_points = "[stratagraph.rules]\nbus = zipped_bus\n"
        archive.writestr("zipped_bus-1.dist-info/entry_points.txt", entry_points)
    monkeypatch.syspath_prepend(tmp_path / "plugin.zip")
    assert [module.__name__ for module in book.plugins.__wrapped__()] == ["zipped_bus"]
