// What the service has said of its sessions and its switch, and the status bar item that shows it.

const vscode = require("vscode");

const ENDED = new Set(["parked", "stopped", "lost"]);

class Status {
  /** @type {Map<string, import("./service").Session>} */
  #running = new Map();
  #item = vscode.window.createStatusBarItem("remoteHands", vscode.StatusBarAlignment.Left);
  isOff = false;

  /** @param {string} command What a click runs. */
  constructor(command) {
    this.#item.name = "Remote Hands";
    this.#item.command = command;
    this.lose();
    this.#item.show();
  }

  get asks() {
    return [...this.#running.values()].flatMap((session) => session.asks.map((ask) => ({ session, ask })));
  }

  /** @param {import("./service").Replies["changes"]} changes */
  apply({ sessions, reset, kill_switch }) {
    if (reset) this.#running.clear();
    for (const session of sessions) {
      if (ENDED.has(session.session_state)) this.#running.delete(session.session_id);
      else this.#running.set(session.session_id, session);
    }
    this.isOff = kill_switch;

    const asks = this.asks.length;
    const parts = [this.isOff && "off", count(this.#running.size, "session"), asks > 0 && count(asks, "ask")];
    const tooltip = this.isOff ? "Remote Hands is switched off: nothing new reaches any agent" : "Remote Hands is on";
    this.#draw(parts.filter(Boolean).join(", "), tooltip, this.isOff || asks > 0);
  }

  lose() {
    this.#running.clear();
    this.#draw("not running", "Any `hands` command starts the Remote Hands service", false);
  }

  /** @param {string} text @param {string} tooltip @param {boolean} standsOut */
  #draw(text, tooltip, standsOut) {
    this.#item.text = `$(hubot) Hands: ${text}`;
    this.#item.tooltip = tooltip;
    this.#item.backgroundColor = standsOut ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
  }

  dispose() {
    this.#item.dispose();
  }
}

/** @param {number} number @param {string} noun */
function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

exports.Status = Status;
