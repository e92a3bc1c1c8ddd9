-- Reads a JSON string that is more than plain ASCII.
local unicode = require("flowir.portable.utf8")

local byte, find, match, sub = string.byte, string.find, string.match, string.sub

local ESCAPES = { ['"'] = '"', ["\\"] = "\\", ["/"] = "/", b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }
local QUOTE_BACKSLASH_OR_CONTROL = "[^ !#-Z%[%]%^_-\255]"

local function code_unit(text, at)
  local hex = match(text, "^\\u(%x%x%x%x)", at)
  return hex and tonumber(hex, 16)
end

---@param text string
---@param at integer just after the opening quote
---@return string? value nil on a syntax error; always valid UTF-8
---@return integer after or where the error is
---@return string? problem the syntax error, or a flaw in a string that is well formed
return function(text, at)
  local parts, count, flaw = {}, 0, nil
  while true do
    local stop = find(text, QUOTE_BACKSLASH_OR_CONTROL, at)
    if not stop then return nil, #text + 1, "a string is not closed" end
    if stop > at then
      count = count + 1
      parts[count] = sub(text, at, stop - 1)
    end
    local mark = byte(text, stop)
    if mark == 34 then
      local value = table.concat(parts)
      if unicode.is_valid(value) then return value, stop + 1, flaw end
      return string.gsub(value, "[\128-\255]", "?"), stop + 1, "is not valid UTF-8"
    end
    if mark ~= 92 then return nil, stop, "a control character in a string must be escaped" end
    local character = ESCAPES[sub(text, stop + 1, stop + 1)]
    at = stop + 2
    if not character then
      local code = code_unit(text, stop)
      if not code then return nil, stop, "a string has an invalid escape" end
      at = stop + 6
      if code >= 0xD800 and code <= 0xDFFF then
        local low = code < 0xDC00 and code_unit(text, at)
        if low and low >= 0xDC00 and low <= 0xDFFF then
          code, at = 0x10000 + (code - 0xD800) * 1024 + low - 0xDC00, at + 6
        else
          code, flaw = 0xFFFD, "holds half of a surrogate pair"
        end
      end
      character = unicode.encode(code)
    end
    count = count + 1
    parts[count] = character
  end
end
