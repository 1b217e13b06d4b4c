-- :checkhealth pinlore

local M = {}

local WAIT_MS = 10000

local function check_project(project)
  local health = vim.health
  health.start(vim.fn.fnamemodify(vim.uri_to_fname(project.root), ":~"))
  health.ok(("Memories: %d, rules: %d, to review: %d"):format(project.memories, project.rules, project.review))
  for _, warning in ipairs(project.warnings) do
    health.warn(warning, '"pinlore doctor" says more.')
  end
  for _, job in ipairs(project.jobs) do
    if job.state == "failed" then
      health.warn(("Background %s failed: %s"):format(job.name, job.detail), '"pinlore doctor" says more.')
    end
  end
end

function M.check()
  local health = vim.health
  health.start("Pinlore")
  if vim.fn.has("nvim-0.11") == 0 then
    return health.error("It needs Neovim 0.11 or newer.")
  elseif vim.fn.exists(":Pinlore") ~= 2 then
    return health.error("It is not set up.", 'Call require("pinlore").setup() in init.lua.')
  end
  local server = require("pinlore.server")
  local executable, missing = server.executable()
  if not executable then
    return health.error("There is " .. missing, ":help pinlore-install")
  end
  local client, place = server.client(), require("pinlore.place").here()
  if not (client or place.root) then
    return health.info(("%s starts when you open a file in a git repository."):format(executable))
  end
  client = server.connect(place) or client
  local answer = client and client:request_sync("pinlore/status", vim.empty_dict(), WAIT_MS)
  if not answer or answer.err then
    local log = "Its log is " .. vim.lsp.log.get_filename()
    local reason = answer and answer.err.message or ('"%s lsp" does not answer.'):format(executable)
    return health.error(reason, { log, 'Run "pinlore doctor" in a terminal.' })
  end
  health.ok(("Version %s is running: %s"):format(vim.tbl_get(client, "server_info", "version") or "?", executable))
  vim.iter(answer.result):each(check_project)
end

return M
