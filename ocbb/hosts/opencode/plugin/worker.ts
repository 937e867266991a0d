// The line to the Python worker.

import { apply, type Edit, type Fields } from "./common"

// Ways to start ocbb, tried in order.
const COMMANDS: string[][] = [["__COMMANDS__"]]
// `ocbb install` fills these in.
const WORKER_OPTIONS: string[] = []
const START_SECONDS = 30

export type Relay = Record<string, (params: any) => Promise<unknown>>
type Pending = { resolve(value: any): void; reject(error: unknown): void; relay: Relay; refusal?: unknown }
type Link = { send(message: Fields): void; end(): void }
// A permission question that starts every call of a tool, and the places in it that take the call's pattern.
type Opening = { question: Fields; patternAt: Edit[0][] }
type Tool = { name: string; description: string; schema: Fields; permission: string; opening?: Opening }
type Hello = {
  tools: Tool[]
  notes: Record<string, string>
  schemas: Record<string, Fields>
  problems: string[]
} & Fields

/** The question that starts a call. There is none unless the arguments plainly fit, as the worker might refuse them. */
function openingQuestion({ opening, schema }: Tool, args: Fields) {
  const fits = ([name, value]: [string, unknown]) =>
    schema.properties[name]?.type === typeof value && (schema.properties[name].enum?.includes(value) ?? true)
  const isComplete = args.pattern && (schema.required ?? []).every((name: string) => name in args)
  if (!opening || !isComplete || !Object.entries(args).every(fits)) return undefined
  const question = structuredClone(opening.question)
  apply(question, opening.patternAt.map((path) => [path, args.pattern]))
  return question
}

/** One worker process, started on demand and again after it dies. It exits when its input closes. */
export class Worker {
  /** What a worker that is started again needs to be told first. */
  recall?: Fields
  /** Tells the user that a hook got no answer, and makes the turn fail. */
  onFailure: (message: string, hook: string, session?: string) => unknown = () => {}
  private link?: Link
  private pending = new Map<number, Pending>()
  private count = 0
  private closed = false
  private definitions = new Map<string, Fields | null>()
  private events: Promise<unknown> = Promise.resolve()

  constructor(
    private argv: string[],
    private directory: string,
    private api: (path: string, argument: unknown) => Promise<unknown>,
  ) {}

