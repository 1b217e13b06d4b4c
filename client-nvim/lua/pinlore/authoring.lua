-- Asking for a memory's words, and for what to protect.

local server = require("pinlore.server")
local ui = require("pinlore.ui")

local M = {}

M.KINDS = { "decision", "constraint", "pitfall", "convention", "security", "fact", "preference", "state" }
M.PROTECTIONS = { "signature", "compatible", "content" }

local MEANINGS = {
  signature = "Signature: its name, parameters, defaults and types stay as they are",
  compatible = "Compatible: it may change, so long as every existing call works",
  content = "Content: its code stays as it is; comments and layout may change",
}

--- A refused text comes back in the box, after the reason.
local function ask_and_send(prompt, default, command, argument, done)
  ui.ask(prompt, default, function(text)
    server.command(command, vim.tbl_extend("force", argument, { text = text }), done, function(reason)
      ui.warn(reason)
      ask_and_send(prompt, text, command, argument, done)
    end)
  end)
end

--- Send `pinlore.record`, `pinlore.edit` or `pinlore.supersede`, once it has its text.
function M.run(command, argument, done)
  if argument.text then
    return server.command(command, argument, done)
  elseif command == "pinlore.record" then
    local target = (argument.anchors or {})[1]
    local where = target and " on " .. ui.headline(target:match("::(.+)") or target, 40) or ""
    local kind = (argument.kind or "decision"):gsub("^%l", string.upper)
    return ask_and_send(("%s%s: "):format(kind, where), nil, command, argument, done)
  end
  server.request("pinlore/history", argument, function(history)
    if history.memory.text:find("%c") then -- An input box has one line, so a longer text is edited as a file.
      return server.command(command, argument, done)
    end
    local prompt = command == "pinlore.edit" and "Reword it: " or "Replace it with: "
    ask_and_send(prompt, history.memory.text, command, argument, done)
  end)
end

function M.protect(argument, protection)
  local function send(choice)
    server.command("pinlore.protect", vim.tbl_extend("force", argument, { protect = choice.protect }))
  end
  if protection then
    return send({ protect = protection })
  end
  local choices = vim.tbl_map(function(protect)
    return { protect = protect, label = MEANINGS[protect] }
  end, M.PROTECTIONS)
  ui.pick("What must not change?", choices, send)
end

return M
