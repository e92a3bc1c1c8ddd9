-- The flow language as data. It drives admission, encoding, plans and `describe`.
-- A new node kind or data operation is an entry here and an evaluator in `flowir.eval.evaluators` or `.data`.
local declare = require("flowir.flow.declare")
local limits = require("flowir.limits")
local routing = require("flowir.flow.routing_schema")

local schema = {}

local inputs, integer, one_of = declare.inputs, declare.integer, declare.one_of
local list, record, text = declare.list, declare.record, declare.text
local STRING, BOOLEAN, POLICY, PROSE = declare.STRING, declare.BOOLEAN, { type = "policy" }, text(2000)

local function named(items, min, max) return { type = "map", keys = text(64), items = items, min = min, max = max } end

local function raisable(max, limit) return { type = "integer", min = 1, max = max, raised_by = limit } end

local function either(cases) return { type = "either", cases = cases } end

local function question(instructions)
  local function case(criteria, required)
    local members = { type = STRING, instructions = instructions, criteria = criteria }
    return record(members, { "type", "instructions", required })
  end
  return {
    type = "variant",
    tag = "type",
    cases = {
      choice = case(named(PROSE, 1, 32), "criteria"),
      score = case({ type = "array", items = PROSE, min = 2, max = 32 }, "criteria"),
      noul = case(record({ ["true"] = PROSE, ["false"] = PROSE }, { "true", "false" })),
    },
  }
end

local MODEL_NAME, KEY = routing.options.target, text(128)
local CASE = either({ string = text(256), number = { type = "number" }, boolean = BOOLEAN })

local ROUTING = record({
  policy = POLICY,
  instructions = PROSE,
  choices = named(record({ description = PROSE, policy = POLICY }, { "description", "policy" }), 2, 16),
  fallback = { type = "string", key_of = "choices" },
  min_confidence = { type = "number", min = 0, max = 1 },
  timeout_ms = integer(100, 10000),
}, { "policy", "instructions", "choices", "fallback", "min_confidence", "timeout_ms" })

---@class Option
---@field shape Shape
---@field own_part? boolean it has its own part in a node's encoding; all others go into `data=`
---@field typed? boolean using it makes the flow typed

---@type table<string, Option>
schema.options = {
  system = { shape = STRING, own_part = true },
  policy = { shape = POLICY, own_part = true },
  template = { shape = STRING, own_part = true },
  routing = { shape = ROUTING, own_part = true },
  output_format = { shape = one_of("json"), typed = true },
  schema = { shape = { type = "schema" }, typed = true },
  repairs = { shape = integer(0, 3), typed = true },
  context = { shape = one_of("inputs"), typed = true },
  max_tokens = { shape = raisable(4096, "flow_max_tokens"), typed = true },
  timeout_ms = { shape = raisable(40000, "flow_timeout_ms"), typed = true },
  skip_empty = { shape = BOOLEAN, typed = true },
  on_error = { shape = one_of("input"), typed = true },
  questions = { shape = named(question(PROSE), 1, 32) },
  operation = { shape = STRING },
  path = { shape = list(either({ string = KEY, number = integer(-limits.value_bytes, limits.value_bytes) }), 1, 16) },
  field = { shape = text(128) },
  equals = { shape = text(128) },
  max_string_bytes = { shape = integer(1, limits.value_bytes) },
  min_string_bytes = {
    shape = { type = "integer", min = 1, max = limits.value_bytes, not_above = "max_string_bytes" },
  },
  only_shrink = { shape = BOOLEAN },
  model = { shape = either({ string = MODEL_NAME, array = list(MODEL_NAME, 1, 16) }) },
  prompt = { shape = { type = "string", min = 1 } },
  -- The rest of a question's 2000 bytes go to the words that name its record.
  each = { shape = question(text(1800)) },
  cases = { shape = list(CASE, 1, limits.node_inputs - 2) },
  question = { shape = text(64) },
  flow = { shape = { type = "flow" } },
  max_items = { shape = integer(1, 1024) },
  concurrency = { shape = integer(1, 1024) },
  max_bytes = { shape = integer(2, limits.value_bytes) },
  separator = { shape = text(2000) },
  ["join.separator"] = { shape = { type = "string", max = 2000 } },
  ["filter.op"] = { shape = one_of("eq", "ne", "gt", "gte", "lt", "lte", "contains", "exists") },
  keys = { shape = list(KEY, 1, limits.node_inputs) },
  id = { shape = KEY },
}

---@class NodeForm
---@field inputs { min: integer, max: integer }
---@field required string[] options
---@field optional string[] options
---@field typed? boolean using it makes the flow typed
---@field never_typed? boolean neither it nor its options make the flow typed
---@field forwards? boolean a flow that has it runs under the operator's deadline, typed or not

local SEVERAL = inputs(1, limits.node_inputs)

---@type table<string, NodeForm>
schema.kinds = {
  input = { inputs = inputs(0), required = {}, optional = {} },
  output = { inputs = inputs(1), required = {}, optional = {} },
  llm = {
    inputs = SEVERAL,
    required = {},
    optional = {
      "model", "prompt", "system", "policy", "template", "routing", "output_format", "context", "max_tokens",
      "timeout_ms", "skip_empty", "on_error", "schema", "repairs", "once",
    },
  },
  decision = {
    inputs = SEVERAL,
    required = {},
    optional = {
      "model", "questions", "each", "max_items", "concurrency", "policy", "timeout_ms", "skip_empty", "on_error",
      "once",
    },
    typed = true,
  },
  branch = { inputs = inputs(3, limits.node_inputs), required = {}, optional = { "cases", "question", "threshold" } },
  map = {
    inputs = SEVERAL,
    required = { "flow", "max_items" },
    optional = { "concurrency", "on_error" },
    typed = true,
    forwards = true,
  },
  data = { inputs = SEVERAL, required = { "operation" }, optional = { "on_error" }, typed = true },
}

---What each operation adds to the kind `data`.
---@type table<string, NodeForm>
schema.data_operations = {
  project = { inputs = inputs(1), required = { "path" }, optional = {} },
  select = { inputs = inputs(2), required = { "field", "equals" }, optional = {} },
  overlay = {
    inputs = inputs(2, 3),
    required = {},
    optional = { "max_string_bytes", "min_string_bytes", "only_shrink" },
  },
  union = { inputs = SEVERAL, required = {}, optional = {} },
  split = { inputs = inputs(1), required = {}, optional = { "separator", "max_chars", "max_items", "max_bytes" } },
  join = { inputs = SEVERAL, required = {}, optional = { "separator" } },
  filter = { inputs = inputs(1, 2), required = {}, optional = { "path", "op", "value" } },
  record = { inputs = SEVERAL, required = { "keys" }, optional = {} },
  to_records = { inputs = inputs(1), required = {}, optional = { "id" } },
  to_list = { inputs = inputs(1), required = {}, optional = { "id" } },
}

for name, shape in pairs(routing.options) do schema.options[name] = { shape = shape } end
for name, form in pairs(routing.kinds) do schema.kinds[name] = form end
for name, form in pairs(routing.data_operations) do schema.data_operations[name] = form end

---@param owner string a kind, or the operation of a data node
---@param name string
---@return Option
function schema.option(owner, name) return schema.options[owner .. "." .. name] or schema.options[name] end

return schema
