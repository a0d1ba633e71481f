from tests.interfaces.test_commands import FILES, stormfit
from tests.service import catchment


def test_a_concentration_is_not_fitted_as_a_flow(folder):
    header, rows = catchment.observed("C2").split(b"\n", 1)
    (folder / "observed.csv").write_bytes(header.split(b",")[0] + b",C2 (mg/L)\n" + rows)
    ended = stormfit("calibrate", *FILES, "--gauge", "C2 (mg/L)=link:C2")
    assert ended.exit_code == 2 and "concentration" in ended.stderr


def test_the_terminal_says_that_repeats_were_averaged(folder):
    lines = catchment.observed("C2 (L/s)").splitlines()
    lines.insert(10, lines[10].split(b",")[0] + b",0.123")
    (folder / "observed.csv").write_bytes(b"\n".join(lines))
    ended = stormfit("calibrate", *FILES)
    assert ended.exit_code == 0 and "averaged" in ended.output
