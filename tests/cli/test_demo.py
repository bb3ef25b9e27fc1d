import os
import re
import signal
import subprocess


def test_the_demo_finds_the_nearest_photos_and_tidies_up(winnow):
    shown = winnow.ok("demo", env=os.environ | {"TMPDIR": str(winnow.folder)})
    assert "60,000 vectors of 784 dimensions" in shown and "1,000 held-out photos" in shown
    assert 0.99 <= float(re.search(r"recall against exact search +(\S+)", shown)[1]) <= 1
    assert re.search(r"queries a second +[\d,]+", shown)
    assert re.search(r"index size +[\d.]+ MB, [\d.]+% of the raw data's 188.2 MB", shown)
    assert shown.count("[dark] plain ankle [boot]") == 3
    assert re.search(
        r"\| category +\| count\(\*\) \|\n.*\n\| (sandal|sneaker|ankle boot) +\| +\d+ \|", shown
    )
    assert "serve --data-dir db" in shown and "mariadb -h" in shown
    assert not list(winnow.folder.iterdir())


def test_an_interrupted_demo_leaves_nothing(winnow):
    environment = os.environ | {"TMPDIR": str(winnow.folder)}
    with winnow.start("demo", env=environment, stdout=subprocess.PIPE) as demo:
        while not list(winnow.folder.iterdir()):
            assert demo.poll() is None
        demo.terminate()
        demo.communicate()
    assert demo.returncode == -signal.SIGTERM
    assert not list(winnow.folder.iterdir())


def test_missing_photos_name_their_package(winnow):
    winnow.refuses("dataset-fashion-mnist", "demo", "--photos-dir", "nowhere")
