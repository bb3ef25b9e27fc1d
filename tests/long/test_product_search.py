"""The example, with its real model, which it downloads."""

import os
import subprocess
from pathlib import Path

from program import PROGRAM, ROOT

EXAMPLE = ROOT / "examples/product_search"


def test_it_answers_a_description_a_sku_and_a_filter():
    environment = Path(os.environ["WINNOW_FRAMEWORKS_ENV"]).with_name("venv-example")
    subprocess.run(
        [ROOT / "scripts/python-env", environment, EXAMPLE / "requirements.txt"], check=True
    )
    command = [environment / "bin/python", EXAMPLE / "search.py", "--winnow", PROGRAM]
    shown = subprocess.check_output([*command, "stay dry in wet weather"], text=True)
    _, described, by_sku, filtered = (part.splitlines()[1:] for part in shown.split("\n\n"))
    assert described[0] == "  OD-110 | Rain jacket | 129.0"
    assert by_sku == ["  IT-500 | Wireless earbuds | 79.0"]
    assert all(float(line.split("|")[2]) < 40 for line in filtered[:5])
    assert filtered[5] == "  by category:"
    assert sum(int(line.split("|")[1]) for line in filtered[6:] if "|" in line) == 10
