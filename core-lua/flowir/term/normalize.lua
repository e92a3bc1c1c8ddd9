-- The normal form: children first, and no arithmetic.
local Faults = require("flowir.admit.faults")
local bytes = require("flowir.portable.bytes")
local encode = require("flowir.term.encode")
local schema = require("flowir.term.schema")

local function flatten(term, operation)
  local flat = { term[1] }
  for i = 2, #term do
    local child = term[i]
    if child[1] == operation.absorber then return child end
    if child[1] == term[1] then
      for j = 2, #child do flat[#flat + 1] = child[j] end
    elseif child[1] ~= operation.unit then
      flat[#flat + 1] = child
    end
  end
  if #flat == 1 then return { operation.unit } end
  return #flat == 2 and flat[2] or flat
end

---Each takes the normal arguments, and gives nil when the term stays as it is.
local rewrites = {
  ["not"] = function(p) return p[1] == "not" and p[2] or p[1] == "top" and { "bot" } or p[1] == "bot" and { "top" } end,
  scale = function(factor, s) return (factor == 0 or s[1] == "zero") and { "zero" } or factor == 1 and s end,
  gate = function(p, s) return p[1] == "top" and s or (p[1] == "bot" or s[1] == "zero") and { "zero" } end,
  normalize = function(s) return s[1] == "normalize" and s end,
}

local function fail_plan(term, faults)
  local outermost, reasons = {}, {}
  while term[1] == "override" do
    local slot = bytes.key(term[3])
    if not outermost[slot] then outermost[slot], reasons[#reasons + 1] = term, term[3] end
    term = term[2]
  end
  local plan, base = { "always", term[2] }, encode.parameter(term[2])
  local keeps_unknown = outermost.unknown and encode.parameter(outermost.unknown[4]) ~= base
  for _, reason in ipairs(bytes.sort(reasons)) do
    local override = outermost[bytes.key(reason)]
    if encode.parameter(override[4]) ~= base then
      plan = { "override", plan, reason, override[4] }
    elseif keeps_unknown then
      faults:add(override.at, "the override for " .. Faults.quote(reason) .. " repeats the base action, so it would be "
        .. 'dropped and the override for "unknown" would apply instead; put the action for "unknown" in "always"')
    end
  end
  return plan
end

local function rewrite(term, faults)
  local name = term[1]
  if name == "override" then return fail_plan(term, faults) end
  local operation, normal = schema.operations[name], { name }
  for i = 2, #term do
    if schema.parameters[schema.type_at(operation, i)] then normal[i] = term[i]
    else normal[i] = rewrite(term[i], faults) end
  end
  if operation.variadic then return flatten(normal, operation) end
  return rewrites[name] and rewrites[name](normal[2], normal[3]) or normal
end

---@param term Term checked
---@param faults Faults? needed when the term may hold a FailPlan
---@return Term normal with `encoding` set throughout
return function(term, faults)
  local normal = rewrite(term, faults)
  encode.term(normal)
  return normal
end
