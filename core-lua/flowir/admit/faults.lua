-- Collects the faults of one document and turns them into a refusal.
local limits = require("flowir.limits")
local nearest = require("flowir.admit.nearest")
local pointer = require("flowir.json.pointer")
local unicode = require("flowir.portable.utf8")
local write = require("flowir.json.write")

---@alias Fault { message: string, path: string, node?: string, suggestion?: string }
---@alias Failure { code: string, message: string, path?: string, node?: string, reason?: string, faults?: Fault[] }

---@class Faults
---@field code string
---@field list Fault[]
---@field count integer all that were met, listed or not
---@field path_bytes integer
---@field work integer left for suggestions
local Faults = {}
Faults.__index = Faults

local QUOTED_BYTES, LISTED_NAMES = 60, 16
-- Every pointer under a huge key repeats it, so the list also ends when its pointers outgrow this.
local PATH_BYTES = 262144

---@param code string
---@return Faults
function Faults.new(code)
  return setmetatable({ code = code, list = {}, count = 0, path_bytes = 0, work = 200000 }, Faults)
end

---Someone's text as a message shows it.
---@param text string
---@return string
function Faults.quote(text)
  if #text > QUOTED_BYTES then text = unicode.prefix(text, QUOTED_BYTES) .. "..." end
  return write(text)
end

---@return boolean
function Faults:is_full() return #self.list >= limits.faults or self.path_bytes > PATH_BYTES end

---In a flow, the label of the node that holds a place: the step after `/1`.
local function label_at(place)
  while place and place[1] and place[1][1] do place = place[1] end
  return place and place[1] and place[1][2] == 1 and type(place[2]) == "string" and place[2] or nil
end

---@param at Place?
---@param message string
---@param suggestion? string
---@return nil
function Faults:add(at, message, suggestion)
  self.count = self.count + 1
  if self:is_full() then return nil end
  local path = pointer.format(at)
  local node = self.code == "invalid_flow" and label_at(at) or nil
  self.path_bytes = self.path_bytes + #path
  self.list[#self.list + 1] = { message = message, path = path, node = node, suggestion = suggestion }
  return nil
end

---Adds a fault for a name that is not among the valid ones.
---@param at Place?
---@param what string such as "key"
---@param name string
---@param valid string[]
---@return nil
function Faults:unknown(at, what, name, valid)
  if self:is_full() then return self:add(at, what) end
  local message, suggestion = "unknown " .. what .. " " .. Faults.quote(name), nearest(name, valid, self)
  if suggestion then
    message = message .. "; did you mean " .. write(suggestion) .. "?"
  elseif #valid > 0 and #valid <= LISTED_NAMES then
    local names = {}
    for i, each in ipairs(valid) do names[i] = Faults.quote(each) end
    message = message .. "; expected " .. (#names > 1 and "one of " or "") .. table.concat(names, ", ")
  end
  return self:add(at, message, suggestion)
end

---@param flaws Flaw[]
---@return Faults self
function Faults:add_flaws(flaws)
  for _, flaw in ipairs(flaws) do self:add(pointer.place(flaw.steps), flaw.message) end
  return self
end

---@return Failure
function Faults:refusal()
  local refusal = { code = self.code, faults = self.list }
  for key, value in pairs(self.list[1]) do refusal[key] = value end
  return refusal
end

return Faults
