-- A node's result: text or a typed value.
local json = require("flowir.json.value")
local write = require("flowir.json.write")

---@alias ToolCall { name: string, arguments: string }

---@class Result
---@field value Json text is held as a string, which is how data and decision nodes read it
---@field is_text? boolean
---@field tool_calls? ToolCall[]

local result = {}

---@param given Result
---@return string # its text, or compact JSON
function result.content(given) return given.is_text and given.value or write(given.value) end

---@param given Result
---@return boolean # whether it is a typed `{}` or `[]`
function result.is_empty(given)
  local value = given.value
  return json.kind(value) == "array" and #value == 0 or json.kind(value) == "object" and #value.keys == 0
end

---@param results Result[]
---@return JsonArray
function result.values(results)
  local values = json.array()
  for i, each in ipairs(results) do values[i] = each.value end
  return values
end

return result
