-- The plugin node, which the host runs, and the port node that reads its outputs.
local chat = require("flowir.eval.chat")
local json = require("flowir.json.value")
local key_of = require("flowir.portable.bytes").key
local quote = require("flowir.admit.faults").quote
local result = require("flowir.eval.result")
local schedule = require("flowir.eval.schedule")
local typed = require("flowir.json.typed")
local write = require("flowir.json.write")

---@type table<string, Evaluator>
local evaluators = {}

---@param output Json a typed value as JSON text, `{text}`, or `{request}` as JSON text
---@return Result?
---@return Failure?
local function read_output(output)
  local text, request = json.get(output, "text"), json.get(output, "request")
  if text then return { value = text, is_text = true } end
  local value, refusal = (request and chat.parse or typed.parse)(request or output)
  if refusal then return nil, refusal end
  return request and result.of_request(value) or { value = value }
end

function evaluators.plugin(node, inputs, run)
  local step, requests = run.steps[node], {}
  local failure = schedule.overdue(step, run.deadline)
  if failure then return nil, failure end
  if not run.effects.plugin then return result.failed("the host runs no plugins") end
  for i, input in ipairs(inputs) do requests[i] = result.request(input, run) end
  local reply = run.effects.plugin(node, write(result.values(inputs)), requests)
  failure = schedule.await(step, reply, run.deadline)
  -- No provider bills a plugin, so even one that is cut short leaves the cost known.
  step.calls = {}
  if failure then return nil, failure end
  local outputs = {}
  for port, written in json.members(json.copy(json.from_lua(reply.outputs))) do
    local output, refusal = read_output(written)
    if not output then
      return nil, { reason = "bad_response", message = "the output " .. quote(port) .. ": " .. refusal.message }
    end
    outputs[key_of(port)] = output
  end
  return { value = "", is_text = true, outputs = outputs }
end

function evaluators.port(node, inputs)
  local port, source = node.options.port, inputs[1]
  local output, member = source.outputs and source.outputs[key_of(port)], json.get(source.value, port)
  if output then return output end
  if member ~= nil then return { value = member } end
  return result.failed("its input has no port " .. quote(port))
end

return evaluators
