import pytest

from stormfit.disk.inputs import read_fields, read_project
from stormfit.errors import InputError
from tests.interfaces.support import with_rain_file


@pytest.fixture
def project(tmp_path):
    for name in ("secret.dat", "project/Beside.dat", "project/Data/deep.dat", "project/.hidden/key", "project/.env"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "project/link.dat").symlink_to(tmp_path / "secret.dat")
    (tmp_path / "project/up").symlink_to(tmp_path)
    (tmp_path / "project/unhidden").symlink_to(tmp_path / "project/.env")
    return tmp_path / "project"


def side_files(project, path, listed=()):
    (project / "model.inp").write_bytes(with_rain_file(path)[0])
    return [file.data.decode() for file in read_project(project / "model.inp", listed)[1]]


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("beside.dat", "Beside.dat"),
        (r".\BESIDE.DAT", "Beside.dat"),
        (r"D:\On another computer\beside.dat", "Beside.dat"),
        (r"data\deep.dat", "Data/deep.dat"),
        (r"D:\On another computer\project\Data\deep.dat", "Data/deep.dat"),
    ],
)
def test_side_files_in_the_models_folder_are_found(project, path, found):
    assert side_files(project, path) == [f"project/{found}"]


@pytest.mark.parametrize(
    "path",
    ["../secret.dat", r"Data\..\..\secret.dat", "{root}/secret.dat", "link.dat", "up/secret.dat", ".hidden/key", ".env",
     "unhidden", "Data", "beside.dat/x"],
)  # fmt: skip
def test_nothing_else_is_read(project, path):
    assert side_files(project, path.format(root=project.parent)) == []


def test_a_listed_file_wins_and_may_be_anywhere(project):
    (other := project.parent / "beside.dat").write_text("listed")
    assert side_files(project, "beside.dat", [other]) == ["listed"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_spec_is_read_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "spec.json").write_text('{"name": "Bogotá"}', encoding)
    assert read_fields(tmp_path / "spec.json") == {"name": "Bogotá"}


@pytest.mark.parametrize(("text", "message"), [('{"a": 1,\n}', "line [12]"), ("[]", "one JSON object")])
def test_a_broken_spec_is_explained(tmp_path, text, message):
    (tmp_path / "spec.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_fields(tmp_path / "spec.json")
