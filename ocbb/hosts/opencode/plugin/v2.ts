// OpenCode v2.

import { type Fields, invoke, print, texts } from "./common"
import { connect, type Relay } from "./worker"

// The hooks in which a throw ends the turn with that error.
const FAILING_HOOKS = ["context", "compaction", "experimental.idle"]

// What v2 is told that a tool takes. Given the real schema, it would refuse, drop or reinterpret arguments before the
// worker, which checks every call, could read them. The model gets the real schema with each request.
const ANY_ARGUMENTS = { type: "object" }

/**
 * Let OpenCode work without ocbb, but end each turn with the reason, since no gate has judged it.
 * Had setup thrown, v2 would drop every hook, and `opencode run` would show nothing and exit 0.
 */
async function reportFailedStart(ctx: Fields, message: string) {
  print(message)
  const fail = () => Promise.reject(new Error(message))
  await ctx.session.hook("experimental.idle", async ({ sessionID }: Fields) => {
    if (!(await ctx.session.get({ sessionID })).parentID) await fail()
  })
  // The doctor and `ocbb thread` look for this command, because the host lists the plugin as active.
  await ctx.command.transform((commands: Fields) => commands.add({ name: "ocbb-failed", description: message, execute: fail }))
}

export async function setup(ctx: Fields) {
  if (!ctx.tool) return // v1 calls this too
  const { directory, project } = ctx.location
  const api = (path: string, argument: unknown) => invoke(ctx, path, argument)
  const connection = await connect(globalThis, "v2", directory, project.directory, api).catch((error) =>
    reportFailedStart(ctx, error.message),
  )
  if (!connection) return
  const { worker, hello, close } = connection
  hello.problems.forEach(print)

  // Why each session's turn must fail. The error of a turn is the only thing that `opencode run` shows of a plugin.
  const failures = new Map<string, string>()
  worker.onFailure = async (message, hook, sessionID) => {
    print(message)
    try {
      if (hook === "event") {
        // The turn is over.
        if (sessionID) await ctx.session.synthetic({ sessionID, text: hello.unsent, description: message, resume: false })
        return
      }
      for (; sessionID; sessionID = (await ctx.session.get({ sessionID })).parentID) failures.set(sessionID, message)
    } catch {} // the session was deleted
  }

  const relay = ({ sessionID, agent, messageID, id, signal }: Fields): Relay => ({
    permission: async (question) => {
      // An interrupt closes only the questions of v2's own tools. Rejecting one that is left would end a later turn.
      const withdraw = async () => {
        const open = (await ctx.permission.list({ sessionID })).find(({ source }: Fields) => source?.id === id)
        if (open) await ctx.permission.reply({ sessionID, requestID: open.id, decision: "reject" })
      }
      const onAbort = () => withdraw().catch(() => {}) // it was answered meanwhile
      signal?.throwIfAborted()
      signal?.addEventListener("abort", onAbort)
      return ctx.permission
        .assert({ ...question, sessionID, agent, source: { type: "tool", messageID, id } })
        .finally(() => signal?.removeEventListener("abort", onAbort))
    },
    rules: async () => {
      const [owner, session] = await Promise.all([ctx.agent.get({ agentID: agent }), ctx.session.get({ sessionID })])
      return [...owner.data.permissions, ...(session.permissions ?? [])]
    },
  })
  await ctx.tool.transform((tools: Fields) => {
    for (const tool of hello.tools) {
      const { name, description, permission } = tool
      const execute = (args: Fields, context: Fields) =>
        worker.call(tool, { args, session: context.sessionID }, relay(context), context.signal)
      tools.add({ name, description, input: ANY_ARGUMENTS, options: { codemode: false, permission }, execute })
    }
    for (const [name, note] of Object.entries(hello.notes))
      if (tools.get(name)) tools.update(name, (tool: Fields) => void (tool.description += note))
    // v2 drops any argument that a tool's registered schema lacks.
    for (const [name, schema] of Object.entries(hello.accepted))
      if (tools.get(name)) tools.update(name, (tool: Fields) => void (tool.input = schema))
    const native = hello.nested.length && tools.get("subagent")?.execute
    const execute = (args: Fields, context: Fields) =>
      hello.nested.includes(context.agent)
        ? worker.request("delegate", { args, session: context.sessionID }, relay(context), context.signal)
        : native(args, context)
    if (native) tools.update("subagent", (tool: Fields) => void (tool.execute = execute))
  })
  const { team } = hello
  await ctx.agent.transform((agents: Fields) => {
    for (const name of team.removed) agents.remove(name)
    for (const [name, { fields, rules }] of Object.entries<Fields>(team.agents))
      agents.update(name, (agent: Fields) => void Object.assign(agent, fields).permissions.push(...rules))
    if (team.default) agents.default(team.default)
  })
  // v2 runs transforms in the order of their registration, and registers the one for the user's config after this
  // plugin has started. The rules that must follow the user's are therefore registered later.
  let bound: { rules: string; dispose: () => Promise<void> } | undefined
  let binding = Promise.resolve()
  const bind = (always: boolean) => {
    const register = async () => {
      const bindings: Fields = (await worker.hook("bindings", {})) ?? team.bindings
      const [previous, rules] = [bound, JSON.stringify(bindings)]
      if (!always && previous?.rules === rules) return
      const { dispose } = await ctx.agent.transform((agents: Fields) => {
        for (const [name, added] of Object.entries(bindings))
          if (!added) agents.remove(name)
          else if (agents.get(name)) agents.update(name, (agent: Fields) => void agent.permissions.push(...added))
      })
      bound = { rules, dispose }
      await previous?.dispose()
    }
    return (binding = binding.then(register, register))
  }
  await ctx.mcp.transform((servers: Fields) => Object.entries(team.servers).forEach((entry) => servers.set(...entry)))
  await ctx.skill.transform((skills: Fields) => {
    for (const skill of team.skills) if (!skills.get(skill.id)) skills.add(skill)
  })
  await ctx.command.transform((commands: Fields) => {
    for (const { name, description } of team.commands) {
      const execute = (event: Fields) => worker.request("hook", { name: "command", event: { ...event, name } })
      commands.add({ name, description, execute })
    }
  })
  await ctx.tool.hook("execute.before", (event: Fields) => {
    const { input, ...call } = event
    worker.notice("called", call)
    return worker.edit("before", event, event)
  })
  await ctx.tool.hook("execute.after", (event: Fields) => {
    const { result, error, ...call } = event
    const { exit, sessionID: child } = result?.metadata ?? {}
    if (result) event.result = { ...result, content: result.content?.map((item: Fields) => ({ ...item })) ?? [] }
    const failure = { error: error?.message, cause: error?.error?.message }
    return worker.edit("after", { ...call, ...failure, texts: texts(event.result?.content), exit, child }, event)
  })
  await ctx.shell.hook("create.before", (event: Fields) => worker.edit("shell", { command: event.command }, event))
  const ownEdit = hello.tools.find((tool) => tool.name === "edit")
  for (const [name, filter] of hello.hooks) {
    const hook = async (event: Fields) => {
      if (name === "prompt") await worker.settled()
      if (name === "context") worker.notice("step", { sessionID: event.sessionID })
      await (name === "prompt" || !bound ? bind(false) : binding)
      const { messages, system, tools, ...rest } = event
      // v2 gives newer GPT models `patch` and takes `edit` away, even when that is ocbb's tool.
      if (ownEdit && tools?.patch) tools.edit ??= { description: ownEdit.description, input: ownEdit.schema }
      for (const tool of hello.tools) if (tools?.[tool.name]) tools[tool.name].input = tool.schema
      for (const [tool, schema] of Object.entries(hello.schemas)) if (tools?.[tool]) tools[tool].input = schema
      for (const own of hello.shortened.filter((own: string) => tools?.[own])) {
        const { description, input: schema } = tools[own]
        const short = await worker.shortened({ name: own, description, note: hello.notes[own], schema })
        if (short) tools[own] = { ...tools[own], description: short.description, input: short.schema }
      }
      if (messages) event.messages = messages.filter(({ content }: Fields) => content?.[0]?.text !== hello.unsent)
      const brief = { latest: messages?.slice(-20).map(({ id }: Fields) => id), tools: Object.keys(tools ?? {}) }
      await worker.edit(name, { ...rest, ...brief, system: texts(system) }, event)
      const failure = FAILING_HOOKS.includes(name) && failures.get(event.sessionID)
      if (!failure) return
      failures.delete(event.sessionID)
      throw new Error(failure)
    }
    await ctx.session.hook(name, hook, filter)
  }
  const ended = new AbortController()
  const rebind = async () => {
    for await (const { type } of ctx.event.subscribe({ types: ["plugin.updated"], signal: ended.signal }))
      if (type === "plugin.updated") await bind(true)
  }
  rebind().catch(() => {}) // each prompt binds as well
  const listen = async () => {
    // OpenCode 2.1 ignores `types`.
    const types = [...new Set([...hello.events, ...hello.notices])]
    for await (const event of ctx.event.subscribe({ types, signal: ended.signal })) {
      if (hello.notices.includes(event.type)) worker.notice(event.type, event.data ?? {})
      if (hello.events.includes(event.type)) worker.announce(event)
    }
  }
  listen().catch((error) => ended.signal.aborted || print(`ocbb no longer gets OpenCode's events: ${error?.message}`))
  return () => {
    ended.abort()
    return close()
  }
}
