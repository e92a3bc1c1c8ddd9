-- What selectors mean. Each gives the whole fallback order.
local json = require("flowir.json.value")
local predicate = require("flowir.eval.predicate")
local random = require("flowir.eval.random")
local sort = require("flowir.portable.sort")

---@alias Scored { index: integer, candidate: Json, score: number }

local selectors = {}

---@param term Term a Selector in normal form
---@param scored Scored[] in input order; may be reordered
---@param scope Scope
---@return Scored[]
local function order(term, scored, scope) return selectors[term[1]](term, scored, scope) end

local function best_first(scored) return sort(scored, function(a, b) return a.score > b.score end) end

function selectors.argmax(_, scored) return best_first(scored) end
function selectors.ordered(_, scored) return scored end

function selectors.top_k(term, scored, scope)
  local first = {}
  for i, entry in ipairs(order(term[3], scored, scope)) do
    if i <= term[2] then first[i] = entry end
  end
  return first
end

function selectors.prefer(term, scored, scope)
  local matches, others = {}, {}
  for _, entry in ipairs(order(term[3], scored, scope)) do
    table.insert(predicate.objection(term[2], entry.candidate, scope) and others or matches, entry)
  end
  for _, entry in ipairs(others) do table.insert(matches, entry) end
  return matches
end

local function last_position(chain, candidate)
  local provider, family = json.get(candidate, "provider_id"), json.get(candidate, "model_family")
  for position = #chain, 1, -1 do
    local link = chain[position].values
    if (link.provider or link.provider_id) == provider and (link.model or link.model_family) == family then
      return position
    end
  end
  return nil
end

function selectors.chain(term, scored)
  local listed = {}
  for _, entry in ipairs(scored) do
    local position = last_position(term[2], entry.candidate)
    if position then table.insert(listed, { index = entry.index, candidate = entry.candidate, score = -position }) end
  end
  return best_first(listed)
end

function selectors.sample(term, scored, scope)
  local temperature = math.max(term[2], 0.0)
  local ratio, draw = temperature / (temperature + 1), random(scope.seed)
  local remaining, weights, drawn = best_first(scored), {}, {}
  for i = 1, #remaining do weights[i] = i == 1 and 1.0 or weights[i - 1] * ratio end
  while #remaining > 0 do
    local total = 0.0
    for _, weight in ipairs(weights) do total = total + weight end
    local target, pick, running = draw() * total, 1, weights[1]
    while running < target and pick < #remaining do
      pick = pick + 1
      running = running + weights[pick]
    end
    table.remove(weights, pick)
    drawn[#drawn + 1] = table.remove(remaining, pick)
  end
  return drawn
end

return order
