-- Strings as bytes: their order, and their use as table keys.
local sort = require("flowir.portable.sort")

local byte, char, find, gsub, sub = string.byte, string.char, string.find, string.gsub, string.sub

local bytes = {}

local function native_less(a, b) return a < b end

local function portable_less(a, b)
  local at, shorter = 1, math.min(#a, #b)
  -- Shared prefixes are skipped in blocks, which the VM compares natively.
  local block = 4096
  while block >= 8 do
    while at + block <= shorter and sub(a, at, at + block - 1) == sub(b, at, at + block - 1) do at = at + block end
    block = block / 8
  end
  for i = at, shorter do
    local x, y = byte(a, i), byte(b, i)
    if x ~= y then return x < y end
  end
  return #a < #b
end

local native_is_bytewise = native_less("a\nb", "a b") and native_less("z", "\195\169")
  and native_less("a\0b", "a\0c") and native_less("a", "a\0") and native_less("a\0z", "a\1")

---The order by unsigned bytes. The locale is probed on each call, as a host may change it at any time.
---@return fun(a: string, b: string): boolean less
function bytes.order()
  local plain_locale = native_less("B", "a") and native_less("a c", "ab") and native_less("Z", "_")
  return native_is_bytewise and plain_locale and native_less or portable_less
end

---@param list string[]
---@return string[] list sorted in place
function bytes.sort(list) return sort(list, bytes.order()) end

---@param map table<string, any> keyed by names of our own
---@return string[]
function bytes.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = key end
  return bytes.sort(keys)
end

local function escape_low(low) return "\16" .. char(byte(low) + 32) end

---A table key for any text. fengari confuses keys that hold bytes below 0x10, so there they are escaped.
---@type fun(text: string): string
bytes.key = function(text) return text end
if ({ [char(1, 35)] = true })[char(18, 3)] then
  bytes.key = function(text)
    if not find(text, "[^\17-\255]") then return text end
    return (gsub(text, "[^\17-\255]", escape_low))
  end
end

return bytes
