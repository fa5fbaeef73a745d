import subprocess
import sys

from browsercrawl.scratch import Scratch

KILLED = """import os, pathlib, sys
from browsercrawl.scratch import Scratch
kept = Scratch(pathlib.Path(sys.argv[1])), Scratch(pathlib.Path(sys.argv[1]), is_folder=False)
os.kill(os.getpid(), 9)"""


def test_what_a_killed_process_left_is_removed_and_what_is_in_use_is_not(tmp_path):
    with Scratch(tmp_path) as in_use:
        subprocess.run([sys.executable, "-c", KILLED, tmp_path], check=False)
        assert len(list(tmp_path.iterdir())) == 3
        with Scratch(tmp_path, is_folder=False) as draft:
            assert set(tmp_path.iterdir()) == {in_use, draft}
            draft.replace(tmp_path / "export")
    assert list(tmp_path.iterdir()) == [tmp_path / "export"]