  request(method: string, params: Fields, relay: Relay = {}, signal?: AbortSignal): Promise<any> {
    const id = ++this.count
    const cancel = () => this.link?.send({ cancel: id })
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted()
      if (this.closed) throw new Error("The ocbb plugin was unloaded.")
      this.link ??= this.start()
      this.pending.set(id, { resolve, reject, relay })
      signal?.addEventListener("abort", cancel)
      this.link.send({ id, method, params })
    }).finally(() => signal?.removeEventListener("abort", cancel))
  }

  /** Run one of ocbb's tools. What the worker would ask first goes with the call, which saves two round trips. */
  async call(tool: Tool, params: Fields, relay: Relay, signal?: AbortSignal) {
    const answers = { rules: await relay.rules(null) }
    const granted = openingQuestion(tool, params.args ?? {})
    signal?.throwIfAborted()
    if (granted) await relay.permission(structuredClone(granted))
    return this.request("call", { ...params, tool: tool.name, answers, granted }, relay, signal)
  }

  /** Relay a hook. If the worker fails, that is reported, and `unanswered` gives the answer. */
  hook(name: string, event: Fields, unanswered = (_message: string): unknown => null): Promise<any> {
    return this.request("hook", { name, event }).catch(async (error) => {
      const cause = error.reason
        ? `ocbb is not answering (${error.reason}). If it was moved or rebuilt, run \`ocbb install\` and restart OpenCode.`
        : `ocbb's ${name} hook failed: ${error.message}`
      const session = (event.properties ?? event.data ?? event.message)?.sessionID ?? event.sessionID
      if (!this.closed) await this.onFailure(`This turn is not verified. ${cause}`, name, session)
      return unanswered(cause)
    })
  }

  /**
   * Relay a hook whose answer is a list of edits to `target`, or a reason to stop what the host is doing.
   * No tool runs without an answer, because only the worker knows the guard's rules and what each agent may use.
   */
  async edit(name: string, event: Fields, target: Fields) {
    const refusal = (cause: string) => (name === "before" ? `Nothing ran. Stop, and tell the user: ${cause}` : null)
    const answer: Edit[] | string = (await this.hook(name, event, refusal)) ?? []
    if (typeof answer === "string") throw new Error(answer)
    apply(target, answer)
  }

  /** Tell the worker how a step's calls are getting on. Notices keep their order, and wait behind no other event. */
  notice(name: string, about: Fields) {
    // A worker that has died held no calls that are still waiting, so only a new call is worth starting one for.
    if (name === "called" && !this.closed) this.link ??= this.start()
    if (!this.closed) this.link?.send({ notice: name, about })
  }

  /** The short form of one of the host's tools, or null. It is asked for once, though every request needs it. */
  async shortened(tool: Fields) {
    const key = JSON.stringify(tool)
    if (!this.definitions.has(key)) {
      const answer = await this.hook("definition", tool, () => undefined)
      if (answer !== undefined) this.definitions.set(key, answer)
    }
    return this.definitions.get(key)
  }

  /** Relay events that the host does not wait for, in their order. */
  announce(event: Fields) {
    this.events = this.events.then(() => this.hook("event", event))
  }

  /** Wait until the events so far have been dealt with, so that what happens next does not overtake them. */
  settled() {
    return Promise.race([this.events, new Promise((resolve) => setTimeout(resolve, 10_000).unref())])
  }

  close() {
    this.closed = true
    this.link?.end()
  }

  private start(): Link {
    const { spawn } = process.getBuiltinModule("node:child_process")
    const child = spawn(this.argv[0], this.argv.slice(1), { cwd: this.directory, windowsHide: true })
    const link: Link = {
      send: (message) => void child.stdin.write(JSON.stringify(message) + "\n"),
      end: () => {
        child.stdin.end()
        setTimeout(() => child.kill("SIGKILL"), 15_000).unref()
      },
    }
    let partial = ""
    let complaint = ""
    const stopped = (reason: string) => {
      if (this.link !== link) return
      this.link = undefined
      const error = new Error(`The ocbb worker stopped (${reason}). An edit in progress may or may not have landed.`)
      for (const call of this.pending.values()) call.reject(Object.assign(error, { reason }))
      this.pending.clear()
    }
    child.stdin.on("error", () => {})
    child.on("error", (error) => stopped(error.message))
    child.on("close", (code, signal) => stopped(complaint.trim().split("\n").pop() || `exit ${signal ?? code}`))
    child.stderr.setEncoding("utf8").on("data", (text: string) => (complaint = (complaint + text).slice(-2000)))
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      const lines = text.split("\n")
      lines[0] = partial + lines[0]
      partial = lines.pop()!
      for (const line of lines) this.receive(line, link).catch(() => child.kill())
    })
    if (this.recall) link.send({ method: "recall", params: this.recall })
    return link
  }

  private async receive(line: string, link: Link) {
    const message = JSON.parse(line)
    if (message.call)
      return this.api(message.path, message.argument ?? undefined).then(
        (result) => link.send({ reply: message.call, result: result ?? null }),
        (error) => link.send({ reply: message.call, error: error?.message || error?.data?.message || `${error}` }),
      )
    const call = this.pending.get(message.id)
    if (!call) return
    if (message.ask) {
      try {
        link.send({ answer: message.id, result: (await call.relay[message.ask](message.params)) ?? null })
      } catch (refusal) {
        // Only the host's own object ends the turn, so it is kept to be thrown again.
        call.refusal = refusal
        link.send({ answer: message.id, refused: true })
      }
      return
    }
    this.pending.delete(message.id)
    if ("error" in message) call.reject(call.refusal ?? new Error(message.error))
    else call.resolve(message.result)
  }
}

/** Start the directory's worker. Null if another copy of this plugin already serves it. */
export async function connect(owner: any, host: string, directory: string, worktree: string, api: Worker["api"]) {
  const claims: Set<string> = (owner[Symbol.for("ocbb.claims")] ??= new Set())
  const claim = `${host}:${directory}`
  if (claims.has(claim)) return null
  claims.add(claim)
  const reasons: string[] = []
  for (const command of COMMANDS) {
    const worker = new Worker([...command, "worker", `--host=${host}`, `--worktree=${worktree}`, ...WORKER_OPTIONS], directory, api)
    const late = new Promise<never>((_, reject) => {
      setTimeout(reject, START_SECONDS * 1000, new Error(`no answer in ${START_SECONDS} s`)).unref()
    })
    try {
      const hello: Hello = await Promise.race([worker.request("hello", { protocol: "__PROTOCOL__" }), late])
      const close = () => {
        claims.delete(claim)
        return worker.settled().then(() => worker.close())
      }
      return { worker, hello, close }
    } catch (error: any) {
      worker.close()
      reasons.push(`${command[0]}: ${error.reason ?? error.message}`)
    }
  }
  claims.delete(claim)
  throw new Error(`ocbb could not start, so its tools are off. Run \`ocbb install\` again. (${reasons.join("; ")})`)
}
