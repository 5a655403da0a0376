import re
import shutil
import subprocess
import sys
from pathlib import Path

from helpers import ROOT

SAMPLE = Path(__file__).with_name("typing_sample.py")


def test_mypy_passes_the_manual_and_the_plugins_and_catches_each_mistake(tmp_path):
    package = tmp_path / "samples"
    package.mkdir()
    (package / "__init__.py").touch()
    for page in ("python", "calling", "cheatsheet"):
        text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
        for number, block in enumerate(re.findall(r"```python\n(.*?)```", text, re.DOTALL)):
            named = re.match(r"# file: (\S+)", block)
            (package / (named[1] if named else f"{page}{number}.py")).write_text(block, "utf-8")
    plugins = [path for path in ROOT.glob("games/**/*.py") if "@engine." in path.read_text("utf-8")]
    for path in (SAMPLE, *plugins):
        shutil.copy(path, package)
    mypy = [sys.executable, "-m", "mypy", "--strict", package]
    output = subprocess.run(mypy, cwd=ROOT, capture_output=True, text=True).stdout
    lines = enumerate(SAMPLE.read_text("utf-8").splitlines(), 1)
    wrong = {f"{SAMPLE.name}:{number}" for number, line in lines if line.endswith("# wrong")}
    assert set(re.findall(r"(\w+\.pyi?:\d+): error", output)) == wrong, output
