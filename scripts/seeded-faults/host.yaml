- file: host-ts/src/ir/policy/predicate.ts
  op: rank
  faults:
    - name: ge is gt
      text: ">= bound"
      replacement: "> bound"
    - name: a candidate without a tier is a partner
      text: "tier : 'fallback'"
      replacement: "tier : 'partner'"
    - name: envelope conjuncts are sorted backwards
      text: "Buffer.compare(a.bytes, b.bytes)"
      replacement: "Buffer.compare(b.bytes, a.bytes)"

- file: host-ts/src/ir/policy/requirements.ts
  op: rank
  faults:
    - name: min_context excludes an exact fit
      text: "< min_context"
      replacement: "<= min_context"
    - name: images do not need vision
      text: "isFilled(request.images) || "
      replacement: ""

- file: host-ts/src/ir/policy/scorer.ts
  op: rank
  faults:
    - name: clamp has no upper bound
      text: "Math.min(score, high)"
      replacement: "score"
    - name: a gate lets every score through
      text: "? score : 0"
      replacement: "? score : score"

- file: host-ts/src/ir/policy/selector.ts
  op: rank
  faults:
    - name: ties swap places
      text: ".score < entry.score"
      replacement: ".score <= entry.score"
    - name: long lists are sorted backwards
      text: "b.score - a.score"
      replacement: "a.score - b.score"

- file: host-ts/src/ir/policy/random.ts
  op: rank
  faults:
    - name: a negative seed loses its sign
      text: "((seed % MODULUS) + MODULUS) % MODULUS"
      replacement: "Math.abs(seed) % MODULUS"

- file: host-ts/src/ir/policy/fail-plan.ts
  op: classify
  faults:
    - name: the override for unknown is dropped
      text: "overrides.get('unknown') ?? "
      replacement: ""

- file: host-ts/src/ir/policy/transform.ts
  op: transform
  faults:
    - name: a seed of zero turns jitter off
      text: "if (seed === undefined) return;"
      replacement: "if (!seed) return;"
    - name: one filter drops the other
      text: "{ ...others, [medium]"
      replacement: "{ [medium]"

- file: host-ts/src/flow/nodes/data.ts
  op: data
  faults:
    - name: lengths count UTF-16 units
      text: "replacement.stringBytes()"
      replacement: "replacement.string()?.length ?? 0"
    - name: max_string_bytes is dropped
      text: " || length > (max ?? Infinity)"
      replacement: ""
    - name: a null replacement is lost
      text: "if (accepts(options,"
      replacement: "if (replacement.orAbsent() && accepts(options,"
    - name: a union may pass the record limit
      text: "result.size > maxRecords"
      replacement: "false"

- file: host-ts/src/flow/nodes/answers.ts
  op: run
  faults:
    - name: rounded probabilities are refused
      text: "ROUNDING_PER_LABEL = 0.005"
      replacement: "ROUNDING_PER_LABEL = 0"
    - name: a tie for most likely is refused
      text: "Math.max(...values) >"
      replacement: "Math.max(...values) >="
    - name: a null confidence is refused
      text: "answer.get('confidence')?.orAbsent()"
      replacement: "answer.get('confidence')"

- file: host-ts/src/wire/chat/json-reply.ts
  op: run
  faults:
    - name: a fence is not removed
      text: "parseTypedValue(unfence(text))"
      replacement: "parseTypedValue(text)"

- file: host-ts/src/flow/nodes/prompt.ts
  op: run
  faults:
    - name: inputs are numbered from zero
      text: "[input ${i + 1}]"
      replacement: "[input ${i}]"

- file: host-ts/src/flow/nodes/policy-choice.ts
  op: run
  faults:
    - name: confidence at the threshold falls back
      text: "< routing.min_confidence"
      replacement: "<= routing.min_confidence"

- file: host-ts/src/base/json/typed.ts
  op: data
  faults:
    - name: values may nest one level more
      text: "MAX_TYPED_DEPTH = LIMITS.value_depth"
      replacement: "MAX_TYPED_DEPTH = LIMITS.value_depth + 1"

- file: host-ts/src/base/json/compactor.ts
  op: data
  faults:
    - name: a repeated key is accepted
      text: "if (isRepeated)"
      replacement: "if (false)"
    - name: a number past a double is accepted
      text: "if (mayOverflow &&"
      replacement: "if (false &&"

- file: host-ts/src/base/json/scan.ts
  op: data
  faults:
    - name: an escaped slash is kept
      text: "letter === 0x2f"
      replacement: "false"

- file: host-ts/src/base/json/keys.ts
  op: data
  faults:
    - name: a key matches any name that it starts
      text: "return bytes[start + 1 + length] === QUOTE;"
      replacement: "return true;"

