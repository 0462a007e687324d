
// A team's own submissions. Whatever the server says is set as text, never as markup.

const POLL_MS = 2000;
const byId = (id) => document.getElementById(id);
const [account, form, list] = ["account", "send", "submissions"].map(byId);
const mostPicks = Number(account.dataset.picks);
const home = new URL(".", location).href;
const items = new Map(); // by id. They are updated in place, so that polling never takes the focus away
let token = sessionStorage.getItem(home); // which forgets it when the tab closes
let timer;
let attempt; // the Idempotency-Key: sending the same form again after a lost reply is the same submission
let largest = Infinity;

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
const isWaiting = (submission) => ["queued", "running"].includes(submission.status);

function tell(text, isError = false) {
  byId("notice").textContent = text;
  byId("notice").className = isError ? "error" : "";
}

async function call(path, { headers, ...options } = {}) {
  const request = { ...options, headers: { ...headers, Authorization: `Bearer ${token}` }, cache: "no-store" };
  const response = await fetch(`api/v1/${path}`, request).catch(() => {
    throw new Error("The server did not answer. It is safe to try again.");
  });
  if (response.ok) return response.json();
  if (response.status === 401) signOut();
  const { detail } = await response.json().catch(() => ({})); // a proxy's errors are not JSON
  const wait = Number(response.headers.get("Retry-After"));
  throw Object.assign(new Error(detail ?? `The server answered with ${response.status}.`), { wait });
}

async function refresh() {
  const asked = token;
  let delay;
  try {
    const own = await call("submissions");
    if (token !== asked) return;
    sessionStorage.setItem(home, token);
    show(own);
    if (own.submissions.some(isWaiting)) delay = POLL_MS;
  } catch (error) {
    tell(error.message, true);
    delay = 1000 * error.wait || 2 * POLL_MS;
  }
  clearTimeout(timer);
  if (token && delay) timer = setTimeout(refresh, delay);
}

function show(own) {
  const next = own.turns_left === 0 && own.next_turn_at ? `. The next turn is on ${when(own.next_turn_at)}` : "";
  const trials = form.querySelector("[value=trial]") ? ` and ${counted(own.trials_left, "trial")}` : "";
  byId("team").textContent = own.submitter;
  byId("turns").textContent = form.hidden ? "" : `has ${counted(own.turns_left, "turn")}${trials} left${next}.`;
  byId("sign-in").hidden = true;
  byId("signed-in").hidden = false;
  largest = own.max_upload_bytes;
  for (const submission of [...own.submissions].reverse()) update(submission, own.picks.includes(submission.id));
}

function update(submission, isPicked) {
  const { id, status, model, kind, row, ahead, message } = submission;
  if (!items.has(id)) {
    items.set(id, byId("submission").content.firstElementChild.cloneNode(true));
    list.prepend(items.get(id));
  }
  const part = (selector) => items.get(id).querySelector(selector);
  if (["queued", "running"].includes(part(".tag").textContent) && !isWaiting(submission)) {
    part("details").open = true;
    tell(`${model || "The trial"}: ${status}.${status === "posted" ? " Reload the page to see it in the ranking." : ""}`);
  }
  const facts = [kind, when(submission.submitted_at), row && `row ${row}`, ahead && `${ahead} ahead of it`];
  part(".tag").textContent = status;
  part(".tag").className = `tag ${status}`;
  part("bdi").textContent = model;
  part("small").textContent = facts.filter(Boolean).join(" · ");
  part("pre").textContent = message;
  part("details").hidden = !message;
  part("label").hidden = !mostPicks || !row;
  Object.assign(part("input"), { value: id, checked: isPicked, disabled: !("open" in account.dataset) });
}

function signOut() {
  token = null;
  sessionStorage.removeItem(home);
  clearTimeout(timer);
  items.clear();
  list.replaceChildren();
  byId("signed-in").hidden = true;
  byId("sign-in").hidden = false;
  byId("token").focus();
}

byId("sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  const typed = byId("token").value.trim();
  if (/[^!-~]/.test(typed)) return tell("That is not a token. Paste it again, with nothing around it.", true);
  token = typed;
  event.target.reset();
  tell("");
  await refresh();
  byId("team").focus();
});

byId("sign-out").addEventListener("click", () => {
  signOut();
  tell("");
});

form.addEventListener("input", () => {
  attempt = null;
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  const body = new FormData(form);
  if (body.get("bundle").size > largest) {
    return tell(`The file is past this board's limit of ${+(largest / 2 ** 20).toPrecision(4)} MiB.`, true);
  }
  attempt ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  form.ariaBusy = true;
  tell("Sending…");
  try {
    update(await call("submissions", { method: "POST", body, headers: { "Idempotency-Key": attempt } }), false);
    attempt = null;
    form.elements.bundle.value = "";
    tell("Received. You can leave this page and come back.");
    await refresh();
  } catch (error) {
    tell(error.message, true);
  }
  form.ariaBusy = null;
});

list.addEventListener("change", async () => {
  const ids = [...list.querySelectorAll(":checked")].map((box) => box.value);
  try {
    await call("picks", { method: "PUT", body: JSON.stringify({ ids }), headers: { "Content-Type": "application/json" } });
    tell(ids.length ? `Saved ${ids.length} of ${counted(mostPicks, "pick")}.` : "Saved. Your best public row counts.");
  } catch (error) {
    tell(error.message, true);
  }
  if (token) await refresh();
});

for (const address of document.querySelectorAll(".address")) address.textContent = home.slice(0, -1);
byId("sign-in").hidden = false;
if (token) refresh();
