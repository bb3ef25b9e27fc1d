import { find } from "./dom.js";
import { browse } from "./editor.js";
import { seconds } from "./format.js";
import { showOverview } from "./overview.js";
import * as server from "./server.js";
import { showStatements } from "./statements.js";
import { showTables } from "./tables.js";

const PAGES = ["overview", "tables", "sql", "statements"];
const REFRESH_MILLISECONDS = 1000;

const login = find("#login");
/** @type {any} The latest. Null until the server lets this page in. */
let status = null;
let timer = 0;

/** @returns {[page: string, argument: string]} */
function place() {
  const [page, argument = ""] = location.hash.slice(1).split("/");
  return [PAGES.includes(page) ? page : PAGES[0], new URLSearchParams(`a=${argument}`).get("a")];
}

function showPage() {
  const [shown, argument] = place();
  find("nav").hidden = status === null;
  for (const page of PAGES) {
    find(`#${page}`).hidden = status === null || page !== shown;
    find(`nav a[href="#${page}"]`).ariaCurrent = page === shown ? "page" : null;
  }
  if (status === null) return;
  if (shown === "tables") showTables(status, argument);
  if (shown === "statements") showStatements(status);
  if (shown === "sql" && argument !== "") {
    history.replaceState(null, "", "#sql");
    browse(argument);
  }
}

/**
 * @param {HTMLElement} element
 * @param {string} message
 */
function warn(element, message) {
  if (element.textContent !== message) element.textContent = message;
  element.hidden = message === "";
}

/** @param {string} complaint */
function askToLogIn(complaint) {
  status = null;
  login.hidden = false;
  warn(find("#trouble"), "");
  warn(login.querySelector(".error"), complaint);
  (complaint ? login.password : login.user).focus();
}

/** @param {string} complaint For the form, if the server wants a password. */
async function refresh(complaint = "") {
  clearTimeout(timer);
  try {
    status = await server.status();
    login.hidden = true;
    const user = status.user ? `${status.user} (${status.role}) · ` : "";
    find("#about").textContent = `${user}version ${status.version} · up ${seconds(Math.ceil(status.uptime_seconds))}`;
    find("#log-out").hidden = !status.user;
    const failing = status.background_failure && `Flushes or merges are failing: ${status.background_failure}`;
    warn(find("#trouble"), status.write_failure || failing);
    showOverview(status);
  } catch (error) {
    if (error.status === 401) askToLogIn(complaint);
    else warn(find("#trouble"), error.status ? error.message : "The server does not answer, so these figures are old. Trying again…");
  }
  showPage();
  if (login.hidden) timer = setTimeout(() => refresh("The server's users have changed."), REFRESH_MILLISECONDS);
}

login.addEventListener("submit", (event) => {
  event.preventDefault();
  server.logIn(login.user.value, login.password.value);
  login.password.value = "";
  refresh("Wrong user or password.");
});
find("#log-out").addEventListener("click", () => location.reload());
addEventListener("hashchange", showPage);
refresh();