- file: host-ts/src/flow/nodes/conditions.ts
  op: run
  faults:
    - name: a header's name keeps its case
      text: "when.key.toLowerCase()"
      replacement: "when.key"
    - name: last_user is the first user message
      text: "messages.findLast("
      replacement: "messages.find("
    - name: same_message looks across messages
      text: "found.some(hasAll)"
      replacement: "hasAll(found.flat())"

- file: host-ts/src/wire/chat/content.ts
  op: run
  faults:
    - name: padding counts towards a file's size
      text: "/[= "
      replacement: "/[ "

- file: host-ts/src/flow/nodes/request-nodes.ts
  op: run
  faults:
    - name: an excerpt keeps the start
      text: ".slice(-maxChars)"
      replacement: ".slice(0, maxChars)"

- file: host-ts/src/flow/nodes/local-nodes.ts
  op: run
  faults:
    - name: Saturday is a working day
      text: "weekday >= 5"
      replacement: "weekday > 5"
    - name: a guard passes on text
      text: "condition.number()) : undefined"
      replacement: "condition.number()) : false"
    - name: a sample's salt is ignored
      text: "''}|${salt}"
      replacement: "''}|"
    - name: a conditional trace always records
      text: "!conditional || "
      replacement: "true || "

- file: host-ts/src/flow/nodes/call-nodes.ts
  op: run
  faults:
    - name: a target's parameters beat the caller's
      text: " || param(request, name)"
      replacement: ""
    - name: a guard's classifier falls back on a refused text
      text: "isGuard && "
      replacement: "false && "

- file: host-ts/src/flow/nodes/path.ts
  op: data
  faults:
    - name: project takes null for a missing key
      text: "if (found) return found;"
      replacement: "if (found?.orAbsent()) return found;"

- file: host-ts/src/flow/nodes/targets.ts
  op: run
  faults:
    - name: a model moves on after content has gone out
      text: "!committed && "
      replacement: ""
    - name: a model moves on after a refused request
      text: " && MOVES_ON.has(code)"
      replacement: ""

- file: host-ts/src/flow/nodes/branch.ts
  op: run
  faults:
    - name: a score is rounded down
      text: "Math.floor(number + 0.5)"
      replacement: "Math.floor(number)"
    - name: an exact case has no precedence
      text: "cases.indexOf(key) + 1 || "
      replacement: ""

- file: host-ts/src/flow/demand.ts
  op: run
  faults:
    - name: what every arm needs waits for the condition
      text: ", ...node.shared]"
      replacement: "]"

- file: host-ts/src/flow/items.ts
  op: run
  faults:
    - name: the default concurrency is 17
      text: "DEFAULT_CONCURRENCY = 16"
      replacement: "DEFAULT_CONCURRENCY = 17"
    - name: a failed item leaves the others running
      text: "for (const run of this.running) run.stop(reason);"
      replacement: "void reason;"

- file: host-ts/src/flow/nodes/each.ts
  op: run
  faults:
    - name: a batch takes 33 records
      text: "=== OPTION_MAX.questions"
      replacement: "> OPTION_MAX.questions"

- file: host-ts/src/flow/nodes/prompt.ts
  op: run
  faults:
    - name: a string keeps its quotes in a prompt
      text: "if (found.type !== 'string') return shown(found);"
      replacement: "if (found) return shown(found);"

- file: host-ts/src/flow/nodes/split.ts
  op: data
  faults:
    - name: a piece may not fill max_bytes
      text: "size + bytes > maxBytes"
      replacement: "size + bytes >= maxBytes"

- file: host-ts/src/flow/scheduler.ts
  op: run
  faults:
    - name: the operator's time is ignored
      text: "plan.typed_ms ?? "
      replacement: ""
- file: host-ts/src/flow/schema/misfits.ts
  op: run
  faults:
    - name: an exclusive maximum takes its end
      text: "value.measure < test.limit"
      replacement: "value.measure <= test.limit"
    - name: a fraction has no slack
      text: "Math.abs(value) * 2 ** -51"
      replacement: "0"
    - name: any number is an integer
      text: "Number.isInteger(value.json.number())"
      replacement: "value.type === 'number'"
- file: host-ts/src/flow/schema/pattern.ts
  op: run
  faults:
    - name: a negative lookahead is positive
      text: "(starts[at] === 1) === !assertion.negated"
      replacement: "starts[at] === 1"
- file: host-ts/src/flow/schema/repairs.ts
  op: run
  faults:
    - name: one repair too many
      text: "number > (node.repairs ?? 0)"
      replacement: "number > (node.repairs ?? 0) + 1"
