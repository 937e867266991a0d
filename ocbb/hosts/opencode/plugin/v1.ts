// OpenCode v1.

import { apply, type Fields, invoke, print, texts } from "./common"
import { connect, type Relay, type Worker } from "./worker"

/**
 * v1 has no hook for a failed model request, and ends the turn on it. So the requests that bear the header returned
 * here are watched. If the worker has given the turn to another model, the host gets an empty answer and steps on.
 * An answer that broke off shows only later, when the host tries again: `retrying` holds those sessions.
 */
function watchRequests(worker: Worker, retrying: Set<string>) {
  const header = `x-ocbb-${crypto.randomUUID()}`
  const original = globalThis.fetch
  const watching = async (input: any, init?: RequestInit) => {
    const headers = new Headers(init?.headers)
    const sessionID = headers.get(header)
    if (!sessionID) return original(input, init)
    // Bedrock's signature covers the header, and is refused without it.
    if (!headers.get("authorization")?.includes(header)) headers.delete(header)
    const empty = () => new Response("", { headers: { "content-type": "text/event-stream" } })
    if (retrying.delete(sessionID) && (await worker.hook("response", { sessionID }))) return empty()
    const request = original(input, { ...init, headers })
    const response = await request.catch(() => null)
    const status = response?.status ?? 0
    const failed = (status === 0 || status >= 400) && !init?.signal?.aborted
    if (!failed) return request
    const text = (await response?.clone().text().catch(() => "")) ?? ""
    return (await worker.hook("response", { sessionID, status, text })) ? empty() : request
  }
  globalThis.fetch = Object.assign(watching, original)
  return header
}

/** Set a tool's schema so that it gives way if a later plugin changes the parameters, which it would otherwise hide. */
function offerSchema(definition: Fields, schema: Fields) {
  const { parameters, jsonSchema: before } = definition
  let assigned: Fields | undefined
  Object.defineProperty(definition, "jsonSchema", {
    enumerable: true,
    configurable: true,
    get: () => assigned ?? (definition.parameters === parameters ? schema : before),
    set: (value) => (assigned = value),
  })
}

const same = process.getBuiltinModule("node:util").isDeepStrictEqual

