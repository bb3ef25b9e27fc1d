"""The console, in Chromium."""

import http.server
import json
import threading

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.common.proxy import Proxy, ProxyType

from guarded import add_user, mysql_as, password_of
from resp import Resp
from serving import slow_query, wait_until

MARKUP = "<img src=x onerror=\"document.title='run'\">"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, server, place=""):
        self.driver.get(f"http://127.0.0.1:{server.http_port}/{place}")

    def texts(self, selector):
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter(e => e.checkVisibility()).map(e => e.textContent)"""
        return self.driver.execute_script(script, selector)

    def shows(self, selector, part):
        wait_until(lambda: any(part in text for text in self.texts(selector)))

    def click(self, selector):
        wait_until(lambda: self.texts(selector))
        self.driver.find_element(By.CSS_SELECTOR, selector).click()

    def type(self, selector, *keys):
        wait_until(lambda: self.texts(selector))
        field = self.driver.find_element(By.CSS_SELECTOR, selector)
        field.clear()
        field.send_keys(*keys)

    def run(self, statement):
        self.type("#statement", statement, Keys.CONTROL + Keys.ENTER)


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    # Its sandbox does not run as root. It can reach nothing but this machine.
    for flag in (
        "headless",
        "no-sandbox",
        "disable-dev-shm-usage",
        "disable-background-networking",
        "no-proxy-server",
        "window-size=1280,900",
    ):
        options.add_argument(f"--{flag}")
    options.add_argument(
        "--host-resolver-rules=MAP rebound.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    )
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.proxy = Proxy({"proxyType": ProxyType.DIRECT})
    with webdriver.Chrome(options, webdriver.ChromeService("/usr/bin/chromedriver")) as driver:
        yield driver


@pytest.fixture
def page(browser):
    """No script may fail, and the page's policy may have nothing to block."""
    yield Page(browser)
    browser.get("about:blank")
    assert [
        entry
        for entry in browser.get_log("browser")
        if entry["source"] in ("javascript", "security")
    ] == []


def test_sql_gives_results_and_plans_and_stored_text_stays_text(server, db, page):
    db.rows("CREATE TABLE t (body TEXT, n INT NULL, v FLOAT_VECTOR knn_type='hnsw' knn_dims='2')")
    db.rows("INSERT INTO t VALUES (9007199254740993, %s, NULL, (1, 2))", MARKUP)
    page.open(server, "#sql")
    page.run("SELECT id, body, n, 1 AS `<b>x</b>` FROM t")
    page.shows("#results h2", "1 row")
    assert page.texts("#results th") == ["id", "body", "n", "<b>x</b>"]
    assert page.texts("#results td") == ["9007199254740993", MARKUP, "NULL", "1"]
    page.run("SELECT * FROM `<i>missing`")
    page.shows("#results .error", "there is no table '<i>missing'")
    page.type("#statement", "SELECT id FROM t WHERE knn(v, 1, (1, 1))")
    page.click("#explain")
    page.shows("#results td", "scan vectors")
    page.type("#statement", "SELECT 1; DROP TABLE t")
    page.click("#explain")
    page.shows("#results .error", "takes one SELECT")
    page.run("UPDATE t SET n = 2 WHERE id > 0")
    page.shows("#results h2", "1 row affected")
    assert page.driver.title == "winnow" and not page.texts("main img, main b, main i")
    loaded = page.driver.execute_script(
        "return performance.getEntriesByType('resource').map(r => r.name)"
    )
    assert all(name.startswith(f"http://127.0.0.1:{server.http_port}/") for name in loaded)


