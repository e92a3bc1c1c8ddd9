-- Places in a document. They are cheap to make, and become JSON Pointers only when something is wrong.
local pointer = {}

---The parent place and a key or 0-based index. The root is nil.
---@alias Place { [1]: Place?, [2]: string|integer }

local ESCAPES = { ["~"] = "~0", ["/"] = "~1" }

---@param step string|integer
---@return string
local function format_step(step)
  if type(step) == "number" then return string.format("/%d", step) end
  return "/" .. string.gsub(step, "[~/]", ESCAPES)
end

---@param place Place?
---@return string
function pointer.format(place)
  local steps = {}
  while place do
    table.insert(steps, 1, format_step(place[2]))
    place = place[1]
  end
  return table.concat(steps)
end

---@param steps (string|integer)[]
---@return Place?
function pointer.place(steps)
  local place
  for _, step in ipairs(steps) do place = { place, step } end
  return place
end

return pointer