export async function server({ client, directory, worktree }: Fields): Promise<Fields> {
  const unshown: string[] = []
  const report = (message: string) => {
    print(message)
    unshown.push(message)
    client.app.log({ body: { service: "ocbb", level: "error", message } }).catch(() => {})
  }
  // The terminal UI is not listening yet while plugins load.
  const toast = () => {
    for (const message of unshown.splice(0))
      client.tui.showToast({ body: { title: "ocbb", message, variant: "error", duration: 15_000 } }).catch(() => {})
  }
  const api = async (path: string, argument: unknown) => {
    if (path === "fail") return void (process.argv.includes("run") && (process.exitCode = 1))
    const reply = await invoke(client, path, argument)
    if (reply?.error) throw reply.error
    return reply?.data
  }
  // Under ACP, one process has two instances for a directory. Each has its own client.
  const connection = await connect(client, "v1", directory, worktree, api).catch((error) => report(error.message))
  // Null means that another copy of the plugin serves this directory, and undefined that the worker did not start.
  if (connection === undefined) api("fail", null)
  if (!connection) return { "chat.message": async () => toast() }
  const { worker, hello, close } = connection
  hello.problems.forEach(report)
  // The failures that the user has been told of since their last message.
  const told = new Set<string>()
  worker.onFailure = (message) => {
    api("fail", null)
    if (told.has(message)) return
    told.add(message)
    report(message)
    toast()
  }
  let formatter: unknown = null
  let agents: Fields[] | undefined
  const askers = new Map<string, Fields>()
  const plans = new Map<string, Fields>()
  // Each session's last question about a request. The next is nearly always the same, so it is asked ahead.
  const ahead = new Map<string, { question: Fields; answer?: Promise<any> }>()
  const hints = new Map<string, string>()
  const retrying = new Set<string>()
  const watched = hello.watch && watchRequests(worker, retrying)

  const relay = (context: Fields): Relay => ({
    permission: (question) => context.ask(question),
    rules: async () => {
      agents ??= (await client.app.agents({ throwOnError: true })).data as Fields[]
      const session = await client.session.get({ path: { id: context.sessionID }, throwOnError: true })
      return [...agents.find((agent) => agent.name === context.agent)!.permission, ...(session.data.permission ?? [])]
    },
  })
  const tools = hello.tools.map((tool) => {
    const execute = (args: Fields, context: Fields) => {
      const call = { args, formatter, session: context.sessionID, message: context.messageID }
      return worker.call(tool, call, relay(context), context.abort)
    }
    return [tool.name, { description: tool.description, args: {}, execute }]
  })

  return {
    tool: Object.fromEntries(tools),
    dispose: close,
    config: async (config: Fields) => {
      formatter = config.formatter ?? null
      const answer = await worker.hook("config", config)
      if (!answer) return report("ocbb could not add its agents. `ocbb logs` shows why.")
      apply(config, answer.edits)
      answer.problems.forEach(report)
      worker.recall = answer.recall
    },
    event: async ({ event }: Fields) => {
      const status = event.type === "session.status" && event.properties.status.type
      if (status === "retry") retrying.add(event.properties.sessionID)
      if (status === "idle") retrying.delete(event.properties.sessionID)
      const { part } = event.properties ?? {}
      if (part?.state?.status === "error") worker.notice("failed", { sessionID: part.sessionID, callID: part.callID })
      if (hello.notices.includes(event.type)) worker.notice(event.type, event.properties)
      if (!hello.events.includes(event.type)) return
      ahead.delete(event.properties.sessionID)
      worker.announce(event)
    },
    "tool.definition": async ({ toolID }: Fields, output: Fields) => {
      const own = hello.tools.find((tool) => tool.name === toolID)
      output.jsonSchema = own?.schema ?? hello.schemas[toolID] ?? output.jsonSchema
      const note = hello.notes[toolID] ?? ""
      output.description += note
      if (!hello.shortened.includes(toolID)) return
      const { description, jsonSchema: schema, parameters } = output
      const short = await worker.shortened({ name: toolID, description, note, schema, tree: parameters?.ast })
      if (short) output.description = short.description
      if (short?.schema) offerSchema(output, short.schema)
    },
    "chat.message": async (_: Fields, output: Fields) => {
      told.clear()
      toast()
      await worker.settled()
      const parts = output.parts.map(({ url, ...part }: Fields) => part)
      await worker.edit("message", { message: output.message, parts }, output)
    },
    // The host calls these three in turn for each request. One question to the worker serves them all.
    "experimental.chat.system.transform": async ({ sessionID, model }: Fields, output: Fields) => {
      const question = { sessionID, model, system: [...output.system], asker: askers.get(sessionID) }
      const early = ahead.get(sessionID)
      const plan = await ((early && same(early.question, question) && early.answer) || worker.hook("request", question))
      if (!plan) return
      apply(output, plan.system ?? [])
      plans.set(`${sessionID} ${plan.auxiliary}`, plan)
      if (!plan.auxiliary) ahead.set(sessionID, { question })
    },
    "chat.params": async ({ sessionID, agent, message }: Fields, output: Fields) =>
      apply({ message, output }, plans.get(`${sessionID} ${agent !== message.agent}`)?.params ?? []),
    "chat.headers": async ({ sessionID, agent, message }: Fields, output: Fields) => {
      apply(output, plans.get(`${sessionID} ${agent !== message.agent}`)?.headers ?? [])
      if (watched && agent === message.agent) output.headers[watched] = sessionID
    },
    "command.execute.before": (input: Fields, output: Fields) => worker.edit("command", input, output),
    "tool.execute.before": (input: Fields, { args }: Fields) => {
      worker.notice("called", { ...input, meant: args?.tool })
      return worker.edit("before", { ...input, args }, {})
    },
    "tool.execute.after": async (input: Fields, output?: Fields) => {
      const { exit, sessionId } = output?.metadata ?? {}
      const result = { output: output?.output, texts: texts(output?.content), exit, sessionId }
      if (output) await worker.edit("after", { ...input, ...result }, output)
      else worker.notice("failed", input)
    },
    "shell.env": (input: Fields, output: Fields) => worker.edit("shell", input, output),
    "experimental.text.complete": (input: Fields, { text }: Fields) => worker.hook("text", { ...input, text }),
    "experimental.session.compacting": async (input: Fields, output: Fields) => {
      ahead.delete(input.sessionID)
      await worker.settled()
      await worker.edit("compacting", { ...input, ...output }, output)
    },
    "experimental.chat.messages.transform": async (_: Fields, { messages }: { messages: Fields[] }) => {
      const asker = messages.findLast(({ info }) => info.role === "user")?.info
      if (asker) askers.set(asker.sessionID, { agent: asker.agent, model: asker.model })
      if (asker) worker.notice("step", { sessionID: asker.sessionID })
      const last = ahead.get(asker?.sessionID)
      const unchanged = last && same(last.question.asker, askers.get(asker.sessionID))
      // No other hook sees a failed call.
      for (const part of messages.at(-1)?.parts ?? [])
        if (part.state?.status === "error" && !hints.has(part.id))
          hints.set(part.id, (await worker.hook("failure", part)) ?? "")
      if (unchanged) last.answer = worker.hook("request", last.question)
      const shown = messages.flatMap((message) => {
        for (const part of message.parts) if (hints.get(part.id)) part.state.error += hints.get(part.id)
        // The model does not see the parts that the worker added to its messages, but for their `say`, as the user's.
        const own: Fields[] = message.parts.filter((part: Fields) => part.metadata?.ocbb)
        if (message.info.role === "user" || !own.length) return message
        const said = own.flatMap(({ id, metadata: { ocbb } }) =>
          ocbb.say ? { info: { ...message.info, id, role: "user" }, parts: [{ type: "text", text: ocbb.say }] } : [],
        )
        return [{ ...message, parts: message.parts.filter((part: Fields) => !own.includes(part)) }, ...said]
      })
      messages.splice(0, messages.length, ...shown)
    },
  }
}
