-- Reads a request in the Chat Completions shape: its messages, their text and their media.
local json = require("flowir.json.value")
local limits = require("flowir.limits")
local parse = require("flowir.json.parse")
local pointer = require("flowir.json.pointer")

local find, get, sub = string.find, json.get, string.sub

---@alias ChatRequest JsonObject its first member is `messages`, an array of objects with a `role`
---@alias PartType "text"|"image"|"audio"|"video"|"file"

local chat = {}

---`string.lower` would follow the locale.
---@param text string
---@return string
local function lower(text)
  return (string.gsub(text, "[A-Z]", function(letter) return string.char(string.byte(letter) + 32) end))
end
chat.ascii_lower = lower

---@param messages JsonObject[]
---@param others JsonObject? a request whose other members are kept
---@return ChatRequest
function chat.request(messages, others)
  local request = json.object()
  json.set(request, "messages", json.array(messages))
  for key, member in json.members(others or json.object()) do
    if key ~= "messages" then json.set(request, key, member) end
  end
  return request
end

---@param role string
---@param text string
---@return JsonObject
function chat.message(role, text)
  local message = json.object()
  json.set(message, "role", role)
  json.set(message, "content", text)
  return message
end

local function refused(message, steps)
  local path = pointer.format(pointer.place(steps))
  return nil, { code = "invalid_json", message = "the chat request: " .. message, path = path }
end

---@param text string
---@return ChatRequest?
---@return Failure?
function chat.parse(text)
  local value, flaws = parse(text, limits.document_depth)
  if flaws[1] then return refused(flaws[1].message, flaws[1].steps) end
  local messages = get(value, "messages")
  if json.kind(messages) ~= "array" then return refused("expected an array of messages", { "messages" }) end
  for i, message in ipairs(messages) do
    if type(get(message, "role")) ~= "string" then return refused("expected a role", { "messages", i - 1, "role" }) end
  end
  return chat.request(messages, value)
end

---@param request ChatRequest
---@return JsonObject[]
function chat.messages(request) return get(request, "messages") end

---@param request ChatRequest
---@return JsonObject? message
---@return integer? position
function chat.last_user(request)
  local messages = chat.messages(request)
  for i = #messages, 1, -1 do
    if get(messages[i], "role") == "user" then return messages[i], i end
  end
  return nil
end

local function parts_of(message)
  local content = get(message, "content")
  return json.kind(content) == "array" and content or {}
end

---@param message JsonObject?
---@return string[] # its string content or its text parts, without the empty ones
function chat.texts(message)
  local texts = {}
  local function add(text)
    if type(text) == "string" and text ~= "" then texts[#texts + 1] = text end
  end
  add(get(message, "content"))
  for _, part in ipairs(parts_of(message)) do
    if get(part, "type") == "text" then add(get(part, "text")) end
  end
  return texts
end

---@param message JsonObject?
---@return string
function chat.text(message) return table.concat(chat.texts(message), "\n") end

---@param request ChatRequest
---@return string
function chat.last_user_text(request) return chat.text((chat.last_user(request))) end

-- By a part's `type`: its kind, and the member of its body that says where the data is.
local MEDIA = {
  image_url = { kind = "image", member = "url" },
  video_url = { kind = "video", member = "url" },
  input_audio = { kind = "audio", member = "data" },
  file = { kind = "file", member = "file_data" },
}

---@return { kind: PartType, member: string }? medium nil for a part that is not media
---@return string? source a URL, or bare base64
local function medium_of(part)
  local name = get(part, "type")
  local medium = MEDIA[name or false]
  if not medium then return nil end
  local body = get(part, name)
  local source = get(body, medium.member) or medium.member == "url" and body
  return medium, type(source) == "string" and source or ""
end

---@return string? header in lower case, between `data:` and the comma
---@return integer? payload_at
local function data_url(source)
  local comma = lower(sub(source, 1, 5)) == "data:" and find(source, ",", 1, true)
  if not comma then return nil end
  return lower(sub(source, 6, comma - 1)), comma + 1
end

---@param messages JsonObject[]
---@return table<PartType, true> # the types of parts that they hold
function chat.part_types(messages)
  local found = {}
  for _, message in ipairs(messages) do
    if chat.texts(message)[1] then found.text = true end
    for _, part in ipairs(parts_of(message)) do
      local medium, source = medium_of(part)
      if medium then
        local stated = medium.kind == "file" and string.match(lower(sub(source, 1, 11)), "^data:([a-z]+)/")
        found[(stated == "image" or stated == "audio" or stated == "video") and stated or medium.kind] = true
      end
    end
  end
  return found
end

local function base64_size(source, at)
  local digits = #source - at + 1.0
  at = find(source, "[= \t\n\f\r]", at)
  while at do digits, at = digits - 1, find(source, "[= \t\n\f\r]", at + 1) end
  return math.floor(digits * 3 / 4)
end

local function is_link(source)
  local start = lower(sub(source, 1, 6))
  return find(start, "^https?:") or find(start, "^gs:")
end

local function inline_size(part)
  local medium, source = medium_of(part)
  if not medium then return 0 end
  local header, at = data_url(source)
  if not header then return (medium.member == "url" or is_link(source)) and 0 or base64_size(source, 1) end
  return sub(header, -7) == ";base64" and base64_size(source, at) or #source - at + 1
end

---@param request ChatRequest
---@return number # the decoded size of all inline data
function chat.inline_bytes(request)
  local total = 0.0
  for _, message in ipairs(chat.messages(request)) do
    for _, part in ipairs(parts_of(message)) do total = total + inline_size(part) end
  end
  return total
end

return chat
