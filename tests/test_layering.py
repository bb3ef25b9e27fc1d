"""Each folder under src/ includes only from those that ARCHITECTURE.md lists below it.

Folders in one row, such as the doors, do not know each other.
"""

import re
from os.path import dirname

from program import ROOT

# Slow to compile, or to be kept behind one interface.
CONFINED = {
    "CLI/": {"cli/flags.h"},
    "boost/beast": {"doors/http/request_reader.cc"},
    "openssl/": {"access/crypto.cc", "net/tls.cc"},
    "spdlog/": {"server/log.cc"},
    "histedit.h": {"cli/line_editor.cc"},
    "simdjson": {"expr/validation.cc"},
    "boost/multiprecision": {"sql/postgres/types/numeric_arithmetic.cc"},
    "boost/uuid": {"sql/postgres/functions/encodings.cc"},
    "re2/": {"expr/pattern_functions.cc", "sql/postgres/functions/patterns.cc"},
    "unicode/": {
        "access/crypto.cc",
        "text/unicode.cc",
        "sql/postgres/functions/letter_case.cc",
        "sql/postgres/types/time_zone.cc",
    },
    "libstemmer.h": {"text/stemmer.cc"},
    "zlib.h": {"transfer/input_stream.cc", "transfer/output_file.cc"},
    "hdf5.h": {"transfer/hdf5_file.cc"},
    "iconv.h": {"transfer/text_input.cc"},
    "xxhash.h": {"base/bytes.cc", "base/hasher.cc"},
    "immintrin.h": {"vector/kernels_x86.h", "column/kernels_avx2.cc"},
    "emmintrin.h": {"expr/quick_float.h"},
    "arm_neon.h": {"vector/kernels_neon.cc"},
    "fcntl.h": {
        "access/users_file.cc",
        "io/posix_file_system.cc",
        "transfer/input_stream.cc",
        "transfer/output_file.cc",
        "net/unix_socket.cc",
        "server/signals.cc",
    },
    "fstream": set(),
}


def includes(folder):
    for path in sorted((ROOT / folder).rglob("*.*")):
        for mark, name in re.findall(r'^#include (["<])(.*)[">]', path.read_text(), re.M):
            yield str(path.relative_to(ROOT / folder)), name, mark == '"'


def test_layers_include_only_downwards():
    rows = re.findall(r"^\| (`[\w/]+/`[^|]*)\|", (ROOT / "ARCHITECTURE.md").read_text(), re.M)
    depth = {name: at for at, row in enumerate(rows) for name in re.findall(r"`([\w/]+)/`", row)}
    assert set(depth) == {dirname(path) for path, _, _ in includes("src")}
    ours = [(path, name) for path, name, is_ours in includes("src") if is_ours]
    assert len(ours) > 100
    for path, name in ours:
        # The public headers are plain types, but for the one that api/ implements.
        if name.startswith("winnow/") and name != "winnow/database.h":
            continue
        source, target = dirname(path), dirname(name.replace("winnow/", "api/"))
        assert source == target or depth[source] < depth[target], f"{path} includes {name}"


def test_public_headers_include_nothing_private():
    ours = [name for _, name, is_ours in includes("include") if is_ours]
    assert ours and all(name.startswith("winnow/") for name in ours)


def test_heavy_headers_stay_in_their_files():
    for header, allowed in CONFINED.items():
        assert {path for path, name, _ in includes("src") if name.startswith(header)} == allowed
