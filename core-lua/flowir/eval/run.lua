-- The reference scheduler: one node at a time, in canonical order, with model calls as effects.
local data = require("flowir.eval.data")
local decision = require("flowir.eval.decision")
local json = require("flowir.json.value")
local llm = require("flowir.eval.llm")
local quote = require("flowir.admit.faults").quote
local result = require("flowir.eval.result")
local typed = require("flowir.json.typed")

---@class Reply
---@field text? string
---@field finish_reason? string
---@field tool_calls? ToolCall[]
---@field answers? string JSON text
---@field error? string an error kind

---@class Effects
---@field call fun(node: Node, request: string): Reply the request is a prompt, or a decision's state as JSON text

---@alias Status "ok"|"skipped"|"fallback"

---@class Run
---@field input Result
---@field effects Effects
---@field statuses table<Node, Status>

---@class Outcome
---@field output string what a client gets as message content
---@field tool_calls? ToolCall[]
---@field nodes { label: string, status: Status }[] all but input and output, in canonical order

local function model_evaluator(model)
  return function(node, inputs, run)
    local request, problem = model.request(node, inputs)
    if not request then return nil, { reason = "node_failed", message = problem } end
    local reply = run.effects.call(node, request)
    if reply.error then return nil, { reason = reply.error, message = "the call met " .. quote(reply.error) } end
    local accepted, objection = model.accept(node, reply)
    if not accepted then return nil, { reason = "bad_response", message = objection } end
    return accepted
  end
end

---@type table<string, fun(node: Node, inputs: Result[], run: Run): Result?, { reason: string, message: string }?>
local evaluators = { llm = model_evaluator(llm), decision = model_evaluator(decision) }

function evaluators.input(_, _, run) return run.input end
function evaluators.output(_, inputs) return inputs[1] end

function evaluators.data(node, inputs, run)
  local values, judge = result.values(inputs), node.inputs[2]
  -- A decision that did not answer passed its input on, and data is never read as a verdict.
  if node.options.operation == "select" and judge.kind == "decision" and run.statuses[judge] ~= "ok" then
    values[2] = json.object()
  end
  local value, failure = data.apply(node, values)
  if failure then return nil, failure end
  return { value = value }
end

local function evaluate(node, inputs, run)
  if node.options.skip_empty and result.is_empty(inputs[1]) then return inputs[1], "skipped" end
  local outcome, failure = evaluators[node.kind](node, inputs, run)
  if outcome then return outcome, "ok" end
  if node.options.on_error == "input" then return inputs[1], "fallback" end
  return nil, nil, failure
end

local function read_input(given)
  if not given.input then return { value = given.text or "", is_text = true } end
  local value, refusal = typed.parse(given.input)
  if refusal then return nil, refusal end
  local kind = json.kind(value)
  if kind == "object" or kind == "array" or kind == "string" then return { value = value } end
  return nil, { code = "invalid_json", message = "the input must be an object, array or string", path = "" }
end

---@param flow AdmittedFlow
---@param given { input?: string, text?: string } a typed value as JSON text, or else the user's text
---@param effects Effects
---@return Outcome?
---@return Failure?
return function(flow, given, effects)
  local input, refusal = read_input(given)
  if not input then return nil, refusal end
  local run, results, trace = { input = input, effects = effects, statuses = {} }, {}, {}
  for _, node in ipairs(flow.nodes) do
    local inputs = {}
    for i, source in ipairs(node.inputs) do inputs[i] = results[source] end
    local outcome, status, failure = evaluate(node, inputs, run)
    if failure then
      local message = "node " .. quote(node.label) .. " failed: " .. failure.message
      return nil, { code = "node_failed", node = node.label, reason = failure.reason, message = message }
    end
    results[node], run.statuses[node] = outcome, status
    if node.kind ~= "input" and node.kind ~= "output" then
      trace[#trace + 1] = { label = node.label, status = status }
    end
  end
  local last = results[flow.nodes[#flow.nodes]]
  return { output = result.content(last), tool_calls = last.tool_calls, nodes = trace }
end
