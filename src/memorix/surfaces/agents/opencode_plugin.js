// Hands OpenCode's events to `memorix hook`. Where Memorix is missing, it does nothing.
// `memorix setup` writes this file, and `memorix uninstall` removes it.
import { execFile } from "node:child_process"

const [program, ...options] = ["memorix"]
const TOOLS = /^(read|edit|multiedit|write|apply_patch|bash|shell)$|memorix/

// `opencode run` puts quotes around an argument that holds a space.
const unquoted = (text) =>
  process.argv.includes("run") && /^".*"$/s.test(text) ? text.slice(1, -1).replaceAll('\\"', '"') : text

export const Memorix = async ({ client, directory }) => {
  const sessions = new Map()
  const running = new Set()

  const hook = (event, session, fields) => {
    const said = new Promise((resolve) => {
      const line = [...options, "hook", "--agent", "opencode"]
      const child = execFile(program, line, { timeout: 60_000, windowsHide: true }, (_, out) => resolve(out))
      const input = { hook_event_name: event, cwd: directory, ...session.ids, ...fields }
      child.stdin.on("error", () => {}).end(JSON.stringify(input))
    })
      .then((out) => JSON.parse(out).hookSpecificOutput.additionalContext)
      .catch(() => "")
      .finally(() => running.delete(said))
    running.add(said)
    return said
  }

  // A subagent has a session of its own, and belongs to the conversation of the topmost one.
  const sessionOf = async (id) => {
    if (!sessions.has(id)) {
      const parent = (await client.session.get({ path: { id } }).catch(() => {}))?.data?.parentID
      const ids = parent ? { ...(await sessionOf(parent)).ids, agent_id: id } : { session_id: id }
      sessions.set(id, { ids })
    }
    return sessions.get(id)
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const session = await sessionOf(sessionID)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => unquoted(part.text)).join("\n")
      const start = session.ids.agent_id ? "SubagentStart" : "SessionStart"
      const said = [session.started ? "" : await hook(start, session)]
      session.started = true
      said.push(await hook("UserPromptSubmit", session, { prompt }))
      const text = said.filter(Boolean).join("\n\n")
      if (text && parts.length) {
        const id = `${parts.at(-1).id}m` // parts are ordered by their ids
        parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text })
      }
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!result || !TOOLS.test(tool)) return
      const response = { output: result.output, content: result.content, exit_code: result.metadata?.exit }
      const fields = { tool_name: tool, tool_input: args, tool_response: response }
      const text = await hook("PostToolUse", await sessionOf(sessionID), fields)
      if (text && result.content) result.content.push({ type: "text", text })
      else if (text) result.output += `\n\n${text}`
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      ;(await sessionOf(sessionID)).answer = text
    },
    "experimental.session.compacting": async ({ sessionID }) => {
      await hook("PreCompact", await sessionOf(sessionID))
    },
    event: async ({ event }) => {
      const session = event.type === "session.idle" && sessions.get(event.properties.sessionID)
      if (!session || session.ids.agent_id) return
      const { answer } = session
      session.answer = undefined
      await hook("Stop", session, { last_assistant_message: answer })
    },
    dispose: () => Promise.all(running),
  }
}
