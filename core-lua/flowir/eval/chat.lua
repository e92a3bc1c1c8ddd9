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

-- Lenient providers take more shapes than Chat Completions defines, so whatever has a plain meaning is read.

---A string or an object stands for a list of one.
local function parts_of(message)
  local content = json.given(message, "content")
  return json.kind(content) == "array" and content or { content }
end
chat.parts = parts_of

local function add_text(texts, text)
  if type(text) == "string" and text ~= "" then texts[#texts + 1] = text end
end

---@param message JsonObject?
---@return string[] # the strings that its parts say, whatever their type, without the empty ones
local function said(message)
  local texts = {}
  for _, part in ipairs(parts_of(message)) do
    add_text(texts, part)
    add_text(texts, get(part, "text"))
    add_text(texts, get(part, "refusal"))
  end
  return texts
end

---@param message JsonObject?
---@return string
function chat.text(message) return table.concat(said(message), "\n") end

---@param request ChatRequest
---@return string
function chat.last_user_text(request) return chat.text((chat.last_user(request))) end

---@return table<string, PartType>
local function by_name(lists)
  local kinds = {}
  for kind, names in pairs(lists) do
    for name in string.gmatch(names, "[^ ]+") do kinds[name] = kind end
  end
  return kinds
end

-- A part holds a medium when its type, or one of its members, has such a name.
local MEDIA = by_name({
  image = "image image_url input_image",
  audio = "audio audio_url input_audio",
  video = "video video_url input_video",
  file = "file input_file document document_url",
})
local EXTENSIONS = by_name({
  image = "gif heic jpeg jpg png webp", audio = "mp3 wav", video = "mp4", file = "csv html md pdf txt",
})
local MEDIA_TYPES = by_name({ image = "image/", audio = "audio/", video = "video/", file = "text/ application/pdf" })
local LOCATIONS = { "url", "data", "file_data" }
local LINK_SCHEMES = { http = true, https = true, gs = true, s3 = true, file = true }

---@class Medium
---@field kind PartType
---@field sources string[] links, data URLs or bare base64
---@field filename Json?

---@return Medium[] # in no order
local function media_of(message)
  local media = {}
  for _, part in ipairs(parts_of(message)) do
    for name, kind in pairs(MEDIA) do
      local body = json.given(part, name)
      if body ~= nil or get(part, "type") == name then
        if body == nil then body = json.given(part, "source") end
        if body == nil then body = part end
        local sources = { type(body) == "string" and body or nil }
        for _, key in ipairs(LOCATIONS) do
          if type(get(body, key)) == "string" then sources[#sources + 1] = get(body, key) end
        end
        media[#media + 1] = { kind = kind, sources = sources, filename = get(body, "filename") }
      end
    end
  end
  return media
end

local function is_link(source) return LINK_SCHEMES[string.match(lower(sub(source, 1, 6)), "^([a-z0-9]+):") or ""] end

---@return string? header in lower case, between `data:` and the comma
---@return integer? payload_at
local function data_url(source)
  local comma = lower(sub(source, 1, 5)) == "data:" and find(source, ",", 1, true)
  if not comma then return nil end
  return lower(sub(source, 6, comma - 1)), comma + 1
end

---An adapter goes by the media type, or else by the extension, so these count beside the part's own kind.
---@param medium Medium
local function add_kinds(found, medium)
  local source, name = medium.sources[1] or "", medium.filename
  local start = lower(sub(source, 1, 20))
  local stated = MEDIA_TYPES[string.match(start, "^data:([a-z]+/)") or ""]
    or MEDIA_TYPES[string.match(start, "^data:(application/pdf)") or ""]
  if not (stated and medium.kind == "file") then found[medium.kind] = true end
  if type(name) ~= "string" then name = is_link(source) and sub(source, 1, (find(source, "[?#]") or 0) - 1) or "" end
  found[stated or EXTENSIONS[string.match(lower(sub(name, -5)), "[^.]*$") or ""] or medium.kind] = true
end

---@param messages JsonObject[]
---@return table<PartType, true> # the types of parts that they hold
function chat.part_types(messages)
  local found = {}
  for _, message in ipairs(messages) do
    if said(message)[1] then found.text = true end
    for _, medium in ipairs(media_of(message)) do add_kinds(found, medium) end
  end
  return found
end

local function base64_size(source, at)
  local digits = #source - at + 1.0
  at = find(source, "[= \t\n\f\r]", at)
  while at do digits, at = digits - 1, find(source, "[= \t\n\f\r]", at + 1) end
  return math.floor(digits * 3 / 4)
end

local function inline_size(source)
  if is_link(source) then return 0 end
  local header, at = data_url(source)
  if not header then return base64_size(source, 1) end
  return sub(header, -7) == ";base64" and base64_size(source, at) or #source - at + 1
end

---@param request ChatRequest
---@return number # the decoded size of all inline data
function chat.inline_bytes(request)
  local total = 0.0
  for _, message in ipairs(chat.messages(request)) do
    for _, medium in ipairs(media_of(message)) do
      for _, source in ipairs(medium.sources) do total = total + inline_size(source) end
    end
  end
  return total
end

return chat
