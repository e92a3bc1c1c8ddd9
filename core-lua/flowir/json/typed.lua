-- Typed values: strict JSON within the bounds on size and depth.
local json = require("flowir.json.value")
local key_of = require("flowir.portable.bytes").key
local limits = require("flowir.limits")
local parse = require("flowir.json.parse")
local pointer = require("flowir.json.pointer")
local write = require("flowir.json.write")

local typed = {}

---The steps to the first thing inside more than `room` arrays and objects.
local function too_deep(container, room)
  local keys = container.keys
  for i = 1, keys and #keys or #container do
    local child = container[i]
    if keys then child = container.values[key_of(keys[i])] end
    local steps = room == 0 and {} or type(child) == "table" and too_deep(child, room - 1)
    if steps then
      table.insert(steps, 1, keys and keys[i] or i - 1)
      return steps
    end
  end
  return nil
end

---@param value Json
---@return Flaw?
function typed.excess_depth(value)
  local steps = type(value) == "table" and too_deep(value, limits.value_depth)
  if not steps then return nil end
  local message = "nothing in a typed value or flow may be inside more than %d arrays and objects"
  return { message = string.format(message, limits.value_depth), steps = steps }
end

---@param value Json
---@return Flaw? # the bound that the value breaks
function typed.excess(value)
  local deep = typed.excess_depth(value)
  if deep then return deep end
  -- Compact text is never longer than the text that was parsed.
  local is_short = json.kind(value) == "array" and value.source and value.to - value.from < limits.value_bytes
  if not is_short and #write(value) > limits.value_bytes then
    local message = "a typed value or flow may take at most %d bytes as compact JSON"
    return { message = string.format(message, limits.value_bytes), steps = {} }
  end
  return nil
end

---@param text string
---@return Json? value nil when refused; it may be `false`
---@return Failure? refusal
function typed.parse(text)
  local value, flaws = parse(text, limits.value_depth + 1)
  local flaw = flaws[1] or typed.excess(value)
  if not flaw then return value end
  return nil, { code = "invalid_json", message = flaw.message, path = pointer.format(pointer.place(flaw.steps)) }
end

return typed
