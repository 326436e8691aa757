// Putting an agent's ask to the owner.

const vscode = require("vscode");
const { plain, visible } = require("./text");

/** @typedef {{ session: import("./service").Session, ask: import("./service").Ask }} OpenAsk */

const SCHEME = "remote-hands-ask";
/** A notification joins lines and cuts long text, which must not hide part of what is approved. */
const WHOLE_LINE = /^[^\r\n]{0,300}$/;

class Asks {
  /** @type {Map<string, OpenAsk>} The open asks that this window has announced. */
  #announced = new Map();
  #service;
  #documents = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => details(this.#announced.get(uri.query)?.ask),
  });

  /** @param {import("./service").Service} service */
  constructor(service) {
    this.#service = service;
  }

  /**
   * Forgets the asks that have closed, and returns those of the rest that have not been announced.
   * @param {OpenAsk[]} open
   */
  news(open) {
    const keys = new Set(open.map(keyOf));
    for (const key of this.#announced.keys()) {
      if (!keys.has(key)) this.#announced.delete(key);
    }
    return open.filter((it) => !this.#announced.has(keyOf(it)));
  }

  /**
   * Dismissing the notification leaves the ask open.
   * @param {OpenAsk} open
   * @returns {Promise<unknown>}
   */
  async announce(open, wasReviewed = false) {
    this.#announced.set(keyOf(open), open);
    const { session, ask } = open;
    const isWhole = ask.command !== undefined && WHOLE_LINE.test(ask.command);
    const choices =
      ask.kind === "question" ? ["Answer"] : wasReviewed ? ["Approve"] : isWhole ? ["Approve", "Review"] : ["Review"];
    const message = plain(`${session.label} asks${isWhole ? ` to run: ${ask.command}` : `: ${ask.summary}`}`);
    const params = { session: session.session_id, ask: ask.ask_id, wait: 0 };

    switch (await vscode.window.showWarningMessage(message, ...choices, "Deny")) {
      case "Approve":
        return this.#service.call("approve", params);
      case "Deny":
        return this.#service.call("deny", params);
      case "Answer": {
        const text = await answers(ask.questions ?? []);
        return text && this.#service.call("answer", { ...params, text });
      }
      case "Review": {
        const path = `${ask.ask_id}.${ask.diff ? "diff" : "txt"}`;
        await vscode.window.showTextDocument(vscode.Uri.from({ scheme: SCHEME, path, query: keyOf(open) }));
        return this.announce(open, true);
      }
    }
  }

  dispose() {
    this.#documents.dispose();
  }
}

/** @param {OpenAsk} open */
function keyOf({ session, ask }) {
  return `${session.session_id}/${ask.ask_id}`;
}

/** @param {import("./service").Ask | undefined} ask */
function details(ask) {
  if (!ask) return "This ask is no longer open.";
  const fields = Object.entries(ask.input ?? {}).map(
    ([name, value]) => `${name}:\n${typeof value === "string" ? value : JSON.stringify(value, null, 2)}\n`,
  );
  return visible(ask.diff ?? ask.command ?? fields.join("\n"));
}

/**
 * `undefined` if the owner backs out.
 * @param {import("./service").Question[]} questions
 */
async function answers(questions) {
  const texts = [];
  for (const { question, options } of questions) {
    const title = plain(question);
    const items = [...options.map((text) => ({ label: plain(text), text })), { label: "Something else…", text: "" }];
    const picked = await vscode.window.showQuickPick(items, { title });
    const text = picked && (picked.text || (await vscode.window.showInputBox({ title })));
    if (!text) return undefined;
    texts.push(text);
  }
  return texts;
}

exports.Asks = Asks;
