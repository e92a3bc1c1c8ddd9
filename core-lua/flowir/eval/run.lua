-- The reference scheduler: one node at a time, in canonical order, with model calls as effects.
-- It keeps virtual time, so its outcome is that of a host that runs them side by side.
local chat = require("flowir.eval.chat")
local data = require("flowir.eval.data")
local decision = require("flowir.eval.decision")
local json = require("flowir.json.value")
local llm = require("flowir.eval.llm")
local quote = require("flowir.admit.faults").quote
local result = require("flowir.eval.result")
local route = require("flowir.eval.routing")
local schedule = require("flowir.eval.schedule")
local typed = require("flowir.json.typed")

local DEADLINE_MS, TYPED_BUDGET_MS, DECISION_TIMEOUT_MS = 600000, 40000, 7000

---@class Reply
---@field text? string
---@field finish_reason? string
---@field tool_calls? ToolCall[]
---@field answers? string JSON text
---@field outputs? table a plugin's, by port: JSON text, `{text}` or `{request}`
---@field error? string an error kind
---@field committed? boolean content had gone to the client before the error
---@field latency_ms? number 0 by default
---@field cost_usd? number|false 0 by default; false when unknown

---@class Effects
---@field call fun(node: Node, request: string, choice: string?): Reply the request is a prompt, or a decision's state
---as JSON text; the choice is that of the node's routing
---@field route? fun(node: Node, state: string, questions: JsonObject): Reply without it, routing takes its fallback
---@field forward? fun(node: Node, request: string, model: string?): Reply without a model, what the caller asked for
---@field classify? fun(node: Node, state: string, questions: JsonObject, model: string): Reply
---@field plugin? fun(node: Node, inputs: string, requests: ChatRequest[]): Reply the inputs are a JSON array
---@field local_time? fun(zone: string): { minute: integer, weekday: integer }? Monday is 0
---@field draw? fun(node: Node): number in [0, 1)
---@field scripted? boolean calls are free, so after a failure those that would have been in flight are still made

---@class Given
---@field input? string a typed value as JSON text
---@field text? string or else the user's text
---@field request? string the caller's chat request as JSON text
---@field facts? table the caller's IDs and headers, and the like
---@field history? Turn[] the conversation, for routing
---@field deadline_ms? number the operator's

---@alias Status "ok"|"skipped"|"fallback"|"failed"

---@class Run
---@field input Result
---@field request ChatRequest the caller's
---@field facts Json?
---@field effects Effects
---@field history Turn[]
---@field deadline Limit
---@field nodes Node[]
---@field steps table<Node, Step>

---@class Outcome: Trace
---@field output string what a client gets as message content
---@field tool_calls? ToolCall[]

local function model_evaluator(model, default_timeout_ms)
  return function(node, inputs, run)
    local step = run.steps[node]
    local limit = schedule.limit(run.deadline, step, node.options.timeout_ms or default_timeout_ms)
    local failure = schedule.overdue(step, limit)
    if failure then return nil, failure end
    local request, problem = model.request(node, inputs)
    if not request then return result.failed(problem) end
    if node.options.routing then
      step.route = route(step, request, limit, run)
      step.routed, failure = step.finish, schedule.overdue(step, limit)
      if failure then return nil, failure end
    end
    local reply = run.effects.call(node, request, step.route and step.route.choice)
    failure = schedule.await(step, reply, limit)
    if failure then return nil, failure end
    local accepted, objection = model.accept(node, reply)
    if not accepted then return nil, { reason = "bad_response", message = objection } end
    return accepted
  end
end

---A result beside a failure is the node's own fallback.
---@alias Evaluator fun(node: Node, inputs: Result[], run: Run): Result?, NodeFailure?

