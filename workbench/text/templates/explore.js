// Sends what the user does, and shows what comes back. Every number and curve is the server's.
const $ = (selector) => document.querySelector(selector);
const queue = [];
const received = new Map(); // each part's markup, as it last arrived
const left = new Map(); // each model's address, as it was last seen
let now = { address: "" };
let busy = false, sampling = false, playing = false, timer;

async function ask(path, question) {
  try {
    const response = await fetch(path, { method: "POST", body: JSON.stringify(question) });
    if (response.status === 413) return { refused: true, message: "That is too much to paste. Use workbench fit on a file." };
    if (response.status === 500) return { refused: true, message: "The workbench failed at that, and its terminal says why. Your data are kept." };
    return await response.json();
  } catch {
    return { refused: true, message: "The workbench has stopped. Start it again and carry on: the address holds your data." };
  }
}

function say(reply, section) {
  const message = $("#message");
  message.textContent = reply.message ?? "";
  message.className = reply.refused ? "warning" : "";
  if (reply.message) (section?.isConnected ? section : $("aside section") ?? document.body).append(message);
}

function show(html, afresh) {
  const fresh = Object.assign(document.createElement("template"), { innerHTML: html }).content;
  const focused = document.activeElement;
  for (const part of fresh.querySelectorAll("[data-part]")) {
    const old = document.getElementById(part.id), markup = part.outerHTML;
    // A slider in the hand, or one whose later moves are still waiting, must not jump back.
    if (!afresh && old.type === "range" && (old.matches(":active") || queue.some((each) => each.sliding))) {
      received.delete(part.id);
      continue;
    }
    if (!afresh && received.get(part.id) !== markup) old.replaceWith(part);
    received.set(part.id, markup);
  }
  if (afresh) {
    document.body.append($("#message"));
    $("#page").replaceChildren(fresh);
  }
  if (!focused.isConnected) document.getElementById(focused.id)?.focus();
  $("#play").setAttribute("aria-pressed", playing);
}

async function send(change) {
  // A slider's newer position takes the place of one that is still waiting.
  if (change.sliding && queue.at(-1)?.action === change.action) queue.pop();
  queue.push(change);
  if (busy) return;
  busy = true;
  document.body.setAttribute("aria-busy", true);
  clearTimeout(timer);
  let settled = false;
  while (queue.length) {
    const slow = setTimeout(() => document.body.classList.add("slow"), 700);
    const { address, action = "", value = "", section, done } = queue.shift();
    const reply = await ask("change", { address: address ?? now.address, action, value });
    clearTimeout(slow);
    document.body.classList.remove("slow");
    if (reply.html) {
      show(reply.html, reply.subject !== now.subject);
      if (now.subject && reply.subject !== now.subject && section) {
        history.replaceState(null, "", `#${now.address}`);
        history.pushState(null, "");
      }
      left.set(reply.subject, (now = reply).address);
    }
    say(reply, section);
    if (!reply.refused) done?.();
    settled ||= !reply.refused;
    if (action === "play" && (reply.refused || !reply.partway)) setPlaying(false);
  }
  // An address that was refused stays in the bar, so that a bookmark is not lost.
  if (settled) history.replaceState(null, "", `#${now.address}`);
  busy = false;
  document.body.removeAttribute("aria-busy");
  timer = playing ? setTimeout(send, 200, { action: "play" }) : setTimeout(sample, 250);
}

async function sample() {
  if (sampling || busy || playing || !now.unsampled) return;
  sampling = true;
  const asked = now, reply = await ask("sample", { address: asked.address });
  sampling = false;
  if (asked !== now || busy) return sample();
  now.unsampled = false;
  if (reply.html) show(reply.html);
  else $("#mcmc .remark")?.replaceChildren(reply.message);
}

function setPlaying(on) {
  playing = on;
  $("#play").setAttribute("aria-pressed", on);
}

function act(control, value, more) {
  setPlaying(false);
  const action = control.dataset.action, section = control.closest("section, nav");
  if (action === "subject" && left.has(value)) send({ address: left.get(value), section });
  else send({ action, value, section, ...more });
}

const buttons = {
  play() {
    setPlaying(!playing);
    send(playing ? { action: "play" } : {});
  },
  async command() {
    const reply = await ask("command", { address: now.address });
    if (reply.refused) return say(reply);
    $("dialog textarea").value = reply.text;
    $("dialog").showModal();
    $("dialog textarea").select();
  },
  copy: () => navigator.clipboard.writeText($("dialog textarea").value),
  async report() {
    say({ message: "Writing the report…" }, $("aside"));
    const reply = await ask("report", { address: now.address });
    say(reply, $("aside"));
    if (reply.refused) return;
    const href = URL.createObjectURL(new Blob([reply.text], { type: "text/html" }));
    Object.assign(document.createElement("a"), { href, download: "report.html" }).click();
  },
};

addEventListener("click", ({ target }) => {
  const control = target.closest("button, span[data-action]");
  if (control?.dataset.action) act(control, control.value ?? control.dataset.value);
  else buttons[control?.id]?.();
});
addEventListener("input", ({ target }) => {
  if (target.type !== "range") return;
  const value = target.dataset.stops?.split(" ")[target.value] ?? target.value;
  act(target, value, { sliding: true });
});
addEventListener("change", ({ target }) => {
  if (target.dataset.action && target.type !== "range") act(target, target.value);
});
addEventListener("submit", (event) => {
  if (!event.target.dataset.action) return;
  event.preventDefault();
  const box = $("#typed"), text = box.value;
  act(event.target, text, { done: () => box.value.startsWith(text) && (box.value = box.value.slice(text.length)) });
});
addEventListener("paste", (event) => {
  if (!event.target.matches?.("textarea, input:not([type=range])")) act($("form[data-action]"), event.clipboardData.getData("text"));
});
addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog").open) return;
  if (target.id === "typed" && key === "Enter" && !event.shiftKey) {
    event.preventDefault();
    target.form.requestSubmit();
  } else if (!target.matches("textarea, input:not([type=range])")) {
    const button = [...document.querySelectorAll("[aria-keyshortcuts]")].find((each) => each.ariaKeyShortcuts === key.toLowerCase());
    if (button) event.preventDefault();
    button?.click();
  } else if (key === "Escape") target.blur();
});
const load = () => send({ address: location.hash.slice(1) });
addEventListener("hashchange", load);
load();
