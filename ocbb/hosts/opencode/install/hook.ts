// A hook for OpenCode v1 and v2. It pipes a JSON payload to a command.

type Fields = Record<string, any>
type Hook = {
  id: string
  name: string
  when: "before" | "after" | "event"
  command: string
  seconds: number
  tools: string[]
  regex: string | null
  // The event's name, and the host's events that stand for it.
  event: string | null
  events: Record<string, string[]>
  // v2's names for tools that v1 calls otherwise.
  aliases: Record<string, string>
}

const HOOK: Hook = JSON.parse("__HOOK__")
const KEPT = 8000
// ocbb's edit tool goes by either name, depending on the config and the model.
const EDIT_NAMES: Record<string, string[]> = {
  edit: ["hashline_edit"],
  hashline_edit: ["edit"],
}

/** Run the command. The result is null if it succeeded, and otherwise the words for the model. */
function run(host: string, directory: string, fields: Fields): Promise<string | null> {
  const { spawn } = process.getBuiltinModule("node:child_process")
  const payload = { version: 1, hook: HOOK.name, event: HOOK.event ?? HOOK.when, host, directory, ...fields }
  const group = process.platform !== "win32"
  // An event's command may outlive the host, when a pipe would be closed under it.
  const output = HOOK.when === "event" ? "ignore" : "pipe"
  return new Promise((resolve) => {
    const options = { cwd: directory, shell: true, detached: group, windowsHide: true }
    const child = spawn(HOOK.command, { ...options, stdio: ["pipe", output, output] })
    const said = ["", ""]
    const finish = (failure: string | null) => {
      clearTimeout(timer)
      resolve(failure && `Hook ${HOOK.name} ${failure}. ${said[1].trim() || said[0].trim()}`.trim())
    }
    const timer = setTimeout(() => {
      finish(`did not finish in ${HOOK.seconds} s`)
      try {
        process.kill(group ? -child.pid! : child.pid!, "SIGKILL")
      } catch {}
    }, HOOK.seconds * 1000)
    for (const [index, stream] of [child.stdout, child.stderr].entries())
      stream?.setEncoding("utf8").on("data", (text: string) => (said[index] = (said[index] + text).slice(-KEPT)))
    child.on("error", (error) => finish(`could not start (${error.message})`))
    child.on("exit", (code, signal) => {
      if (code === 0) return finish(null)
      // Wait for the last words, but not for a background job that holds the pipes.
      const failed = () => finish(`exited with ${signal ?? code}`)
      child.on("close", failed)
      setTimeout(failed, 1000).unref()
    })
    child.stdin!.on("error", () => {}).end(JSON.stringify(payload) + "\n")
  })
}

async function onTool(host: string, directory: string, own: string, call: Fields) {
  const tool = Object.hasOwn(HOOK.aliases, own) ? HOOK.aliases[own] : own
  const all = !HOOK.tools.length && HOOK.regex === null
  const regex = HOOK.regex === null ? null : new RegExp(HOOK.regex)
  const named = (name: string) => HOOK.tools.includes(name.toLowerCase()) || regex?.test(name)
  const edits = Object.hasOwn(EDIT_NAMES, tool)
  if (!all && ![tool, own, ...(edits ? EDIT_NAMES[tool] : [])].some(named)) return null
  const failures: string[] = []
  const edited = edits ? editedPaths(call.args) : []
  for (const path of edited.length ? edited : [call.args?.filePath ?? call.args?.path]) {
    const failure = await run(host, directory, { tool, path, ...call })
    if (failure && HOOK.when === "before") throw new Error(`The call was blocked. ${failure}`)
    if (failure) failures.push(failure)
  }
  return failures.join("\n") || null
}

/** Every file that an edit names, new names included. A model may send a list as a JSON string. */
function editedPaths(value: unknown): string[] {
  if (typeof value === "string" && /^\s*[[{]/.test(value)) {
    try {
      return editedPaths(JSON.parse(value))
    } catch {}
  }
  if (!value || typeof value !== "object") return []
  const paths = Object.entries(value).flatMap(([key, item]) => {
    if (/^(file_?path|path|file|file_?name|rename|to)$/i.test(key) && typeof item === "string") return [item]
    return Array.isArray(value) || key === "files" || key === "edits" ? editedPaths(item) : []
  })
  return [...new Set(paths)].filter(Boolean)
}

async function server({ directory }: Fields): Promise<Fields> {
  const running = new Set<Promise<unknown>>()
  return {
    before: {
      "tool.execute.before": ({ tool, sessionID, callID }: Fields, { args }: Fields) =>
        onTool("v1", directory, tool, { sessionID, callID, args }),
    },
    after: {
      "tool.execute.after": async ({ tool, sessionID, callID, args }: Fields, result: Fields) => {
        // An MCP tool's result is still a list of parts here.
        const output = result.output ?? textOf(result.content)
        const failure = await onTool("v1", directory, tool, { sessionID, callID, args, output })
        if (failure && result.output === undefined) result.content.push({ type: "text", text: failure })
        else if (failure) result.output += `\n\n${failure}`
      },
    },
    event: {
      event: async ({ event: { type, properties: data } }: Fields) => {
        if (!HOOK.events.v1.includes(type)) return
        const job = run("v1", directory, { sessionID: data?.sessionID, data })
        running.add(job)
        await job.finally(() => running.delete(job))
      },
      dispose: () => Promise.all(running),
    },
  }[HOOK.when]
}

async function setup(ctx: Fields) {
  if (!ctx.tool) return // v1 calls this too
  const { directory } = ctx.location
  if (HOOK.when === "event") return listen(ctx, directory)
  await ctx.tool.hook(`execute.${HOOK.when}`, async (call: Fields) => {
    const { tool, sessionID, id: callID, input: args, result } = call
    if (HOOK.when === "after" && call.status !== "completed") return
    const failure = await onTool("v2", directory, tool, { sessionID, callID, args, output: textOf(result?.content) })
    if (failure) call.result = { ...result, content: [...result.content, { type: "text", text: `\n\n${failure}` }] }
  })
}

function listen(ctx: Fields, directory: string) {
  const running = new Set<Promise<unknown>>()
  const stop = new AbortController()
  // One stream carries the events of every open project, and many name only their session.
  const seenHere = new Set<string>()
  const handle = async ({ location, data }: Fields) => {
    const sessionID = data?.sessionID
    if (!location && sessionID) {
      const session = await ctx.session.get({ sessionID }).catch(() => null)
      if (session ? session.location.directory !== directory : !seenHere.has(sessionID)) return
    }
    await run("v2", directory, { sessionID, data })
  }
  const pump = async () => {
    for await (const event of ctx.event.subscribe({ signal: stop.signal })) {
      if (event.location && event.location.directory !== directory) continue
      if (event.location && event.data?.sessionID) seenHere.add(event.data.sessionID)
      if (!HOOK.events.v2.includes(event.type)) continue
      const job = handle(event).catch(() => {})
      running.add(job)
      job.finally(() => running.delete(job))
    }
  }
  pump().catch(() => {})
  return async () => {
    stop.abort()
    await Promise.all(running)
  }
}

function textOf(parts?: Fields[]) {
  return parts?.map((part) => part.text ?? "").join("")
}

export default { id: HOOK.id, server, setup }
