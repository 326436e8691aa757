// Calls to the service, over its private local socket: one line of JSON each way.

const fs = require("node:fs/promises");
const net = require("node:net");
const { text } = require("node:stream/consumers");
const { setTimeout: sleep } = require("node:timers/promises");

/**
 * @typedef {{ program: string, home: string, socket: string }} Installation Added to package.json at setup.
 * @typedef {{ question: string, options: string[] }} Question
 * @typedef {{ ask_id: string, kind: "permission" | "question" | "plan", tool: string, summary: string,
 *   input: unknown, command?: string, diff?: string, questions?: Question[] }} Ask
 * @typedef {{ session_id: string, session_state: string, agent: string, repo: string, label: string,
 *   asks: Ask[] }} Session
 * @typedef {{
 *   changes: { sessions: Session[], reset: boolean, kill_switch: boolean, cursor: number },
 *   window: { show: { session_id: string, label: string, owner_away: boolean }[] },
 *   list: { sessions: Session[] },
 *   approve: unknown, deny: unknown, answer: unknown, off: unknown, on: unknown,
 * }} Replies
 */

/** The service ends a long poll after 45 s. */
const PATIENCE_MS = 70_000;
/** A service that has just started waits a little longer than this for windows to come back. */
const RETRY_MS = 1000;
/** Each refusal is audited, and the next call would most likely be refused too. */
const REFUSED_RETRY_MS = 30_000;

class Service {
  #socket;
  #closing = new AbortController();

  /** @param {string} socket */
  constructor(socket) {
    this.#socket = socket;
  }

  /**
   * Throws an error that a person can act on, if the call is refused or the service is out of reach.
   * @template {keyof Replies} Verb
   * @param {Verb} verb
   * @param {object} params
   * @returns {Promise<Replies[Verb]>}
   */
  async call(verb, params = {}) {
    const { detail } = await this.#exchange({ verb, params }).catch((cause) => {
      throw new Error("The service is not running. Any `hands` command starts it.", { cause });
    });
    if (detail.code) throw new Error(`${detail.error}. ${detail.hint}`);
    return detail;
  }

  /** @param {object} call */
  async #exchange(call) {
    // On Windows the file holds the name of a pipe.
    const path = process.platform === "win32" ? await fs.readFile(this.#socket, "utf8") : this.#socket;
    const connection = net.connect({ path, timeout: PATIENCE_MS }).setEncoding("utf8");
    const close = () => connection.destroy();
    connection.on("timeout", close);
    this.#closing.signal.addEventListener("abort", close);
    try {
      connection.write(`${JSON.stringify(call)}\n`);
      return JSON.parse(await text(firstLine(connection)));
    } finally {
      this.#closing.signal.removeEventListener("abort", close);
      close();
    }
  }

  /**
   * Repeats a long poll until this is disposed, through any restart of the service.
   * @param {() => Promise<void>} poll
   * @param {() => void} [onLost]
   */
  async follow(poll, onLost) {
    while (!this.#closing.signal.aborted) {
      await poll().catch((error) => {
        onLost?.();
        return sleep(error.cause ? RETRY_MS : REFUSED_RETRY_MS);
      });
    }
  }

  dispose() {
    this.#closing.abort();
  }
}

/** @param {AsyncIterable<string>} chunks */
async function* firstLine(chunks) {
  for await (const chunk of chunks) {
    yield chunk;
    if (chunk.endsWith("\n")) return;
  }
}

exports.Service = Service;
