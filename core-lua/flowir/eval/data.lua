-- The data operations. Each gives a value, or nil and why it failed.
local follow = require("flowir.eval.path").follow
local json = require("flowir.json.value")
local limits = require("flowir.limits")
local quote = require("flowir.admit.faults").quote
local typed = require("flowir.json.typed")
local values = require("flowir.eval.value_operations")
local write = require("flowir.json.write")

local format = string.format

local data = {}

local function record_map_problem(value, what, max_records)
  if json.kind(value) ~= "object" then return what .. " must be an object of records, not " .. json.kind(value) end
  if #value.keys > max_records then
    return format("%s has %d records, and at most %d are allowed", what, #value.keys, max_records)
  end
  for _, id in ipairs(value.keys) do
    if #id < 1 or #id > limits.record_id_bytes then
      return format("%s has the ID %s, but an ID takes 1 to %d bytes", what, quote(id), limits.record_id_bytes)
    end
  end
  return nil
end

local function on_record_maps(operation)
  return function(options, inputs, max_records)
    for i = 1, #inputs do
      local problem = record_map_problem(inputs[i], format("input %d", i), max_records)
      if problem then return nil, problem end
    end
    return operation(options, inputs, max_records)
  end
end

---@type table<string, fun(options: table<string, any>, inputs: Json[], max_records: number): Json?, string?>
local operations = {
  compare = values.compare, choose = values.choose, math = values.math, split = require("flowir.eval.split"),
}
for name, operation in pairs(require("flowir.eval.collection_operations")) do operations[name] = operation end

function operations.project(options, inputs) return follow(inputs[1], options.path) end

operations.select = on_record_maps(function(options, inputs)
  local records, answers, selected = inputs[1], inputs[2], json.object()
  for id, record in json.members(records) do
    if json.get(json.get(answers, id), options.field) == options.equals then json.set(selected, id, record) end
  end
  return selected
end)

local function accepts(options, original, replacement)
  local min, max = options.min_string_bytes, options.max_string_bytes
  if not (min or max or options.only_shrink) then return true end
  if type(replacement) ~= "string" or (min and #replacement < min) or (max and #replacement > max) then return false end
  return not options.only_shrink or (type(original) == "string" and #replacement < #original)
end

operations.overlay = on_record_maps(function(options, inputs)
  local base, replacements, removals, result = inputs[1], inputs[2], inputs[3], json.object()
  for i = 2, #inputs do
    for id in json.members(inputs[i]) do
      if json.get(base, id) == nil then return nil, format("input %d names %s, which the base lacks", i, quote(id)) end
    end
  end
  for id, record in json.members(base) do
    local replacement = json.get(replacements, id)
    if replacement ~= nil and accepts(options, record, replacement) then record = replacement end
    if json.get(removals, id) == nil then json.set(result, id, record) end
  end
  return result
end)

operations.union = on_record_maps(function(_, inputs, max_records)
  local result = json.object()
  for _, records in ipairs(inputs) do
    for id, record in json.members(records) do
      if json.get(result, id) ~= nil then return nil, "the ID " .. quote(id) .. " is in more than one input" end
      json.set(result, id, record)
    end
  end
  local problem = record_map_problem(result, "the union", max_records)
  if problem then return nil, problem end
  return result
end)

local function failed(message) return { code = "node_failed", reason = "node_failed", message = message } end

---@param condition Json the first input of a `choose`
---@return 2|3|nil position of the input that it passes on
---@return Failure?
function data.chosen(condition)
  local position, problem = values.chosen(condition)
  if not position then return nil, failed(problem) end
  return position
end

---@param node Node
---@param inputs Json[] typed values
---@param max_records number the most members of a record map
---@return Json? result nil on failure; it may be `false`
---@return Failure?
function data.apply(node, inputs, max_records)
  local result, problem = operations[node.options.operation](node.options, inputs, max_records)
  -- Quotes, commas and escapes may make pieces larger than a typed value, where the whole was not.
  local bounds = node.options.operation == "split" and typed.excess_depth or typed.excess
  local excess = result ~= nil and bounds(result)
  if result ~= nil and not excess then return result end
  return nil, failed(excess and excess.message or problem)
end

---@param node Node
---@param texts string[] JSON texts
---@return string? output JSON text
---@return Failure?
function data.apply_to_texts(node, texts)
  local inputs = {}
  for i, text in ipairs(texts) do
    local value, refusal = typed.parse(text)
    if refusal then
      refusal.message = format("input %d: %s", i, refusal.message)
      return nil, refusal
    end
    inputs[i] = value
  end
  local result, failure = data.apply(node, inputs, limits.record_count)
  if failure then return nil, failure end
  return write(result)
end

return data
