-- What scorers mean. Each sees all the survivors and gives one score for each.
local INFINITY = require("flowir.portable.number").INFINITY
local predicate = require("flowir.eval.predicate")

local scorers = {}

---@param term Term a Scorer in normal form
---@param candidates Json[]
---@param scope Scope
---@return number[]
local function score(term, candidates, scope) return scorers[term[1]](term, candidates, scope) end

local function map(list, change)
  local mapped = {}
  for i = 1, #list do mapped[i] = change(list[i], i) end
  return mapped
end

function scorers.zero(_, candidates) return map(candidates, function() return 0.0 end) end
function scorers.lit(term, candidates) return map(candidates, function() return term[2] end) end

function scorers.field(term, candidates, scope)
  return map(candidates, function(candidate) return predicate.field(term[2], candidate, scope) end)
end

function scorers.add(term, candidates, scope)
  local sums = scorers.zero(term, candidates)
  for child = 2, #term do
    sums = map(score(term[child], candidates, scope), function(s, i) return sums[i] + s end)
  end
  return sums
end

function scorers.scale(term, candidates, scope)
  return map(score(term[3], candidates, scope), function(s) return term[2] * s end)
end

function scorers.gate(term, candidates, scope)
  return map(score(term[3], candidates, scope), function(s, i)
    return predicate.objection(term[2], candidates[i], scope) and 0.0 or s
  end)
end

function scorers.neg(term, candidates, scope)
  return map(score(term[2], candidates, scope), function(s) return 1 - s end)
end

function scorers.clamp(term, candidates, scope)
  local low, high = term[2], term[3]
  return map(score(term[4], candidates, scope), function(s) return s < low and low or s > high and high or s end)
end

function scorers.normalize(term, candidates, scope)
  local scores, min, max = score(term[2], candidates, scope), INFINITY, -INFINITY
  for _, s in ipairs(scores) do
    if s < min then min = s end
    if s > max then max = s end
  end
  return map(scores, function(s)
    if max <= min or s == min then return 0.0 end
    if s == max then return 1.0 end
    local share = (s - min) / (max - min)
    return share == share and share or 0.0
  end)
end

return score