def test_tables_show_their_segments_and_what_each_index_costs(server, db, pg, kv, page):
    pg.execute("CREATE TABLE items (id int PRIMARY KEY, sku text UNIQUE, embedding vector(2))")
    pg.execute(
        "INSERT INTO items SELECT i, i::text, ARRAY[i, 1]::vector FROM generate_series(1, 1200) i"
    )
    pg.execute("VACUUM items")
    db.rows("CREATE TABLE `<b>a/%` (n INT)")
    kv("SET k 1")
    page.open(server, "#tables/items")
    page.shows("#table-detail", "items_sku_key")
    assert page.texts("#table-list td a") == ["<b>a/%", "items", "keys of database 0"]
    assert page.texts("tr.chosen td")[:4] == ["items", "1,200", "0", "1"]
    kinds = page.texts("#table-detail td:first-child")
    assert kinds[:3] == ["Vector", "Rows and attributes", "Unique"] and kinds[-1] == "Tail"
    page.click("#table-list td a")
    page.shows("#table-detail h2", "Indexes of <b>a/%")
    page.click("#table-detail a")
    page.shows("#results h2", "0 rows")


def test_the_charts_are_live_and_a_lost_server_is_noticed(server, db, page):
    db.fill("t", 10)
    page.open(server)

    def has_drawn_every_chart():
        db.rows("REPLACE INTO t VALUES (1, 1)")
        db.rows("SELECT * FROM t")
        return all(
            page.driver.execute_script(
                "return [...document.querySelectorAll('.chart')]"
                ".map(c => c.querySelector('path')?.getAttribute('d'))"
            )
            or [None]
        )

    wait_until(has_drawn_every_chart)
    assert page.texts(".chart h2") == [
        "Read latency",
        "Write latency",
        "Throughput",
        "Write headroom",
        "Backlog",
        "Cache hits",
    ]
    assert page.texts("#figures strong")[0] == "10"
    server.stop()
    page.shows("#trouble", "does not answer")


def test_a_user_logs_in_and_cancels_a_statement(winnow, serve, page):
    add_user(winnow, "ann", "admin")
    server = serve(config="query_log_min_msec = 0")
    db = mysql_as(server, "ann")
    slow = slow_query(db)
    page.open(server, "#statements")
    page.type("[name=user]", "ann")
    page.type("[name=password]", "wrong", Keys.ENTER)
    page.shows("#login .error", "Wrong user or password")
    assert not page.texts("section, nav")
    page.type("[name=password]", password_of("ann"), Keys.ENTER)
    page.shows("#about", "ann (admin)")
    outcome = []
    runner = threading.Thread(
        target=lambda: outcome.append(db.error(f"/**/ {slow} OR '{MARKUP[:10]}' = ''"))
    )
    runner.start()
    page.click("#running button")
    runner.join()
    assert outcome[0][0] == 1317
    page.shows("#slow .tag", "failed")
    page.click("#log-out")
    page.shows("#login", "Log in")


def test_a_page_of_another_origin_can_drive_neither_port(server, db, browser):
    class Blank(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    attempts = [
        [f"http://127.0.0.1:{server.http_port}/sql?mode=raw", "CREATE TABLE planted (n INT)"],
        [f"http://127.0.0.1:{server.valkey_port}/", "\r\nSET planted 1\r\n"],
    ]
    script = """const [attempts, done] = arguments;
        Promise.allSettled(attempts.map(([to, body]) =>
            fetch(to, {method: "POST", mode: "no-cors", body}))).then(done)"""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Blank) as other:
        threading.Thread(target=other.serve_forever).start()
        browser.get(f"http://127.0.0.1:{other.server_port}/")
        outcomes = browser.execute_async_script(script, attempts)
        other.shutdown()
    assert outcomes[0]["status"] == "fulfilled"  # So the browser did send it.
    browser.get(f"http://rebound.test:{server.http_port}/status")
    assert (
        "http_hosts"
        in json.loads(browser.find_element(By.TAG_NAME, "pre").get_attribute("textContent"))[
            "error"
        ]
    )
    browser.get_log("browser")
    with Resp(server.valkey_port) as kv:
        assert (
            db.rows("SHOW TABLES"),
            kv("DBSIZE"),
            kv.info("stats")["total_connections_received"] != "1",
        ) == ([], 0, True)
