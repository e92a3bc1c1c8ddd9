-- The `routing` option: the question that picks an llm node's policy, and what its answer means.
local decision = require("flowir.eval.decision")
local json = require("flowir.json.value")
local wait = require("flowir.eval.wait")
local write = require("flowir.json.write")

local RECENT_TURNS, TURN_BYTES, PROMPT_BYTES = 6, 1000, 8000
local GAP = " [\226\128\166] "

---@alias Turn { role: string, text: string }

---@class Route
---@field state? string what was asked about, as JSON text; nil when it could not fit
---@field choice? string nil when the flow failed while the question was open
---@field fallback? "error"|"timeout"|"missing_confidence"|"low_confidence"

local function continues_character(text, at) return string.find(string.sub(text, at, at), "[\128-\191]") end

---The start and the end of a long text, in whole characters.
local function excerpt(text, size)
  if #text <= size then return text end
  local half = math.ceil(size / 2)
  local last, first = half, #text - half + 1
  while continues_character(text, last + 1) do last = last - 1 end
  while continues_character(text, first) do first = first + 1 end
  return string.sub(text, 1, last) .. GAP .. string.sub(text, first)
end

---The question, in the form of a decision node.
local function as_decision(routing)
  local criteria = json.object()
  for name, choice in json.members(routing.choices) do json.set(criteria, name, choice.values.description) end
  local route = { criteria = criteria, instructions = routing.instructions, type = "choice" }
  return { options = { questions = json.from_lua({ route = route }) } }
end

---Halves the excerpts until they fit beside the question.
local function fitted_state(question, prompt, turns)
  for halvings = 0, 6 do
    local divisor, state, conversation = 2 ^ halvings, json.object(), json.array()
    for i = math.max(1, #turns - RECENT_TURNS + 1), #turns do
      local text = excerpt(turns[i].text, TURN_BYTES / divisor)
      conversation[#conversation + 1] = json.from_lua({ role = turns[i].role, text = text })
    end
    json.set(state, "prompt", excerpt(prompt, PROMPT_BYTES / divisor))
    if #conversation > 0 then json.set(state, "conversation", conversation) end
    local text = decision.request(question, { { value = state } })
    if text then return text end
  end
  return nil
end

---@return string? choice
---@return string? fallback why there is none
local function verdict(routing, question, reply, failure)
  if failure then
    return nil, (failure.reason == "timeout" or failure.reason == "flow_deadline") and "timeout" or "error"
  end
  local answers = decision.accept(question, reply)
  if not answers then return nil, "error" end
  local answer = json.get(answers.value, "route")
  local confidence = json.number(json.get(answer, "confidence"))
  if not confidence then return nil, "missing_confidence" end
  if confidence < routing.min_confidence then return nil, "low_confidence" end
  return json.get(answer, "choice")
end

---@param step Step
---@param prompt string
---@param limit Limit the node's
---@param run Run
---@param go_on fun(): Result|Wait|nil, NodeFailure? the rest of the node, once `step.route` has its choice
---@return Result|Wait|nil
---@return NodeFailure?
return function(step, prompt, limit, run, go_on)
  local node, routing = step.node, step.node.options.routing.values
  local earlier = node.options.once and json.given(json.given(run.facts, "remembered"), node.label)
  for name in json.members(routing.choices) do
    if earlier and earlier == write(name) then
      step.route = { choice = name }
      return go_on()
    end
  end
  local question = as_decision(routing)
  local state = fitted_state(question, prompt, node.options.context == "inputs" and {} or run.history)
  step.route = { state = state }

  local function settle(reply, failure)
    if failure and failure.reason == "cancelled" then return nil, failure end
    local choice, fallback = verdict(routing, question, reply, failure)
    step.route.choice, step.route.fallback = choice or routing.fallback, fallback
    local late = wait.overdue(run, limit)
    if late then return nil, late end
    return go_on()
  end

  if not state then
    return wait.for_turn(function(failure) return settle(nil, failure or { reason = "node_failed" }) end)
  end
  local own_limit = wait.limit(limit, step, routing.timeout_ms)
  local call = { effect = "route", request = state, questions = question.options.questions, limit = own_limit }
  return wait.for_call(call, settle)
end
