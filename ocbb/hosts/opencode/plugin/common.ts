// Reaching into the host's objects.

export type Fields = Record<string, any>
// Sets the field at a path. null removes it.
export type Edit = [path: (string | number)[], value: unknown]

export function apply(target: Fields, edits: Edit[]) {
  for (const [path, value] of edits) {
    const owner = path.slice(0, -1).reduce((node: Fields, key) => (node[key] ??= {}), target)
    if (value === null) delete owner[path.at(-1)!]
    else if (!Reflect.set(owner, path.at(-1)!, value)) Reflect.defineProperty(owner, path.at(-1)!, { value })
  }
}

/** Call the method, or read the field, at a dotted path. */
export async function invoke(root: Fields, path: string, argument: unknown) {
  if (path === "print") return print(argument as string)
  const keys = path.split(".")
  const owner = keys.slice(0, -1).reduce((node, key) => node[key], root)
  const member = owner[keys.at(-1)!]
  return typeof member === "function" ? member.call(owner, argument) : member
}

/** Print a problem, unless that would draw over the terminal UI. */
export function print(message: string) {
  if (!process.stderr.isTTY || process.argv.some((word) => word === "run" || word === "serve")) console.error(message)
}

/** The text of each item of a result, without its images. */
export function texts(content?: Fields[]) {
  return content?.map((item) => item.text ?? null)
}
