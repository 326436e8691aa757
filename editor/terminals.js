// The terminals that show sessions. Each runs `hands attach`, so closing it leaves its session running.

const vscode = require("vscode");
const { plain } = require("./text");

class Terminals {
  /** @type {Map<string, vscode.Terminal>} */
  #open = new Map();
  #installation;

  /** @param {import("./service").Installation} installation */
  constructor(installation) {
    this.#installation = installation;
  }

  /**
   * For a session that has just started. While the owner may be typing here, it only joins the list of terminals.
   * @param {import("./service").Replies["window"]["show"][number]} session
   */
  offer(session) {
    const { focused, active } = vscode.window.state;
    const isUnattended = session.owner_away || !focused || (!active && vscode.window.terminals.length === 0);
    const terminal = this.#terminal(session);
    if (isUnattended) terminal.show(true);
  }

  /** @param {{ session_id: string, label: string }} session */
  attach(session) {
    this.#terminal(session).show();
  }

  /** @param {{ session_id: string, label: string }} session */
  #terminal({ session_id, label }) {
    for (const [id, terminal] of this.#open) {
      if (terminal.exitStatus) this.#open.delete(id);
    }
    const terminal =
      this.#open.get(session_id) ??
      vscode.window.createTerminal({
        name: plain(label),
        iconPath: new vscode.ThemeIcon("hubot"),
        shellPath: this.#installation.program,
        // The editor expands variables in these, so they never hold a caller's text.
        shellArgs: ["attach", session_id],
        env: { REMOTE_HANDS_HOME: this.#installation.home },
        isTransient: true,
      });
    this.#open.set(session_id, terminal);
    return terminal;
  }
}

exports.Terminals = Terminals;
