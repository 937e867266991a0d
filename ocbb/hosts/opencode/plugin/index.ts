// The ocbb plugin for OpenCode v1 and v2. It only relays: every decision is made by the Python worker.

import { server } from "./v1"
import { setup } from "./v2"

const ID: string = "__ID__"

export default { id: ID, server, setup }
