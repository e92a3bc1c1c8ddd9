-- Ranking with a policy, and classifying an error with a FailPlan.
local INFINITY = require("flowir.portable.number").INFINITY
local normalize = require("flowir.term.normalize")
local order = require("flowir.eval.select")
local predicate = require("flowir.eval.predicate")
local score = require("flowir.eval.score")

local policy = {}

---@class Ranking
---@field ordered integer[] 0-based indexes into the candidates
---@field scores number[] in the same order
---@field rejected { index: integer, reason: string }[] in input order

---@param admitted AdmittedTerm a Policy
---@param candidates Json[]
---@param ctx Json?
---@param envelope AdmittedTerm? the operator's Pred
---@return Ranking
function policy.rank(admitted, candidates, ctx, envelope)
  local scope = predicate.scope(ctx, admitted.fields)
  local filter, scorer, selector = admitted.term[2], admitted.term[3], admitted.term[4]
  if envelope then filter = normalize({ "and", envelope.term, filter }) end

  local ranking, survivors, scored = { ordered = {}, scores = {}, rejected = {} }, {}, {}
  for i, candidate in ipairs(candidates) do
    local reason = predicate.objection(filter, candidate, scope)
    if reason then
      table.insert(ranking.rejected, { index = i - 1, reason = reason })
    else
      table.insert(survivors, candidate)
      table.insert(scored, { index = i - 1, candidate = candidate })
    end
  end
  for i, s in ipairs(score(scorer, survivors, scope)) do scored[i].score = s == s and s or -INFINITY end
  for i, entry in ipairs(order(selector, scored, scope)) do
    ranking.ordered[i], ranking.scores[i] = entry.index, entry.score
  end
  return ranking
end

---@param admitted AdmittedTerm a FailPlan, or a Policy for its own
---@param reason string an error kind
---@return JsonObject action
function policy.classify(admitted, reason)
  local plan, for_unknown = admitted.sort == "Policy" and admitted.term[6] or admitted.term, nil
  while plan[1] == "override" do
    if plan[3] == reason then return plan[4] end
    if plan[3] == "unknown" then for_unknown = plan[4] end
    plan = plan[2]
  end
  return for_unknown or plan[2]
end

return policy
