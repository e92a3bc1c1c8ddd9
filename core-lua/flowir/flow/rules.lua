-- What a node's options must agree on, with each other and with the number of its inputs.
-- A rule sees only options that have their shapes.
local key_of = require("flowir.portable.bytes").key
local quote = require("flowir.admit.faults").quote

local format = string.format

---By kind or data operation.
---@type table<string, fun(options: table<string, any>, input_count: integer, at: Place, faults: Faults)>
local rules = {}

---@param member? string what names an item, when it is not a name itself
local function check_distinct(items, at, faults, member)
  local seen = {}
  for i, item in ipairs(items or {}) do
    local name, place = item, { at, i - 1 }
    if member then name, place = item.values[member], { place, member } end
    if seen[key_of(name)] then faults:add(place, quote(name) .. " is listed twice") end
    seen[key_of(name)] = true
  end
end

function rules.condition(options, _, node_at, faults)
  local when, at = options.when.values, { node_at, "when" }
  if when.type == "messageType" then
    if (when.role == nil) == (when.part == nil) then faults:add(at, 'exactly one of "role" and "part" is required') end
  elseif when.type == "messageParts" then
    check_distinct(when.parts, { at, "parts" }, faults)
  elseif when.op == "exists" then
    if when.value then faults:add({ at, "value" }, 'the op "exists" takes no value') end
  elseif when.op and when.type ~= "fileSize" and not when.value then
    faults:add({ at, "value" }, format('the op %s needs the key "value"', quote(when.op)))
  end
end

function rules.rewrite(options, _, at, faults)
  if not (options.system_prompt or options.prompt_template) then
    faults:add(at, 'the key "system_prompt" or "prompt_template" is required')
  elseif options.append and not options.system_prompt then
    faults:add({ at, "append" }, 'there is no "system_prompt" to append')
  elseif options.merge and not options.append then
    faults:add({ at, "merge" }, 'there is nothing to merge without "append"')
  end
end

function rules.trace(options, input_count, at, faults)
  check_distinct(options.ports, { at, "ports" }, faults)
  local wanted = 1 + #(options.ports or {}) + (options.conditional and 1 or 0)
  if input_count == wanted then return end
  local parts = "what is passed on, then one for each port" .. (options.conditional and ", then the condition" or "")
  faults:add({ at, "inputs" }, format("the inputs are %s: expected %d, found %d", parts, wanted, input_count))
end

function rules.classify(options, _, at, faults)
  check_distinct(options.categories, { at, "categories" }, faults, "name")
end

function rules.plugin(options, input_count, at, faults)
  check_distinct(options.ports, { at, "ports" }, faults)
  if options.ports and #options.ports > input_count then
    local message = "each port names an input: expected at most %d, found %d"
    faults:add({ at, "ports" }, format(message, input_count, #options.ports))
  end
end

function rules.compare(options, input_count, at, faults)
  if not options.expected then
    if input_count == 1 and not options.threshold then
      faults:add({ at, "threshold" }, 'with one input, the key "threshold" or "expected" is required')
    end
  elseif options.threshold then
    faults:add({ at, "threshold" }, '"threshold" is for numbers and "expected" for text: give only one')
  elseif options.op ~= "eq" and options.op ~= "ne" then
    faults:add({ at, "op" }, 'text is compared with "eq" or "ne", not ' .. quote(options.op))
  elseif input_count ~= 1 then
    faults:add({ at, "inputs" }, format('"expected" is compared with exactly 1 input, found %d', input_count))
  end
end

function rules.math(options, input_count, at, faults)
  local count, place = #(options.weights or {}), { at, "weights" }
  if options.op ~= "weighted" then
    if count > 0 then faults:add(place, 'only the op "weighted" takes weights') end
  elseif count ~= input_count then
    faults:add(place, format("each input has one weight: expected %d, found %d", input_count, count))
  end
end

function rules.llm(options, _, at, faults)
  if options.repairs and not (options.schema or options.output_format) then
    faults:add({ at, "repairs" }, 'there is nothing to repair without "schema" or "output_format"')
  end
  if options.once and not options.routing then
    faults:add({ at, "once" }, 'there is nothing to decide once without "routing"')
  end
  if options.prompt and options.template then
    faults:add({ at, "template" }, '"prompt" and "template" both write the prompt: give only one')
  end
end

function rules.decision(options, _, at, faults)
  if options.each and options.questions then
    faults:add({ at, "each" }, '"questions" asks about the whole input and "each" about every record: give only one')
  elseif not (options.each or options.questions) then
    faults:add({ at, "questions" }, 'the key "questions" or "each" is required')
  end
  for _, name in ipairs({ "max_items", "concurrency" }) do
    if options[name] and not options.each then faults:add({ at, name }, quote(name) .. ' needs "each"') end
  end
end

function rules.branch(options, input_count, at, faults)
  check_distinct(options.cases, { at, "cases" }, faults)
  local wanted = options.cases and #options.cases + 2 or 3
  if input_count == wanted then return end
  local parts = options.cases and "the key, an arm for each case, then the default" or "the condition, then and else"
  faults:add({ at, "inputs" }, format("the inputs are %s: expected %d, found %d", parts, wanted, input_count))
end

function rules.split(options, _, at, faults)
  local for_text, for_collection = options.separator or options.max_chars, options.max_items or options.max_bytes
  if (for_text == nil) == (for_collection == nil) then
    faults:add(at, 'give "max_chars" or "separator" for a text, or else "max_items" or "max_bytes" for a collection')
  end
end

local ORDERS = { gt = true, gte = true, lt = true, lte = true }

function rules.filter(options, _, node_at, faults)
  local op, value, at = options.op, options.value, { node_at, "value" }
  if op == "exists" then
    if value then faults:add(at, 'the op "exists" takes no value') end
  elseif op and not value then
    faults:add(at, format('the op %s needs the key "value"', quote(op)))
  elseif ORDERS[op or false] and not string.find(value, "^[%-%d]") then
    faults:add(at, format("the op %s compares with a number", quote(op)))
  end
end

function rules.record(options, input_count, at, faults)
  check_distinct(options.keys, { at, "keys" }, faults)
  if #options.keys ~= input_count then
    faults:add({ at, "keys" }, format("each input has one key: expected %d, found %d", input_count, #options.keys))
  end
end

return rules
