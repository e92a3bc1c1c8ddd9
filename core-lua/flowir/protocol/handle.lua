-- The driver protocol: one request line in, one reply line out. It never throws.
local Faults = require("flowir.admit.faults")
local bytes = require("flowir.portable.bytes")
local declare_fields = require("flowir.term.fields").declare
local describe = require("flowir.describe")
local json = require("flowir.json.value")
local limits = require("flowir.limits")
local parse = require("flowir.json.parse")
local shape = require("flowir.admit.shape")
local write = require("flowir.json.write")

---@class ProtocolOperation
---@field documents? table<string, string> the members that hold documents, and the code that refuses each
---@field required? table<string, Shape>
---@field optional? table<string, Shape>
---@field answer fun(request: table<string, Json>, fields: Fields): table?, Failure?, table? the last holds
---members that stand beside the error

---@type table<string, ProtocolOperation>
local operations = {}

---Evaluation is half of the core, and a host that only admits never loads it.
local function operation_names()
  for name, operation in pairs(require("flowir.protocol.evaluation")) do operations[name] = operation end
  return bytes.sorted_keys(operations)
end

operations.hello = { answer = function() return { protocol = 1, name = "flowir-lua", ops = operation_names() } end }
operations.describe = { answer = function() return describe().values end }
for name, operation in pairs(require("flowir.protocol.admission")) do operations[name] = operation end

---Flaws in a document refuse that document, with pointers into it. Any other makes the request bad.
local function refuse_flaws(flaws, documents)
  local member = flaws[1].steps[1]
  local code = type(member) == "string" and documents[bytes.key(member)]
  if not code then return Faults.new("bad_request"):add_flaws(flaws):refusal() end
  local own = {}
  for _, flaw in ipairs(flaws) do
    if table.remove(flaw.steps, 1) == member then own[#own + 1] = flaw end
  end
  return Faults.new(code):add_flaws(own):refusal()
end

local function check_members(shapes, is_required, request, cx)
  for _, name in ipairs(bytes.sorted_keys(shapes or {})) do
    if is_required or request[name] ~= nil then shape.check(shapes[name], request[name], { nil, name }, cx) end
  end
end

local function answer(line)
  local cx = { faults = Faults.new("bad_request") }
  local value, flaws = parse(line, limits.document_depth + 1)
  if value == nil then return nil, cx.faults:add_flaws(flaws):refusal() end
  local name = json.get(value, "op")
  if not operations[name] then
    name = shape.check({ type = "enum", values = operation_names() }, name, { nil, "op" }, cx)
  end
  if not name then return nil, cx.faults:refusal() end
  local operation, request = operations[name], {}
  if #flaws > 0 then return nil, refuse_flaws(flaws, operation.documents or {}) end

  for slot, member in pairs(value.values) do
    if member ~= json.null then request[slot] = member end
  end
  check_members(operation.required, true, request, cx)
  check_members(operation.optional, false, request, cx)
  if cx.faults.count > 0 then return nil, cx.faults:refusal() end
  local fields, refusal = declare_fields(request.fields)
  if not fields then return nil, refusal end
  return operation.answer(request, fields)
end

local function reply_to(line)
  local reply, failure, beside = answer(line)
  if not reply then
    return '{"ok":false,"error":' .. write(failure) .. (beside and "," .. string.sub(write(beside), 2) or "}")
  end
  return '{"ok":true,' .. string.sub(write(reply), 2)
end

---@param line string
---@return string reply without a line ending
return function(line)
  local ok, reply = pcall(reply_to, line)
  if ok then return reply end
  local message = string.gsub(tostring(reply), "[\128-\255]", "?")
  return '{"ok":false,"error":' .. write({ code = "internal", message = message }) .. "}"
end
