-- What a run that has ended did and cost.
local write = require("flowir.json.write")

---@alias Forward { model: string, request: string } the model is "" for what the caller asked for

---@class TracedNode
---@field label string inside a map, its place: `map/3/label`
---@field status Status
---@field start_ms number
---@field finish_ms number
---@field error? string an error kind
---@field route? Route
---@field answer? string that of a node with `once`, as JSON text, for `facts.remembered` in later turns
---@field forwards? Forward[] a model node's, in the order of its tries
---@field models? string[] those that an llm or decision node tried
---@field attempts? { offer: string, error?: string, cost_usd: number|false }[] when the core chooses the offers

---@class Trace
---@field nodes TracedNode[] all that started but input and output, in canonical order, each map before its items
---@field not_taken string[] the nodes that only untaken arms needed
---@field events Event[] in the same order as the nodes
---@field elapsed_ms number
---@field cost_usd number|false false when unknown
---@field known_cost_usd number

local function kept_answer(step)
  if not step.node.options.once or step.status ~= "ok" then return nil end
  if not step.route then return write(step.result.value) end
  return not step.route.fallback and write(step.route.choice) or nil
end

local function traced_node(step, label, trace)
  local forwards, models, attempts = {}, {}, {}
  for _, call in ipairs(step.calls) do
    local effect = (call.attempt or 1) == 1 and call.effect
    if effect == "forward" then forwards[#forwards + 1] = { model = call.model or "", request = call.request } end
    if effect == "call" then models[#models + 1] = call.model end
    if call.offer and call.is_sent then
      attempts[#attempts + 1] = { offer = call.listed.name, error = call.error, cost_usd = call.cost }
    end
    -- No provider bills a plugin, so even one that is cut short leaves the cost known.
    local cost = call.effect == "plugin" and 0.0 or call.cost
    trace.known_cost_usd = trace.known_cost_usd + (cost or 0.0)
    trace.cost_usd = trace.cost_usd and cost and trace.known_cost_usd
  end
  return {
    label = label, status = step.status, start_ms = step.start_ms, finish_ms = step.finish_ms,
    error = step.failure and step.failure.reason, route = step.route,
    answer = kept_answer(step),
    forwards = forwards[1] and forwards, models = models[1] and models, attempts = attempts[1] and attempts,
  }
end

local function add_run(run, trace)
  local has_result = run.steps[run.nodes[#run.nodes]] ~= nil
  for _, node in ipairs(run.nodes) do
    local step, is_end = run.steps[node], node.kind == "input" or node.kind == "output"
    if step and not is_end then
      table.insert(trace.nodes, traced_node(step, run.prefix .. node.label, trace))
      trace.events[#trace.events + 1] = step.event
      for _, item in ipairs(step.items or {}) do add_run(item, trace) end
    elseif has_result and not is_end then
      table.insert(trace.not_taken, run.prefix .. node.label)
    end
  end
end

---@param scheduler Scheduler
---@return Trace
return function(scheduler)
  local trace = {
    nodes = {}, not_taken = {}, events = {}, elapsed_ms = scheduler.now, cost_usd = 0.0, known_cost_usd = 0.0,
  }
  add_run(scheduler.root, trace)
  return trace
end
