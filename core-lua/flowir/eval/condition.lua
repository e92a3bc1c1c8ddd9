-- What the `when` of a condition node means.
local chat = require("flowir.eval.chat")
local compare = require("flowir.eval.value_operations").compare
local decimal = require("flowir.portable.decimal")
local json = require("flowir.json.value")
local number = require("flowir.portable.number")
local write = require("flowir.json.write")

local find, get, sub = string.find, json.get, string.sub

local CREDENTIALS = {
  authorization = true, ["proxy-authorization"] = true, cookie = true,
  ["api-key"] = true, ["x-api-key"] = true, ["x-goog-api-key"] = true,
}

-- `ne` is the negation of `eq`, and what `exists` means depends on what is tested.
local TEXT_TESTS = {
  eq = function(text, value) return text == value end,
  contains = function(text, value) return find(text, value, 1, true) ~= nil end,
  startsWith = function(text, value) return sub(text, 1, #value) == value end,
  endsWith = function(text, value) return #value <= #text and sub(text, #text - #value + 1) == value end,
}

local function some_text_holds(texts, op, value)
  if op == "ne" then return not some_text_holds(texts, "eq", value) end
  for _, text in ipairs(texts) do
    if TEXT_TESTS[op](text, value) then return true end
  end
  return false
end

local TWO_53 = 9007199254740992.0

---Whether it is a number as JSON spells one.
local function is_number(text)
  local whole, rest = string.match(text, "^%-?(%d+)(.*)$")
  if not whole or find(whole, "^0%d") then return false end
  rest = string.match(rest, "^%.%d+(.*)$") or rest
  return rest == "" or find(rest, "^[eE][+-]?%d+$") ~= nil
end

local function significant_digits(text)
  local whole, fraction = string.match(text, "^%-?(%d+)%.?(%d*)")
  local digits = whole .. fraction
  return decimal.without_trailing_zeros(sub(digits, (find(digits, "[1-9]"))))
end

---As doubles, which is how providers read them; and by their digits too where a double cannot tell integers apart.
local function is_same_number(a, b)
  local value = number.parse(a)
  return value == number.parse(b) and (math.abs(value) < TWO_53 or significant_digits(a) == significant_digits(b))
end

---@param field Json? nil when it is missing or null
local function field_holds(field, when)
  if when.op == "exists" then return field ~= nil end
  local kind = json.kind(field)
  local text = kind == "string" and field or (kind == "number" or kind == "boolean") and write(field) or nil
  if kind == "number" and (when.op == "eq" or when.op == "ne") and is_number(when.value) then
    return is_same_number(text, when.value) == (when.op == "eq")
  end
  return some_text_holds({ text }, when.op, when.value)
end

local function header(facts, name)
  name = chat.ascii_lower(name)
  if CREDENTIALS[name] then return nil end
  return json.given(get(facts, "headers"), name)
end

local function lookup(object, key)
  if get(object, key) ~= nil then return json.given(object, key) end
  for step in string.gmatch(key .. ".", "([^.]*)%.") do object = json.given(object, step) end
  return object
end

local function in_scope(request, scope)
  local messages = chat.messages(request)
  if scope == "last_user" then return { (chat.last_user(request)) } end
  return scope == "last" and { messages[#messages] } or messages
end

local function count_present(parts, messages)
  local present, count = chat.part_types(messages), 0
  for _, part in ipairs(parts) do count = count + (present[part] and 1 or 0) end
  return count
end

---@type table<string, fun(when: table<string, any>, request: ChatRequest, facts: Json?): boolean>
local tests = {}

function tests.format(when, request)
  local messages, parts = chat.messages(request), {}
  if when.format == "text" then return count_present({ "image", "audio", "video", "file" }, messages) == 0 end
  for part in string.gmatch(when.format, "[^_]+") do parts[#parts + 1] = part end
  return count_present(parts, messages) == #parts
end

function tests.modelId(when, request, facts)
  local named = header(facts, "x-gateway-model")
  return field_holds(named ~= "" and named or json.given(get(request, "metadata"), "model"), when)
end

function tests.fileSize(when, request)
  return compare({ op = when.op, threshold = when.bytes }, { chat.inline_bytes(request) })
end

function tests.metadata(when, request, facts)
  if when.source == "header" then return field_holds(header(facts, when.key), when) end
  -- A gateway takes `model` and `stream` out of the request, and some protocols have them in the URL.
  if when.source == "body" and when.key == "model" then return field_holds(get(facts, "model"), when) end
  if when.source == "body" and when.key == "stream" then return field_holds(get(facts, "stream") == true, when) end
  return field_holds(lookup(when.source == "body" and request or get(request, "metadata"), when.key), when)
end

function tests.messageType(when, request)
  local messages = in_scope(request, when.scope)
  if when.part then return count_present({ when.part }, messages) == 1 end
  for _, message in ipairs(messages) do
    if get(message, "role") == when.role then return true end
  end
  return false
end

function tests.messageContent(when, request)
  local messages, texts = in_scope(request, when.scope), {}
  if when.op == "exists" then return count_present({ "text" }, messages) == 1 end
  for i, message in ipairs(messages) do texts[i] = chat.text(message) end
  return some_text_holds(texts, when.op, when.value)
end

function tests.messageParts(when, request)
  local messages, parts = in_scope(request, when.scope), when.parts
  if when.match == "all" then return count_present(parts, messages) == #parts end
  if when.match == "any" then return count_present(parts, messages) > 0 end
  for _, message in ipairs(messages) do
    if count_present(parts, { message }) == #parts then return true end
  end
  return false
end

---@param when table<string, any> as admitted
---@param request ChatRequest
---@param facts Json?
---@return boolean
return function(when, request, facts) return tests[when.type](when, request, facts) end
