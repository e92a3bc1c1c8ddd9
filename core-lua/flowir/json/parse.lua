-- A strict RFC 8259 parser. Well-formed JSON that we refuse (a duplicate key, a lone surrogate, bad UTF-8, an
-- infinite number, deep nesting) is a flaw: parsing goes on, so that the caller can tell which document it is in.
local bytes = require("flowir.portable.bytes")
local json = require("flowir.json.value")
local limits = require("flowir.limits")
local number = require("flowir.portable.number")
local unescape = require("flowir.json.unescape")

local byte, find, match, sub = string.byte, string.find, string.match, string.sub
local key_of = bytes.key

---@alias Flaw { message: string, steps: (string|integer)[] }

---@class Parser
---@field text string
---@field max_depth integer
---@field steps (string|integer)[] the way to the value being read
---@field flaws Flaw[]
---@field recent table<string, { spelling: string, array: JsonArray, depth: integer }> by key
---@field tiny table<string, Json> by spelling; a table for each would take a hundred times their text

local PLAIN_STRING = '^"([_-\127 !#-Z%[%]%^]*)"'
local SHARED_BYTES = { min = 64, max = 4096 }
local TINY_BYTES = 4
local LITERALS = { [116] = { "true", true }, [102] = { "false", false }, [110] = { "null", json.null } }

local function fail(at, message)
  error({ message = string.format("%s at byte %d", message, at - 1) })
end

