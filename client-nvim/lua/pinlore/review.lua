-- The review queue, as a quickfix list.

local server = require("pinlore.server")
local ui = require("pinlore.ui")

local M = {}

M.ACTIONS = { "accept", "edit", "reject", "relink", "settle", "details", "undo" }

local KEYS = { accept = "a", edit = "e", reject = "x", relink = "r", settle = "s", details = "K", undo = "u" }

local function title(items)
  return #items > 0 and "a accept  e edit  x reject  r relink  s settle  K details" or "Nothing needs a decision"
end

--- The current quickfix list, if it is the queue.
local function queue()
  local list = vim.fn.getqflist({ id = 0, context = 0, idx = 0, winid = 0, qfbufnr = 0 })
  return type(list.context) == "table" and list.context.pinlore and list or nil
end

local function entry(item)
  local memory, location = item.memory, item.memory.location
  local text = ui.headline(memory.text, item.other and 60 or 300)
  if memory.enforce then
    text = ("[rule: %s] %s"):format(memory.enforce, text)
  end
  if item.other then
    text = ("%s  ↔  %s"):format(text, ui.headline(item.other.text, 60))
  end
  return {
    filename = vim.uri_to_fname(location and location.uri or memory.uri),
    lnum = location and location.range.start.line + 1 or 1,
    text = text,
    user_data = item,
  }
end

--- Reason, place and text, between the bars by which a quickfix window colours its columns.
local function lines(wanted)
  local entries = vim.fn.getqflist({ id = wanted.id, items = 0 }).items
  local rows, widths = {}, { 0, 0 }
  for index, each in ipairs(entries) do
    local item = each.user_data
    rows[index] = item and { item.reason, ui.headline(ui.where(item.memory), 24) } or { "", "" }
    for column, cell in ipairs(rows[index]) do
      widths[column] = math.max(widths[column], vim.fn.strwidth(cell))
    end
  end
  return vim.tbl_map(function(index)
    local reason, where = unpack(rows[index])
    return vim.fn.printf("%-*S | %-*S | %s", widths[1], reason, widths[2], where, entries[index].text)
  end, vim.fn.range(wanted.start_idx, wanted.end_idx))
end

local function reload()
  local asked = queue()
  if not asked then
    return
  end
  server.request("pinlore/review", { uri = asked.context.pinlore }, function(items)
    local list = queue()
    if not list or list.id ~= asked.id then
      return
    end
    local line = list.winid ~= 0 and vim.api.nvim_win_get_cursor(list.winid)[1] or list.idx
    local at = math.max(1, math.min(line, #items))
    vim.fn.setqflist({}, "r", { id = list.id, title = title(items), items = vim.tbl_map(entry, items), idx = at })
  end)
end

--- Keeps an open queue up to date with what happens elsewhere.
M.follow = ui.settled(function()
  local list = queue()
  if list and list.winid ~= 0 and server.client() then
    reload()
  end
end)

--- On the entry under the cursor, or from another window on the current one.
function M.act(action)
  local list = queue()
  if not list then
    return ui.warn("the quickfix list is not the review queue. Run :Pinlore review.")
  end
  local index = vim.api.nvim_get_current_buf() == list.qfbufnr and vim.fn.line(".") or list.idx
  local item = vim.tbl_get(vim.fn.getqflist(), index, "user_data")
  if not item and action ~= "undo" then
    return ui.say("nothing needs a decision.")
  end
  require("pinlore.deciding")[action](item, reload)
end

function M.open(place)
  local uri = place.root and vim.uri_from_fname(place.root) or place.uri
  server.request("pinlore/review", { uri = uri }, function(items)
    if #items == 0 then
      reload()
      return ui.say("nothing needs a decision.")
    end
    vim.fn.setqflist({}, queue() and "r" or " ", {
      title = title(items),
      context = { pinlore = uri },
      items = vim.tbl_map(entry, items),
      quickfixtextfunc = lines,
    })
    vim.cmd("botright copen " .. math.max(3, math.min(#items, 10)))
  end)
end

-- Every quickfix list is shown in the same buffer, so the keys come and go with the queue.
vim.api.nvim_create_autocmd("FileType", {
  group = vim.api.nvim_create_augroup("pinlore.review", {}),
  pattern = "qf",
  callback = function(event)
    local list = queue()
    local is_queue = list and list.qfbufnr == event.buf
    for action, key in pairs(KEYS) do
      if is_queue then
        local command = ("<Cmd>Pinlore review %s<CR>"):format(action)
        vim.keymap.set("n", key, command, { buffer = event.buf, nowait = true, desc = "Pinlore: " .. action })
      elseif vim.fn.maparg(key, "n"):find("^<Cmd>Pinlore review") then
        pcall(vim.keymap.del, "n", key, { buffer = event.buf })
      end
    end
  end,
})

return M
