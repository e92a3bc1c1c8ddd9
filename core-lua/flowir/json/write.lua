-- Writes compact JSON, from JSON values and from plain tables as `json.from_lua` reads them.
local bytes = require("flowir.portable.bytes")
local number = require("flowir.portable.number")

local find, gsub, key_of = string.find, string.gsub, bytes.key

local NEEDS_ESCAPE = "[^_-\255 !#-Z%[%]%^]"
-- One anchored run is several times faster than a search that starts afresh at each byte.
local PLAIN_RUN = "^[_-\255 !#-Z%[%]%^]*"
local ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\" }
for code = 0, 31 do
  local short = ({ [8] = "b", [9] = "t", [10] = "n", [12] = "f", [13] = "r" })[code]
  local digit = string.sub("0123456789abcdef", code % 16 + 1, code % 16 + 1)
  ESCAPES[string.char(code)] = "\\" .. (short or (code < 16 and "u000" or "u001") .. digit)
end

local function quote(text)
  local _, plain = find(text, PLAIN_RUN)
  if plain < #text then text = gsub(text, NEEDS_ESCAPE, ESCAPES) end
  return '"' .. text .. '"'
end

---Appends to `out`, which holds `n` pieces, and gives the new count.
local function append(value, out, n)
  local kind = type(value)
  n = n + 1
  if kind == "string" then out[n] = quote(value)
  elseif kind == "number" then out[n] = number.format_short(value)
  elseif kind == "boolean" then out[n] = value and "true" or "false"
  elseif value.json_kind == "number" then out[n] = value.text
  elseif value.json_kind == "null" then out[n] = "null"
  elseif value.json_kind == "array" or value[1] ~= nil or next(value) == nil then
    out[n] = "["
    for i = 1, #value do
      if i > 1 then n = n + 1; out[n] = "," end
      n = append(value[i], out, n)
    end
    n = n + 1
    out[n] = "]"
  else
    local is_plain = not value.json_kind
    local keys, values = is_plain and bytes.sorted_keys(value) or value.keys, is_plain and value or value.values
    out[n] = "{"
    for i = 1, #keys do
      out[n + 1] = (i > 1 and "," or "") .. quote(keys[i]) .. ":"
      n = append(values[is_plain and keys[i] or key_of(keys[i])], out, n + 1)
    end
    n = n + 1
    out[n] = "}"
  end
  return n
end

---@param value Json|table
---@return string
return function(value)
  local out = {}
  append(value, out, 0)
  return table.concat(out)
end
