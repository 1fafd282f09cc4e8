"""Questions about the tube sample. Expected values are those of docs/why.md."""

from pathlib import Path

import pytest
import sameframe

TUBE = Path(__file__).parents[3] / "samples/tube/tube.toml"


def test_one_run_answers_questions_about_any_tick(tmp_path):
    run = sameframe.Inspector(TUBE)
    assert [run.peek("tube_status", tick=tick)["value"] for tick in (48, 47)] == [10, 8]
    assert run.why(field="tube_status", tick=48)["writer"]["pc"] == "0x650"
    assert {call["tick"] for call in run.log(calls="Tube_Update", from_=4, tick=5)} == {4, 5}
    run.peek("ram", out=tmp_path / "ram.bin", tick=1)
    assert (tmp_path / "ram.bin").stat().st_size == 0x10000
    with pytest.raises(sameframe.Error, match="tick"):
        run.peek("tube_status", tik=1)
