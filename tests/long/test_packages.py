"""What `make deb` makes, unpacked outside the checkout, and FetchContent from a git URL."""

import re
import subprocess

import pytest

from program import ROOT, Winnow, whole_numbers
from serving import Server

NEAREST = "42 at 1.0625\n41 at 1.5625\n"


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    output_of("make", "deb", cwd=ROOT)
    root = tmp_path_factory.mktemp("root")
    for name in ("winnow", "libwinnow-dev"):
        (package,) = ROOT.glob(f"build/{name}_*.deb")
        output_of("dpkg-deb", "--extract", package, root)
    return root


def test_the_main_job_and_the_service(root, tmp_path):
    winnow = Winnow(tmp_path, [root / "usr/bin/winnow"])
    vectors = whole_numbers(3000, 8)
    winnow.ok("import", winnow.write("a.npy", vectors))
    assert winnow.search(vectors[7], "-k", 1) == [(0, 7, 0)]

    unit = (root / "lib/systemd/system/winnow.service").read_text()
    winnow.write("winnow.service", unit.replace("/usr/bin/", f"{root}/usr/bin/").encode())
    assert not output_of(
        "systemd-analyze",
        "verify",
        "--man=no",
        tmp_path / "winnow.service",
        stderr=subprocess.STDOUT,
    )
    (config,) = re.findall(r"^ExecStart=/usr/bin/winnow serve --config /(.*)", unit, re.M)
    ports = [f"--{door}-port=auto" for door in ("mysql", "http", "valkey", "postgres")]
    text = (
        (root / config)
        .read_text()
        .replace("/var/lib/winnow", "db")
        .replace("/var/backups/winnow", ".")
    )
    server = Server(winnow, ["--config", winnow.write("winnow.conf", text.encode()), *ports])
    try:
        assert server.connect().value("SELECT COUNT(*) FROM t") == 3000
    finally:
        server.stop()


def test_the_man_page(root):
    page = root / "usr/share/man/man1/winnow.1.gz"
    shown = subprocess.run(
        ["man", "--warnings", "-l", page], capture_output=True, text=True, check=True
    )
    assert not shown.stderr
    assert "--dates dmy|mdy" in shown.stdout and "Write a table to a file" in shown.stdout


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("ex", "export"),
        ("import --enc", "--encoding"),
        ("import --metric c", "cosine"),
        ("users pa", "password"),
    ],
)
def test_completion(root, typed, offered):
    script = f"""source {root}/usr/share/bash-completion/completions/winnow
        COMP_WORDS=({root}/usr/bin/winnow {typed}); COMP_CWORD={len(typed.split())}
        _winnow; echo "${{COMPREPLY[@]}}" """
    assert output_of("bash", "-c", script).strip() == offered


def embedded(folder, *options):
    output_of("cmake", "-S", ROOT / "examples/embedded", "-B", folder, "-GNinja", *options)
    output_of("cmake", "--build", folder, "-j2")
    return output_of(folder / "nearest", folder / "db")


def test_find_package(root, tmp_path):
    assert embedded(tmp_path, f"-DCMAKE_PREFIX_PATH={root}/usr") == NEAREST


def test_fetch_content(tmp_path):
    """Of what is committed. It is not optimised, which takes a fifth of the time."""
    output_of("git", "init", "-q", "--bare", "-b", "main", tmp_path / "winnow.git")
    output_of("git", "push", "-q", tmp_path / "winnow.git", "HEAD:refs/heads/main", cwd=ROOT)
    options = [f"-DWINNOW_GIT=file://{tmp_path}/winnow.git", "-DCMAKE_CXX_FLAGS_RELEASE=-O0"]
    assert embedded(tmp_path / "build", *options) == NEAREST
