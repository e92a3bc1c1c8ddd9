-- What fields and predicates mean for one candidate.
local json = require("flowir.json.value")
local key_of = require("flowir.portable.bytes").key
local tiers = require("flowir.term.schema").tiers

local given = json.given

---@class Scope what a policy may look at besides the candidate
---@field request Json? the caller's
---@field state Json?
---@field seed number?
---@field fields Fields

local predicate = {}

---@param ctx Json? `{request, seed?, state}`
---@param fields Fields
---@return Scope
function predicate.scope(ctx, fields)
  local seed = json.number(given(ctx, "seed"))
  return { request = given(ctx, "request"), state = given(ctx, "state"), seed = seed, fields = fields }
end

---@param name string
---@param candidate Json
---@param scope Scope
---@return number|boolean
function predicate.field(name, candidate, scope)
  local field, value = scope.fields.by_name[key_of(name)], nil
  if field.state then
    local provider = given(candidate, "provider_id")
    if type(provider) == "string" then value = given(given(scope.state, field.state), provider) end
  elseif field.within then
    value = given(given(candidate, field.within), name)
  else
    value = given(candidate, name)
  end
  if field.sort == "Num" then return json.number(value) or field.default end
  if type(value) == "boolean" then return value end
  return field.default
end
local field = predicate.field

---Like a field, a name of the wrong type counts as absent.
local function name_at(object, key)
  local value = given(object, key)
  return type(value) == "string" and value or nil
end

local function unless(holds, reason) return not holds and reason or nil end

local function lacks(capability, candidate) return not given(given(candidate, "capabilities"), capability) end

local function list(value) return json.kind(value) == "array" and value or {} end

local function needs_of(request)
  local needs = {
    tools = #list(given(request, "tools")) > 0,
    vision = #list(given(request, "images")) > 0,
    json_mode = given(given(request, "response_format"), "type") == "json_object",
  }
  for _, need in ipairs(list(given(given(request, "requirements"), "needs"))) do
    if type(need) == "string" then needs[key_of(need)] = true end
  end
  return needs
end

local function unmet_requirement(candidate, scope)
  local needs, requirements = needs_of(scope.request), given(scope.request, "requirements")
  for _, need in ipairs({ "tools", "vision", "json_mode", "seed" }) do
    if needs[need] and lacks("supports_" .. need, candidate) then return "missing_capability:" .. need end
  end
  local function at_least(requirement, name)
    local least = json.number(given(requirements, requirement))
    return unless(not least or field(name, candidate, scope) >= least, requirement)
  end
  local function exactly(name)
    local wanted = name_at(requirements, name)
    return unless(wanted == nil or given(candidate, name) == wanted, name)
  end
  local privacy, has_tee = given(requirements, "privacy"), field("has_tee", candidate, scope)
  return at_least("min_context", "context") or exactly("model_family") or exactly("tier")
    or unless(privacy ~= "tee_required" or has_tee, "tee_required")
    or unless(privacy ~= "no_log" or has_tee or field("no_log", candidate, scope), "no_log")
    or at_least("min_tok_s", "tok_s")
end

local RELATIONS = {
  lt = function(a, b) return a < b end,
  le = function(a, b) return a <= b end,
  eq = function(a, b) return a == b end,
  ne = function(a, b) return a ~= b end,
  ge = function(a, b) return a >= b end,
  gt = function(a, b) return a > b end,
}

local function tier_of(candidate) return name_at(candidate, "tier") or tiers[1] end

local function tier_rank(tier)
  for rank, name in ipairs(tiers) do
    if name == tier then return rank end
  end
  return 1
end

local tests = {}

---@param term Term a Pred in normal form
---@param candidate Json
---@param scope Scope
---@return string? reason nil when the predicate holds
function predicate.objection(term, candidate, scope) return tests[term[1]](term, candidate, scope) end
local objection = predicate.objection

function tests.top() return nil end
function tests.bot() return "bot" end
function tests.meets_req(_, candidate, scope) return unmet_requirement(candidate, scope) end

function tests.scope_matches(_, candidate, scope)
  local own = name_at(candidate, "scope")
  return unless(own == nil or own == given(scope.request, "scope"), "scope")
end

tests["and"] = function(term, candidate, scope)
  for i = 2, #term do
    local reason = objection(term[i], candidate, scope)
    if reason then return reason end
  end
  return nil
end

tests["or"] = function(term, candidate, scope)
  for i = 2, #term do
    if not objection(term[i], candidate, scope) then return nil end
  end
  return "or"
end

tests["not"] = function(term, candidate, scope) return unless(objection(term[2], candidate, scope), "not") end

function tests.is(term, candidate, scope) return unless(field(term[2], candidate, scope), "is:" .. term[2]) end

function tests.cmp(term, candidate, scope)
  local name, relation, bound = term[2], term[3], term[4]
  return unless(RELATIONS[relation](field(name, candidate, scope), bound), "cmp:" .. name .. ":" .. relation)
end

function tests.tier_eq(term, candidate) return unless(tier_of(candidate) == term[2], "tier") end

function tests.min_tier(term, candidate)
  return unless(tier_rank(tier_of(candidate)) >= tier_rank(term[2]), "min_tier")
end

function tests.family_eq(term, candidate) return unless(given(candidate, "model_family") == term[2], "model_family") end
function tests.provider_eq(term, candidate) return unless(given(candidate, "provider_id") == term[2], "provider_id") end

function tests.served_by_eq(term, candidate)
  local server = given(given(candidate, "offer"), "peer_id") or given(candidate, "provider_id")
  if type(server) ~= "string" then server = given(candidate, "provider_id") end
  return unless(server == term[2], "served_by")
end

function tests.has_cap(term, candidate) return lacks(term[2], candidate) and "missing_capability:" .. term[2] or nil end

return predicate
