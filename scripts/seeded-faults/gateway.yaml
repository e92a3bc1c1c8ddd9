- file: host-ts/src/upstream/router/fallback.ts
  tests: [upstream/router, upstream/health/breakers, upstream/health/last-resort, upstream/spread/limits]
  faults:
    - name: a disabled provider is tried again
      text: "if (verb === 'disable_provider')"
      replacement: "if (false)"
    - name: the plan says abort, and the next offer is tried
      text: "if (record.action === 'abort') throw"
      replacement: "if (isLast) throw"
    - name: one attempt more than the limit
      text: "this.#attempts >= scope.maxAttempts;"
      replacement: "this.#attempts > scope.maxAttempts;"
    - name: a caller's policy opens a breaker
      text: "call.trusted && action.open_breaker_ms"
      replacement: "action.open_breaker_ms"
    - name: a retry does not wait
      text: "if (delayMs > 0) await"
      replacement: "if (false) await"
    - name: an offer that asked for a rest is probed
      text: "if (restMs <= 0 && !isBeingProbed)"
      replacement: "if (!isBeingProbed)"
    - name: every failure tries the next key
      text: "&& isOfTheKey(failure) "
      replacement: ""
- file: host-ts/src/upstream/router/fail-plan.ts
  tests: [upstream/router/fail-plans]
  faults:
    - name: one retry too many
      text: "retries + 1 <= attempts"
      replacement: "retries <= attempts"
    - name: Retry-After is ignored
      text: "Math.max(planned, failure.details.retryAfterMs ?? 0)"
      replacement: "planned"
    - name: a retry waits past the deadline
      text: " && delayMs < timeLeftMs"
      replacement: ""
    - name: another model follows next_provider_same_model
      text: "verb !== 'next_provider_same_model' ||"
      replacement: "true ||"
- file: host-ts/src/upstream/router/transform-parameters.ts
  tests: [upstream/router]
  faults:
    - name: the other token limit gets round a clamp
      text: "rewritten.delete(limitName === 'max_tokens' ? 'max_completion_tokens' : 'max_tokens');"
      replacement: ""
- file: host-ts/src/upstream/router/router.ts
  tests: [upstream/router/choosing, gateway/access/keys]
  faults:
    - name: the operator's envelope is dropped
      text: "envelope ? policy.within(envelope) : policy"
      replacement: "policy"
    - name: a key's envelope is dropped
      text: "bound = bound.within(own);"
      replacement: "void own;"
- file: host-ts/src/upstream/health/breakers.ts
  tests: [upstream/health/breakers, upstream/health/last-resort, upstream/health/silence]
  faults:
    - name: a breaker opens a fault late
      text: "++outage.faults < FAULTS_TO_OPEN"
      replacement: "++outage.faults <= FAULTS_TO_OPEN"
    - name: a success clears nothing
      text: "this.outages.delete(offerId);"
      replacement: ""
    - name: all callers probe at once
      text: "outage.probes > 0 || "
      replacement: ""
- file: host-ts/src/upstream/health/evidence.ts
  tests: [upstream/health/last-resort, upstream/health/breakers, upstream/health/silence]
  faults:
    - name: one caller's large request counts against the provider
      text: " || OF_THE_REQUEST.test(message)"
      replacement: ""
- file: host-ts/src/upstream/router/attempt-offer.ts
  tests: [upstream/health/breakers, upstream/health/silence]
  faults:
    - name: a caller's own timeout counts against the provider
      text: "call.trusted || ms === providerMs"
      replacement: "true"
- file: host-ts/src/upstream/calls/exchange.ts
  tests: [upstream/calls/secrets, upstream/transport/connection-faults, gateway/limits/budgets]
  faults:
    - name: a provider's error may repeat its key
      text: "redactError(bytes.toString(), provider)"
      replacement: "bytes.toString()"
    - name: an answer may repeat the provider's key
      text: "redactAnswerBytes(bytes, provider)"
      replacement: "bytes"
    - name: an error status is billed
      text: "if (status >= 300) this.attempt.billable = false;"
      replacement: ""
    - name: a failed call stays connected
      text: "    this.exchange?.abort();\n"
      replacement: ""
- file: host-ts/src/wire/provider/read-failure.ts
  tests: [wire/vendor-replies, upstream/health/breakers, wire/openai/provider]
  faults:
    - name: a caller's words pass for the provider's
      text: "const text = evidenceIn(whole);"
      replacement: "const text = whole;"
    - name: a moderation 403 is a bad key
      text: "status === 403 && FILTERED.test(text)"
      replacement: "false"
    - name: Retry-After is read as milliseconds
      text: "Number(header) * 1000"
      replacement: "Number(header)"
- file: host-ts/src/upstream/offers/cost.ts
  tests: [app/config/offers/prices, upstream/router/choosing-offers]
  faults:
    - name: cached tokens are charged twice
      text: "(usage.input ?? 0) - usage.cacheRead - usage.cacheWrite"
      replacement: "(usage.input ?? 0) - usage.cacheWrite"
    - name: a provider's own cost is ignored
      text: "usage.reportedCost ?? pricing(usage)"
      replacement: "pricing(usage)"
