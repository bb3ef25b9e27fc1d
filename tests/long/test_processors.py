"""Other processors, under emulation: they pass the tests, and give the same answers."""

import platform
import subprocess

import pytest

from program import PROGRAM, ROOT, Winnow, whole_numbers

ARM = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
GOOGLETEST = "/usr/src/googletest"


@pytest.fixture(scope="module")
def arm_tests():
    """Cross-compiled without CMake, since Debian's libraries are installed only for this machine.

    So it is the engine alone, a folder to a unit, without the files that need more than headers.
    """
    out = ROOT / "build" / "arm"
    (out / "include").mkdir(parents=True, exist_ok=True)
    for name in ("fmt", "tl", "xxhash.h"):
        (out / "include" / name).unlink(missing_ok=True)
        (out / "include" / name).symlink_to(f"/usr/include/{name}")
    layers = ("base", "io", "expr", "column", "vector", "text", "table", "store", "query", "api")
    apart = ("pattern_functions", "validation", "unicode", "stemmer", "ring_queue", "kernels_neon")
    engine = [ROOT / "src/vector/kernels_neon.cc"]
    for layer in layers:
        paths = sorted(ROOT.glob(f"src/{layer}/*.cc"))
        engine.append(out / f"{layer}.cc")
        engine[-1].write_text(
            "".join(
                f'#include "{p}"\n' for p in paths if "avx" not in p.name and p.stem not in apart
            )
        )
    sources = [
        *(
            ROOT / f"tests/support/{name}.cc"
            for name in ("memory_file_system", "test_table", "vectors")
        ),
        *(
            ROOT / f"tests/text/{name}.cc"
            for name in ("corpus", "naive_search", "index_test", "random_search_test")
        ),
        *sorted(ROOT.glob("tests/long/arm/*.cc")),
        ROOT / "tests/vector/kernels_test.cc",
        ROOT / "tests/vector/codes_test.cc",
        ROOT / "tests/query/exact_knn_test.cc",
        ROOT / "tests/api/database_test.cc",
    ]
    flags = "-std=c++20 -O2 -ffp-contract=off -fno-math-errno -fno-trapping-math -fopenmp-simd"
    flags += " -ffunction-sections -fdata-sections -Wno-subobject-linkage"
    flags += f" -Wall -Werror -Wno-psabi -Wno-restrict -DFMT_HEADER_ONLY -isystem {out}/include"
    flags += f" -I{ROOT}/include -I{ROOT}/src -I{ROOT}/tests -I{GOOGLETEST}/googletest"
    flags += f" -isystem {GOOGLETEST}/googletest/include -isystem {GOOGLETEST}/googlemock/include"
    sources += [f"{GOOGLETEST}/googletest/src/gtest{part}.cc" for part in ("-all", "_main")]
    lines = [
        f"rule cc\n command = ccache aarch64-linux-gnu-g++ {flags} -MMD -MF $out.d -c $in -o $out",
        " depfile = $out.d",
        "rule link\n command = aarch64-linux-gnu-g++ -Wl,--gc-sections $in -o $out",
        *(f"build {i}.o: cc {source}" for i, source in enumerate(sources)),
        *(f"build e{i}.o: cc {source}" for i, source in enumerate(engine)),
        "rule ar\n command = rm -f $out && ar rcs $out $in",
        "build engine.a: ar " + " ".join(f"e{i}.o" for i in range(len(engine))),
        "build tests: link " + " ".join(f"{i}.o" for i in range(len(sources))) + " engine.a",
    ]
    (out / "build.ninja").write_text("\n".join(lines) + "\n")
    subprocess.run(["ninja", "-C", out], check=True)
    return out / "tests"


def passes(command, pattern):
    done = subprocess.run([*command, f"--gtest_filter={pattern}"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "[       OK ] Kernels.CodeScoresMatch" in done.stdout


def test_the_engine_builds_and_runs_on_arm(arm_tests):
    passes([*ARM, arm_tests], "Kernels.*:Quantize.*:Codebook.*:Database.*:ExactSearch.On*_auto")
    passes([*ARM, arm_tests], "Kernels.*:BitPacking.*:FieldIndex.Holds*:*RandomTextSearch.*/1")


if platform.machine() == "x86_64":

    @pytest.mark.parametrize("cpu", ["qemu64", "SandyBridge,check=off", "Haswell,check=off"])
    def test_one_binary_gives_the_same_files_and_answers_on_older_x86(tmp_path, cpu):
        emulator = ["qemu-x86_64", "-cpu", cpu]
        passes([*emulator, ROOT / "build/winnow_tests"], "Kernels.*")
        results = []
        for name, prefix in {"here": [PROGRAM], "older": [*emulator, PROGRAM]}.items():
            (tmp_path / name).mkdir()
            winnow = Winnow(tmp_path / name, prefix)
            winnow.ok("import", winnow.write("a.npy", whole_numbers(2500, 40) / 7), "-m", 4)
            results.append((winnow.stored(), winnow.search(whole_numbers(20, 40, seed=2) / 7)))
        assert results[0] == results[1]
