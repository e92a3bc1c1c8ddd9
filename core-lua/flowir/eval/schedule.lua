-- Virtual time: when each node would run if all ran side by side, and what the run costs.
local quote = require("flowir.admit.faults").quote

---Orders all that happens. Within one millisecond calls end in canonical order, and after each of them the nodes
---that it made ready start, in canonical order too.
---@class Moment
---@field ms number
---@field call number the index of the node whose call ended last
---@field node number the index of the node that acts

---@alias Limit { ms: number, reason: string } when time is up, and the error kind from then on

---@alias Forward { model: string, request: string } the model is "" for what the caller asked for

---@class Step one node's part in a run
---@field node Node
---@field start Moment
---@field finish Moment moves on with each call
---@field calls { start: Moment, finish: Moment, cost: number|false, forward: Forward? }[] a cost is false when unknown
---@field status? Status
---@field result? Result
---@field failure? NodeFailure
---@field event? Event
---@field route? Route
---@field routed? Moment when the route was settled

local schedule = {}

---@param a Moment
---@param b Moment
---@return boolean
function schedule.before(a, b)
  if a.ms ~= b.ms then return a.ms < b.ms end
  if a.call ~= b.call then return a.call < b.call end
  return a.node < b.node
end
local before = schedule.before

---@param node Node
---@param sources Step[] those of its inputs
---@return Step
function schedule.begin(node, sources)
  local latest = { ms = 0.0, call = 0, node = 0 }
  for _, source in ipairs(sources) do
    if before(latest, source.finish) then latest = source.finish end
  end
  local start = { ms = latest.ms, call = latest.call, node = node.index }
  return { node = node, start = start, finish = start, calls = {} }
end

---Lets the other nodes that are ready start first.
---@param step Step
function schedule.give_way(step) step.finish = { ms = step.finish.ms, call = step.finish.call, node = math.huge } end

---@param outer Limit wins a tie
---@param step Step
---@param timeout_ms number?
---@return Limit
function schedule.limit(outer, step, timeout_ms)
  local ms = timeout_ms and step.start.ms + timeout_ms
  return ms and ms < outer.ms and { ms = ms, reason = "timeout" } or outer
end

---@param step Step
---@param limit Limit
---@return NodeFailure?
function schedule.overdue(step, limit)
  return step.finish.ms >= limit.ms and { reason = limit.reason, message = "its time ran out" } or nil
end

---Waits for a reply, but not up to the limit.
---@param step Step
---@param reply Reply
---@param limit Limit
---@param forward Forward? what a model node sent
---@return NodeFailure?
function schedule.await(step, reply, limit, forward)
  local start, index = step.finish, step.node.index
  step.finish = { ms = math.min(start.ms + (reply.latency_ms or 0), limit.ms), call = index, node = index }
  local late = schedule.overdue(step, limit)
  local cost = not late and reply.cost_usd ~= false and (reply.cost_usd or 0.0)
  table.insert(step.calls, { start = start, finish = step.finish, cost = cost, forward = forward })
  return late or reply.error and { reason = reply.error, message = "the call met " .. quote(reply.error) }
end

---@class TracedNode
---@field label string
---@field status Status|"cancelled"
---@field start_ms number
---@field finish_ms number
---@field error? string an error kind
---@field route? Route
---@field forwards? Forward[] a model node's, in the order of its tries

---@class Trace
---@field nodes TracedNode[] all that started but input and output, in canonical order
---@field events Event[] in the canonical order of their nodes
---@field elapsed_ms number
---@field cost_usd number|false false when unknown
---@field known_cost_usd number

---What has happened by the moment at which the flow ends.
---@param steps Step[] in canonical order
---@param ending Moment
---@return Trace
function schedule.trace(steps, ending)
  local function happened(moment) return not before(ending, moment) end
  local nodes, events, known, all_known = {}, {}, 0.0, true
  for _, step in ipairs(steps) do
    local forwards = {}
    if happened(step.finish) then events[#events + 1] = step.event end
    for _, call in ipairs(step.calls) do
      if happened(call.start) then forwards[#forwards + 1] = call.forward end
      if happened(call.finish) and call.cost then known = known + call.cost
      elseif happened(call.start) then all_known = false end
    end
    if happened(step.start) and step.node.kind ~= "input" and step.node.kind ~= "output" then
      local finished = happened(step.finish)
      nodes[#nodes + 1] = {
        label = step.node.label,
        status = finished and step.status or "cancelled",
        start_ms = step.start.ms,
        finish_ms = finished and step.finish.ms or ending.ms,
        error = finished and step.failure and step.failure.reason or nil,
        route = step.route and (happened(step.routed) and step.route or { state = step.route.state }),
        forwards = forwards[1] and forwards,
      }
    end
  end
  return {
    nodes = nodes, events = events, elapsed_ms = ending.ms, cost_usd = all_known and known, known_cost_usd = known,
  }
end

return schedule
