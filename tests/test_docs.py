"""The manual's commands run as they are written."""

import gzip
import json
import re
import subprocess

from program import ROOT, whole_numbers


def commands(page, start):
    return re.findall(rf"^{start} .*", (ROOT / page).read_text(), re.M)


def run(command, folder):
    for name in ("build", "include", "examples"):
        if not (folder / name).exists():
            (folder / name).symlink_to(ROOT / name)
    return subprocess.run(
        command, shell=True, cwd=folder, check=True, stdout=subprocess.PIPE
    ).stdout


def test_the_readme_imports_and_searches(winnow, serve):
    winnow.write("embeddings.npy", whole_numbers(100, 8))
    winnow.write("queries.npy", whole_numbers(1, 8))
    *_, answer = [
        run(line, winnow.folder) for line in commands("README.md", "build/winnow (?:import|search)")
    ]
    assert answer.startswith(b"query\tid\tdistance\n0\t0\t0\n")
    (curl,) = commands("README.md", "curl")
    port = str(serve().http_port)
    assert b"Flour sieve" in run(curl.replace("9308", port) + " --noproxy '*'", winnow.folder)


def test_the_import_example_comes_back(winnow):
    winnow.write("products.csv", b"name\nsieve\n")
    winnow.write("embeddings.npy", whole_numbers(1, 2) * 0)
    for line in commands("docs/import-export.md", "winnow"):
        run(f"build/{line}", winnow.folder)
    exported = json.loads(gzip.decompress((winnow.folder / "products.jsonl.gz").read_bytes()))
    assert exported == {"id": 0, "name": "sieve", "embedding": [0, 0]}


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                slugs = {re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings}
                assert anchor in slugs, (page, path, anchor)


def test_the_sql_examples_find_the_sieve(winnow):
    for page in ("README.md", "docs/sql.md"):
        script = re.findall(r"```sql\n(.*?)```", (ROOT / page).read_text(), re.S)[0]
        shown = winnow.ok("sql", "--data-dir", "db", input=script.encode())
        assert re.match(r"id\ttitle\t.*\n1\tsieve\t.*\n(id\t|$)", shown)
        assert ("2\t<b>flail</b>" in shown) == (page == "README.md")


def test_the_text_examples_find_the_earbuds(winnow):
    script = "".join(
        re.findall(r"```sql\n(.*?)```", (ROOT / "docs/text-search.md").read_text(), re.S)
    )
    shown = winnow.ok("sql", "--data-dir", "db", input=script.encode())
    assert (
        "<b>Wireless earbuds</b>, and" in shown
        and "acme\t1\nid\n1\nid\thybrid_score()\n1\t" in shown
    )


def test_the_http_example_gets_the_reply_that_is_shown(server, tmp_path):
    *_, reply = (
        json.loads(run(line.replace("9308", str(server.http_port)) + " --noproxy '*'", tmp_path))
        for line in commands("docs/http.md", "curl")
    )
    shown = re.findall(r"```json\n(.*?)```", (ROOT / "docs/http.md").read_text(), re.S)[0]
    assert reply | {"took": 0} == json.loads(shown)


def test_the_embedding_example_finds_the_installed_package(tmp_path):
    install = f"cmake --install {ROOT}/build --component library --prefix {tmp_path}/usr"
    run(install, tmp_path)
    script = " && ".join(commands("docs/embedding.md", "(?:cmake|nearest/nearest)"))
    shown = run(f"export CMAKE_PREFIX_PATH={tmp_path}/usr && {script}", tmp_path)
    assert shown.endswith(b"42 at 1.0625\n41 at 1.5625\n")


def test_the_valkey_examples_find_the_sieve(server):
    for page in ("README.md", "docs/valkey.md"):
        script = "\n".join(commands(page, r"(?:FT\.\w+|HSET|JSON\.SET)")).encode()
        client = ["redis-cli", "-p", str(server.valkey_port)]
        assert b"a sieve for wheat" in subprocess.check_output(client, input=script)


def test_the_postgresql_examples_find_the_sieve(serve):
    for name, page in (("readme", "README.md"), ("manual", "docs/postgres.md")):
        script = re.findall(r"```sql\n(.*?)```", (ROOT / page).read_text(), re.S)[-1]
        client = ["psql", "-XAq", "-h127.0.0.1", f"-p{serve(data_dir=name).postgres_port}"]
        assert subprocess.check_output(client, input=script, text=True).startswith(
            "id|title\n1|sieve\n(1 row)"
        )