local function flag(parser, depth, message)
  if #parser.flaws >= limits.faults then return end
  local steps = {}
  for i = 1, depth do steps[i] = parser.steps[i] end
  parser.flaws[#parser.flaws + 1] = { message = message, steps = steps }
end

---The next byte that is not white space, and its position.
local function peek(text, at)
  at = find(text, "[^ \t\n\r]", at) or #text + 1
  return byte(text, at) or -1, at
end

local function read_string(parser, at, depth, what)
  local _, last, plain = find(parser.text, PLAIN_STRING, at)
  if plain then return plain, last + 1 end
  local value, after, problem = unescape(parser.text, at + 1)
  if not value then fail(after, problem) end
  if problem then flag(parser, depth, what .. problem) end
  return value, after
end

local function read_number(parser, at, depth)
  local text = parser.text
  local whole = match(text, "^%-?[1-9]%d*", at) or match(text, "^%-?0", at) or fail(at, "expected a value")
  local after = at + #whole
  if byte(text, after) == 46 then after = after + #(match(text, "^%.%d+", after) or fail(after, "expected digits")) end
  local power = match(text, "^[eE][+-]?%d+", after)
  if power then after = after + #power end
  local spelling = sub(text, at, after - 1)
  if (power or #whole > 300) and math.abs(number.parse(spelling)) == number.INFINITY then
    flag(parser, depth, "the number is too large for a double")
  end
  local value = parser.tiny[spelling] or { json_kind = "number", text = spelling }
  if #spelling <= TINY_BYTES then parser.tiny[spelling] = value end
  return value, after
end

---Steps over an array or object without recursion. It is refused anyway, so only its brackets are checked.
local function skip_container(parser, at, depth)
  local text, open = parser.text, 0
  repeat
    at = find(text, '[%[%]{}"]', at) or fail(#text + 1, "an array or object is not closed")
    local mark = byte(text, at)
    if mark == 34 then
      at = select(2, read_string(parser, at, depth, "the string "))
    else
      open, at = open + ((mark == 91 or mark == 123) and 1 or -1), at + 1
    end
  until open == 0
  return json.null, at
end

local read_value

local function read_array(parser, at, depth)
  local text, steps, array, count = parser.text, parser.steps, { json_kind = "array" }, 0
  local mark = byte(text, at) or -1
  if mark <= 32 then mark, at = peek(text, at) end
  if mark == 93 then return array, at + 1 end
  while true do
    steps[depth] = count
    count = count + 1
    local item
    item, at = read_value(parser, at, depth)
    if type(item) == "table" and item.keys and item.keys[1] == nil then
      item = parser.tiny["{}"] or item
      parser.tiny["{}"] = item
    end
    array[count] = item
    mark = byte(text, at) or -1
    if mark <= 32 then mark, at = peek(text, at) end
    if mark == 93 then return array, at + 1 end
    if mark ~= 44 then fail(at, "expected ',' or ']'") end
    at = at + 1
  end
end

---An array spelt like the last one under the same key, as a flow's policies often are, is shared and not read again.
local function read_member(parser, slot, at, depth)
  local text, recent, flaw_count = parser.text, parser.recent[slot], #parser.flaws
  if recent then
    local after = at + #recent.spelling
    if recent.depth == depth and sub(text, at, after - 1) == recent.spelling then return recent.array, after end
    parser.recent[slot] = nil
  end
  local value, after = read_value(parser, at, depth)
  if type(value) == "table" and value.json_kind == "array" then
    value.source, value.from, value.to = text, at, after - 1
    if after - at >= SHARED_BYTES.min and after - at <= SHARED_BYTES.max and #parser.flaws == flaw_count then
      parser.recent[slot] = { spelling = sub(text, at, after - 1), array = value, depth = depth }
    end
  end
  return value, after
end

local function read_object(parser, at, depth)
  local text, object, count = parser.text, json.object(), 0
  local keys, values = object.keys, object.values
  while true do
    local mark = byte(text, at) or -1
    if mark <= 32 then mark, at = peek(text, at) end
    if mark == 125 and count == 0 then return object, at + 1 end
    if mark ~= 34 then fail(at, "expected a key in double quotes") end
    local key, colon = read_string(parser, at, depth - 1, "a key ")
    if byte(text, colon) ~= 58 then
      mark, colon = peek(text, colon)
      if mark ~= 58 then fail(colon, "expected ':'") end
    end
    parser.steps[depth] = key
    local slot = key_of(key)
    local value
    value, at = read_member(parser, slot, colon + 1, depth)
    if values[slot] == nil then
      count = count + 1
      keys[count], values[slot] = key, value
    else
      flag(parser, depth, "the key appears twice in its object")
    end
    mark = byte(text, at) or -1
    if mark <= 32 then mark, at = peek(text, at) end
    if mark == 125 then return object, at + 1 end
    if mark ~= 44 then fail(at, "expected ',' or '}'") end
    at = at + 1
  end
end

---@param depth integer how many arrays and objects are round the value
function read_value(parser, at, depth)
  local text = parser.text
  local mark = byte(text, at) or -1
  if mark <= 32 then mark, at = peek(text, at) end
  if depth > parser.max_depth then
    flag(parser, depth, "arrays and objects are nested too deeply")
    if mark == 91 or mark == 123 then return skip_container(parser, at, depth) end
  end
  if mark == 34 then return read_string(parser, at, depth, "the string ") end
  if mark == 91 then return read_array(parser, at + 1, depth + 1) end
  if mark == 123 then return read_object(parser, at + 1, depth + 1) end
  local literal = LITERALS[mark]
  if not literal then return read_number(parser, at, depth) end
  local after = at + #literal[1]
  if sub(text, at, after - 1) ~= literal[1] then fail(at, "expected a value") end
  return literal[2], after
end

local function read_all(parser)
  local value, after = read_value(parser, 1, 0)
  local mark, at = peek(parser.text, after)
  if mark ~= -1 then fail(at, "unexpected text after the value") end
  return value
end

---@param text string
---@param max_depth integer how many arrays and objects anything may be inside
---@return Json? value nil when the text is not JSON; equal values in it may be one table
---@return Flaw[] flaws or the one syntax error
return function(text, max_depth)
  local parser = { text = text, max_depth = max_depth, steps = {}, flaws = {}, recent = {}, tiny = {} }
  local ok, result = pcall(read_all, parser)
  if ok then return result, parser.flaws end
  if type(result) ~= "table" then error(result, 0) end
  return nil, { { message = "not JSON: " .. result.message, steps = {} } }
end
