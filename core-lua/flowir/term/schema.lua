-- The policy language as data. It drives admission, normal forms, encoding and `describe`.
local schema = {}

schema.sorts = { "Pred", "Scorer", "Selector", "Xform", "FailPlan", "Policy" }

---Lowest first.
schema.tiers = { "fallback", "marketplace", "partner" }

local NUM, STRING = { type = "number" }, { type = "string" }
local VERB = {
  type = "enum",
  values = { "retry_same", "next_candidate", "next_provider_same_model", "disable_provider", "abort" },
}

---An argument whose type is not here is a term of that sort.
---@type table<string, Shape>
schema.parameters = {
  Num = NUM,
  String = STRING,
  Count = { type = "integer", min = 1 },
  Scalar = { type = "either", cases = { number = NUM, string = STRING, boolean = { type = "boolean" } } },
  Rel = { type = "enum", values = { "lt", "le", "eq", "ne", "ge", "gt" } },
  Tier = { type = "enum", values = schema.tiers },
  NumField = { type = "field", sort = "Num" },
  BoolField = { type = "field", sort = "Bool" },
  Chain = {
    type = "array",
    items = {
      type = "record",
      members = { provider = STRING, provider_id = STRING, model = STRING, model_family = STRING },
      required = {},
      required_any = { { "provider", "provider_id" }, { "model", "model_family" } },
    },
  },
  Recipe = {
    type = "array",
    items = { type = "either", cases = { string = STRING, object = { type = "map", items = NUM } } },
  },
  Action = {
    type = "record",
    members = {
      action = VERB,
      then_action = VERB,
      backoff_ms = { type = "either", cases = { number = NUM, array = { type = "array", items = NUM } } },
    },
    required = { "action" },
    rest = NUM,
  },
}

---@class Operation
---@field sort string
---@field args string[] sorts and parameter types
---@field variadic? boolean takes one or more of its one argument
---@field unit? string the child that it drops
---@field absorber? string the child that replaces it
---@field commutative? boolean its children are sorted

local function op(sort, ...) return { sort = sort, args = { ... } } end

local function variadic(sort, laws)
  laws.sort, laws.args, laws.variadic = sort, { sort }, true
  return laws
end

---@type table<string, Operation>
schema.operations = {
  top = op("Pred"),
  bot = op("Pred"),
  meets_req = op("Pred"),
  scope_matches = op("Pred"),
  ["and"] = variadic("Pred", { unit = "top", absorber = "bot", commutative = true }),
  ["or"] = variadic("Pred", { unit = "bot", absorber = "top", commutative = true }),
  ["not"] = op("Pred", "Pred"),
  is = op("Pred", "BoolField"),
  cmp = op("Pred", "NumField", "Rel", "Num"),
  tier_eq = op("Pred", "Tier"),
  min_tier = op("Pred", "Tier"),
  family_eq = op("Pred", "String"),
  provider_eq = op("Pred", "String"),
  served_by_eq = op("Pred", "String"),
  has_cap = op("Pred", "String"),

  zero = op("Scorer"),
  lit = op("Scorer", "Num"),
  field = op("Scorer", "NumField"),
  add = variadic("Scorer", { unit = "zero", commutative = true }),
  scale = op("Scorer", "Num", "Scorer"),
  gate = op("Scorer", "Pred", "Scorer"),
  neg = op("Scorer", "Scorer"),
  normalize = op("Scorer", "Scorer"),
  clamp = op("Scorer", "Num", "Num", "Scorer"),

  argmax = op("Selector"),
  ordered = op("Selector"),
  sample = op("Selector", "Num"),
  chain = op("Selector", "Chain"),
  top_k = op("Selector", "Count", "Selector"),
  prefer = op("Selector", "Pred", "Selector"),

  id = op("Xform"),
  seq = variadic("Xform", { unit = "id" }),
  set_param = op("Xform", "String", "Scalar"),
  inject_seed = op("Xform", "String"),
  clamp_param = op("Xform", "String", "Num", "Num"),
  jitter = op("Xform", "String", "Num"),
  filter_text = op("Xform", "Recipe"),
  filter_image = op("Xform", "Recipe"),
  custom = op("Xform", "String"),
  when = op("Xform", "Pred", "Xform"),

  always = op("FailPlan", "Action"),
  override = op("FailPlan", "FailPlan", "String", "Action"),

  policy = op("Policy", "Pred", "Scorer", "Selector", "Xform", "FailPlan"),
}

---The type of a term's element, counted as Lua does: its first argument is element 2.
---@param operation Operation
---@param index integer
---@return string
function schema.type_at(operation, index) return operation.args[operation.variadic and 1 or index - 1] end

return schema