- file: host-ts/src/app/http/access.ts
  tests: [gateway/access/keys, app/http/bad-requests, app/http/endpoints/endpoints]
  faults:
    - name: a foreign Host is served without keys
      text: "isLoopback(host) && "
      replacement: ""
    - name: a foreign Origin is served without keys
      text: "origin === undefined ||"
      replacement: "true ||"
    - name: every key is an admin
      text: "endpoint.admin && !isAdmin(caller)"
      replacement: "false"
- file: host-ts/src/app/http/read-body.ts
  tests: [app/http/bad-requests, upstream/transport/proxies, base/content-coding, gateway/limits/memory]
  faults:
    - name: a chunked body has no limit
      text: "size + part.length > limit"
      replacement: "false"
    - name: a compressed body has no limit
      text: "if (size > limit) throw tooLarge(limit);"
      replacement: ""
    - name: a stalled upload never ends
      text: "size - sizeBefore < LEAST_BYTES"
      replacement: "false"
- file: host-ts/src/app/http/dispatch.ts
  tests: [flow/scheduling, gateway/limits/limits, wire/vendor-replies, upstream/transport/connection-faults]
  faults:
    - name: calls go on after the client has left
      text: "if (response.writableEnded) return;"
      replacement: "return;"
    - name: an SDK retries a spent budget
      text: "if (isSpendRefusal(failure) || details.isLasting)"
      replacement: "if (false)"
    - name: Retry-After is rounded down
      text: "Math.ceil(waitMs / 1000)"
      replacement: "Math.floor(waitMs / 1000)"
- file: host-ts/src/gateway/access/permissions.ts
  tests: [gateway/access/keys]
  faults:
    - name: "inline: false is ignored"
      text: "inline === false"
      replacement: "false"
    - name: every key may call every route
      text: "if (mayRun(rights, model)) return;"
      replacement: "return;"
- file: host-ts/src/gateway/access/rights.ts
  tests: [gateway/access/keys, gateway/serve/routes-within]
  faults:
    - name: a route lifts the key's own envelope
      text: "models ? models.ownEnvelope : envelope"
      replacement: "models ? undefined : envelope"
    - name: a model that the caller chose gets the route's rights
      text: "chosenByCaller ? asker :"
      replacement: "false ? asker :"
- file: host-ts/src/gateway/access/middlewares.ts
  tests: [gateway/access/middlewares]
  faults:
    - name: a policy gets round a listed middleware
      text: "if (!job.passed.includes(middleware)) bars.push(bar);"
      replacement: "void [middleware, bar];"
- file: host-ts/src/gateway/serve/routes.ts
  tests: [gateway/limits/cost-cap, gateway/serve/routes-within, gateway/access/middlewares]
  faults:
    - name: a route's max_cost_usd is ignored
      text: "maxCostUsd !== undefined"
      replacement: "false"
- file: host-ts/src/gateway/limits/meter.ts
  tests: [gateway/limits/shared-budgets, gateway/limits/budgets, gateway/limits/limits]
  faults:
    - name: only the key's own rate is counted
      text: "      return this.enter(from + 1);\n    })"
      replacement: "      return this;\n    })"
    - name: a refused request keeps its places
      text: "        this.leave();\n"
      replacement: ""
    - name: an estimate is not booked
      text: "record?.cost ?? record?.estimate ?? 0"
      replacement: "record?.cost ?? 0"
    - name: calls that wait for a hold are never woken
      text: "holdQueues.wake(key.account, widest.account);"
      replacement: ""
- file: host-ts/src/gateway/limits/cost-cap.ts
  tests: [gateway/limits/cost-cap]
  faults:
    - name: calls in flight do not count against the cap
      text: "cap.held + worst.cost > cap.left"
      replacement: "worst.cost > cap.left"
- file: host-ts/src/ir/node-traits.ts
  tests: [gateway/serve/guarded-content, gateway/guards, gateway/plugins/plugins.test]
  faults:
    - name: an excerpt reads no content
      text: "excerpt:   { callsModel: false,      readsContent: true"
      replacement: "excerpt:   { callsModel: false,      readsContent: false"
    - name: a plugin reads no content
      text: "plugin:    { callsModel: false,      readsContent: true"
      replacement: "plugin:    { callsModel: false,      readsContent: false"
    - name: a caller's flow may call plugins
      text: "operatorOnly: true"
      replacement: "operatorOnly: false"
- file: host-ts/src/app/http/dispatch.ts
  tests: [upstream/calls/secrets]
  faults:
    - name: a provider's key is logged
      text: "  const status = failure?.status"
      replacement: "  runtime.emit({ type: 'call', severity: 'warning', key: job.call?.offer?.target.provider.credentials.secrets[0] });\n  const status = failure?.status"