---@type table<string, Evaluator>
local evaluators = {
  llm = model_evaluator(llm),
  decision = model_evaluator(decision, DECISION_TIMEOUT_MS),
  model = require("flowir.eval.model"),
  classify = require("flowir.eval.classify"),
}
for _, group in ipairs({
  require("flowir.eval.sources"), require("flowir.eval.texts"), require("flowir.eval.guards"),
  (require("flowir.eval.plugin")),
}) do
  for kind, evaluator in pairs(group) do evaluators[kind] = evaluator end
end

function evaluators.input(_, _, run) return run.input end
function evaluators.output(_, inputs) return inputs[1] end

function evaluators.data(node, inputs, run)
  if node.options.operation == "choose" then
    local position, failure = data.chosen(inputs[1].value)
    return position and inputs[position], failure
  end
  local values, judge = result.values(inputs), node.inputs[2]
  -- A decision that did not answer passed its input on, and data is never read as a verdict.
  if node.options.operation == "select" and judge.kind == "decision" and run.steps[judge].status ~= "ok" then
    values[2] = json.object()
  end
  local value, failure = data.apply(node, values)
  if failure then return nil, failure end
  return { value = value }
end

local function evaluate(node, inputs, run)
  if node.options.skip_empty and result.is_empty(inputs[1]) then return inputs[1], "skipped" end
  local outcome, failure = evaluators[node.kind](node, inputs, run)
  if outcome then return outcome, failure and "fallback" or "ok", failure end
  if node.options.on_error == "input" then return inputs[1], "fallback", failure end
  return nil, "failed", failure
end

local function read_request(given)
  if given.request then return chat.parse(given.request) end
  return chat.request({ given.text and chat.message("user", given.text) })
end

local function read_input(given, request)
  if not given.input then return { value = given.text or chat.last_user_text(request), is_text = true } end
  local value, refusal = typed.parse(given.input)
  if refusal then return nil, refusal end
  local kind = json.kind(value)
  if kind == "object" or kind == "array" or kind == "string" then return { value = value } end
  return nil, { code = "invalid_json", message = "the input must be an object, array or string", path = "" }
end

---@return Step? step nil when an input has no result
local function take_step(node, run)
  local sources, inputs = {}, {}
  for i, source in ipairs(node.inputs) do
    sources[i] = run.steps[source]
    inputs[i] = sources[i] and sources[i].result
    if not inputs[i] then return nil end
  end
  local step = schedule.begin(node, sources)
  run.steps[node] = step
  step.result, step.status, step.failure = evaluate(node, inputs, run)
  return step
end

---@param flow AdmittedFlow
---@param given Given
---@param effects Effects
---@return Outcome?
---@return Failure?
---@return Trace? trace of a run that a node failed
return function(flow, given, effects)
  local request, refusal = read_request(given)
  local input
  if request then input, refusal = read_input(given, request) end
  if not input then return nil, refusal end
  local deadline = { ms = given.deadline_ms or DEADLINE_MS, reason = "flow_deadline" }
  if (flow.typed or given.input) and not flow.forwards then deadline.ms = math.min(deadline.ms, TYPED_BUDGET_MS) end
  local run = {
    input = input, request = request, facts = json.from_lua(given.facts), history = given.history or {},
    effects = effects, deadline = deadline, nodes = flow.nodes, steps = {},
  }
  local steps, failed = {}, nil
  for _, node in ipairs(flow.nodes) do
    local step = take_step(node, run)
    steps[#steps + 1] = step
    if step and step.failure and not step.result then
      if not failed or schedule.before(step.finish, failed.finish) then failed = step end
      if not effects.scripted then break end
    end
  end
  local last = failed or steps[#steps]
  local trace = schedule.trace(steps, last.finish)
  if failed then
    local label, failure = failed.node.label, failed.failure
    local message = "node " .. quote(label) .. " failed: " .. failure.message
    return nil, { code = "node_failed", node = label, reason = failure.reason, message = message }, trace
  end
  trace.output, trace.tool_calls = result.content(last.result), last.result.tool_calls
  return trace
end
