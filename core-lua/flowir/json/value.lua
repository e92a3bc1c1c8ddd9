-- JSON values that lose nothing: `null`, `[]` and `{}` differ, members keep their order, numbers their spelling.
local bytes = require("flowir.portable.bytes")
local number = require("flowir.portable.number")

local key_of = bytes.key

---@alias Json string|boolean|number|JsonNull|JsonNumber|JsonArray|JsonObject
---@alias JsonNull { json_kind: "null" }
---@alias JsonNumber { json_kind: "number", text: string }

---@class JsonArray
---@field json_kind "array"
---@field [integer] Json
---@field source? string the parsed text, for an array that is a member of an object
---@field from? integer where it starts there
---@field to? integer where it ends

---@class JsonObject
---@field json_kind "object"
---@field keys string[] in order
---@field values table<string, Json> by `bytes.key`

local json = {}

---@type JsonNull
json.null = { json_kind = "null" }

---@param value Json?
---@return "nil"|"null"|"boolean"|"number"|"string"|"array"|"object"
function json.kind(value)
  local kind = type(value)
  return kind == "table" and value.json_kind or kind
end

---@param items? Json[] becomes the array
---@return JsonArray
function json.array(items)
  items = items or {}
  items.json_kind = "array"
  return items
end

---@return JsonObject
function json.object() return { json_kind = "object", keys = {}, values = {} } end

---@param object Json?
---@param key string
---@return Json? member nil also when `object` is not one
function json.get(object, key)
  if type(object) == "table" and object.json_kind == "object" then return object.values[key_of(key)] end
  return nil
end

---Like `get`, but `null` is absent.
---@param object Json?
---@param key string
---@return Json?
function json.given(object, key)
  local member = json.get(object, key)
  if member == json.null then return nil end
  return member
end

---Replaces a member where it stands, or appends it. A nil value removes it.
---@param object JsonObject
---@param key string
---@param value Json?
function json.set(object, key, value)
  local slot, keys = key_of(key), object.keys
  if object.values[slot] == nil then
    if value ~= nil then keys[#keys + 1] = key end
  elseif value == nil then
    for i = #keys, 1, -1 do
      if keys[i] == key then table.remove(keys, i) end
    end
  end
  object.values[slot] = value
end

---@param object JsonObject
---@return fun(): string?, Json? # the members, in order
function json.members(object)
  local i = 0
  return function()
    i = i + 1
    local key = object.keys[i]
    if key then return key, object.values[key_of(key)] end
    return nil
  end
end

---@param object Json?
---@return JsonObject # a shallow copy; empty when `object` is not one
function json.copy(object)
  local copy = json.object()
  if json.kind(object) == "object" then
    for key, value in json.members(object) do json.set(copy, key, value) end
  end
  return copy
end

---@param value Json?
---@return number? double nil for anything but a number
function json.number(value)
  if type(value) == "number" then return value + 0.0 end
  if json.kind(value) == "number" then return number.parse(value.text) end
  return nil
end

---Reads plain Lua tables as JSON: a sequence or an empty table is an array, any other an object with sorted keys.
---@param plain any
---@return Json
function json.from_lua(plain)
  if type(plain) ~= "table" or plain.json_kind then return plain end
  if plain[1] ~= nil or next(plain) == nil then
    local array = json.array()
    for i, item in ipairs(plain) do array[i] = json.from_lua(item) end
    return array
  end
  local object = json.object()
  for _, key in ipairs(bytes.sorted_keys(plain)) do json.set(object, key, json.from_lua(plain[key])) end
  return object
end

return json
