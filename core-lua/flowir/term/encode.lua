-- The bytes of terms and their parameters.
local bytes = require("flowir.portable.bytes")
local json = require("flowir.json.value")
local number = require("flowir.portable.number")
local schema = require("flowir.term.schema")
local sort = require("flowir.portable.sort")

local encode = { VERSION = "sigma-pol/v2" }

local ESCAPES = { ["\\"] = "\\\\", ['"'] = '\\"', ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

---@param text string
---@return string
function encode.quote(text) return '"' .. string.gsub(text, '[\\"\n\r\t]', ESCAPES) .. '"' end

---@param value Json checked, so its keys are sorted
---@return string
function encode.parameter(value)
  local kind = json.kind(value)
  if kind == "string" then return encode.quote(value) end
  if kind == "number" then return number.format(value) end
  if kind == "boolean" then return value and "true" or "false" end
  local parts = {}
  if kind == "object" and #value.keys > 0 then
    for key, member in json.members(value) do
      parts[#parts + 1] = encode.quote(key) .. ":" .. encode.parameter(member)
    end
    return "{" .. table.concat(parts, ",") .. "}"
  end
  for i = 1, #value do parts[i] = encode.parameter(value[i]) end
  return "[" .. table.concat(parts, ",") .. "]"
end

local function sort_children(term)
  local less, children = bytes.order(), {}
  for i = 2, #term do
    children[i - 1] = term[i]
    encode.term(term[i])
  end
  sort(children, function(a, b) return less(a.encoding, b.encoding) end)
  for i, child in ipairs(children) do term[i + 1] = child end
end

---Encodes a rewritten term, and on the way sorts the children of commutative operations in place.
---Sorting here, not while rewriting, sorts a chain of nested `and`s once.
---@param term Term
---@return string # without the version
function encode.term(term)
  if term.encoding then return term.encoding end
  local operation, parts = schema.operations[term[1]], { "(" .. term[1] }
  if operation.commutative then sort_children(term) end
  for i = 2, #term do
    parts[i] = schema.parameters[schema.type_at(operation, i)] and encode.parameter(term[i]) or encode.term(term[i])
  end
  term.encoding = table.concat(parts, " ") .. ")"
  return term.encoding
end

return encode
