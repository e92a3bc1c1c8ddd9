-- What Xforms mean: they rewrite the request's parameters for one attempt.
local Faults = require("flowir.admit.faults")
local json = require("flowir.json.value")
local predicate = require("flowir.eval.predicate")
local random = require("flowir.eval.random")
local wide = require("flowir.portable.wide")

---@alias CustomTransform fun(request: JsonObject, candidate: Json, ctx: Json?) changes the request in place

---@class Attempt
---@field request JsonObject rewritten in place
---@field candidate Json
---@field ctx Json?
---@field scope Scope
---@field custom table<string, CustomTransform>
---@field refusal? Failure

local xforms = {}

local function apply(term, attempt) xforms[term[1]](term, attempt) end

local function refuse(attempt, message)
  attempt.refusal = attempt.refusal or { code = "invalid_policy", message = message }
end

function xforms.id() end

function xforms.seq(term, attempt)
  for i = 2, #term do apply(term[i], attempt) end
end

function xforms.when(term, attempt)
  if not predicate.objection(term[2], attempt.candidate, attempt.scope) then apply(term[3], attempt) end
end

function xforms.inject_seed(term, attempt) json.set(attempt.request, term[2], json.given(attempt.ctx, "seed")) end

function xforms.set_param(term, attempt)
  if term[3] == "from_ctx" then return xforms.inject_seed(term, attempt) end
  json.set(attempt.request, term[2], term[3])
end

function xforms.clamp_param(term, attempt)
  local name, low, high = term[2], term[3], term[4]
  local value = json.number(json.get(attempt.request, name))
  local bound = value and (value < low and low or value > high and high)
  if bound then json.set(attempt.request, name, bound) end
end

function xforms.jitter(term, attempt)
  local name, amount, seed = term[2], term[3], attempt.scope.seed
  if not seed then return end
  local draw = random(wide.residue(seed) + wide.fold("jitter:" .. name, 0, 0))
  local value = (json.number(json.get(attempt.request, name)) or 0) + (2 * draw() - 1) * amount
  -- JSON has no infinity, and writers of JSON commonly give null for it.
  json.set(attempt.request, name, value - value == 0 and value or json.null)
end

local function filter(medium)
  return function(term, attempt)
    local filters, seed = json.copy(json.get(attempt.request, "_filters")), attempt.scope.seed
    json.set(filters, medium, json.from_lua({ recipe = term[2], seed = seed and wide.residue(seed) }))
    json.set(attempt.request, "_filters", filters)
  end
end
xforms.filter_text, xforms.filter_image = filter("text"), filter("image")

function xforms.custom(term, attempt)
  for name, transform in pairs(attempt.custom) do
    if name == term[2] then return transform(attempt.request, attempt.candidate, attempt.ctx) end
  end
  refuse(attempt, "no custom transform is registered as " .. Faults.quote(term[2]))
end

---@param admitted AdmittedTerm an Xform, or a Policy for its own
---@param request Json left as it is
---@param candidate Json
---@param ctx Json?
---@param custom? table<string, CustomTransform> the operator's transforms
---@return JsonObject? rewritten
---@return Failure?
return function(admitted, request, candidate, ctx, custom)
  local scope = predicate.scope(ctx, admitted.fields)
  local attempt = { request = json.copy(request), candidate = candidate, ctx = ctx, scope = scope }
  attempt.custom = custom or {}
  apply(admitted.sort == "Policy" and admitted.term[5] or admitted.term, attempt)
  if attempt.refusal then return nil, attempt.refusal end
  return attempt.request
end
