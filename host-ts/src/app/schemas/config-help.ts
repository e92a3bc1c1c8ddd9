import { type Help, under } from '../../authoring/schemas/help/with-help.ts';
import { OFFER_HELP, PROVIDER_HELP } from './model-help.ts';

const BUDGETS: Help = {
  requests_per_minute: 'The most requests in any 60 seconds. A flow is one request, and a `GET` does not count.',
  concurrent_requests:
    'The most requests at once. Each counts from its headers until its client has taken the whole answer.',
  tokens_per_minute: 'The most input and output tokens of the attempts that ended in the last 60 seconds.',
  spend_per_day: 'US dollars in a UTC day, over every attempt of every model call.',
  spend_per_month: 'US dollars in a UTC month.',
  spend_per_year: 'US dollars in a UTC year.',
};

const SHARED: Help = { limits: 'The limits that these keys share.', ...under('limits', BUDGETS) };

const KEY: Help = {
  key_env: 'The variable that holds the key.',
  user_id: 'The user, for routes, events and shared limits.',
  org_id: 'The organisation, for routes, events and shared limits.',
  team_id: 'The team, for routes and usage reports.',
  token_id: 'The account that limits and spend are counted under. The default is the name in `key_env`.',
  display_name: 'A name for people to read, which routes can use.',
  limits: "The key's rates and budgets.",
  ...under('limits', { ...BUDGETS, max_cost_usd: 'US dollars for any one request.' }),
  envelope: "A predicate that every offer must meet for this key's calls, also inside routes and middlewares.",
  models: 'The models and routes that the key may call; by default, all. `~/name` stands for `USER_ID/name`.',
  inline: '`false` refuses `flow_ir`, `policy_ir` and `decision_policy_ir` with 403.',
  admin: "Opens the operator's endpoints, such as events and metrics, which otherwise answer 403.",
};

const LIMITS: Help = {
  body_bytes: 'The largest request body. A larger one gets 413 `request_too_large`.',
  held_bytes:
    'The memory for all requests in progress. The default follows the heap. Past it, requests get 429 `rate_limit`.',
  nesting: "The greatest depth of a body's JSON. A deeper one gets 400 `invalid_request`.",
  attempts: "The most attempts of one model call. After that, the caller gets the last attempt's error.",
  calls_in_flight: 'The most attempts that are open at providers. The default follows the heap. Further calls wait.',
  flow_timeout_ms:
    'The time for a typed flow, and the highest `timeout_ms` of an `llm` node, a `decision` node or a decision request. The default is the lowest value.',
  flow_max_tokens: "The highest `max_tokens` of a flow's node. The default is the lowest value.",
  flow_max_calls: 'The most model calls that one run of a flow could make. The default is 10,000.',
};

const FILTER: Help = {
  type: "The event's type, or the start of it followed by `*`.",
  severity: 'This severity and higher ones.',
  request_id: 'The id of a request.',
  user: 'A `user_id`, `token_id` or `account`.',
  org_id: 'An organisation.',
  team_id: 'A team.',
  session: 'The name of a conversation.',
  route: 'The name of a route.',
  status: 'A status such as `429`, or a class such as `5xx`.',
  error: 'An error code.',
  since: 'Events from this time on, as in `2026-01-31T09:00:00Z` or `2026-01-31`.',
  until: 'Events before this time.',
};

export const CONFIG_HELP: Help = {
  providers: 'The services that flowir calls, by name.',
  ...under('providers', PROVIDER_HELP),
  default_model: "Replaces the presets' default chat models.",
  offers: 'The models that can be called, each at one provider.',
  ...under('offers', OFFER_HELP),
  fields: 'Further fields for policies to read, each as `{sort, default}`. An offer sets one by its name.',
  envelope: 'A predicate that every offer must meet for every call. No policy, pin, route or fallback can avoid it.',
  profiles: "Named policies, which callers use as `profile:NAME`. One with a stock profile's name replaces it.",
  routes: 'Flows, pipelines or route logic, by the name that callers give as `model`.',
  middlewares: 'Documents that run around requests, the outermost first.',
  ...under('middlewares', {
    pipeline: 'The document, or the path of its file.',
    name: "Its name in traces. The default is the file's name.",
    models: 'The models and routes that it wraps. Without this, it wraps every request.',
  }),
  plugins: 'Your own plugins by name, each as the path of an ES module.',
  keys: "Callers' keys, with their identities, rights and limits.",
  ...under('keys', KEY),
  users: 'Limits that all keys with one `user_id` share.',
  ...under('users', SHARED),
  orgs: 'Limits that all keys with one `org_id` share.',
  ...under('orgs', SHARED),
  host: 'The address to listen on. Any address but loopback needs keys.',
  port: 'The port to listen on. 0 picks a free one.',
  lua: 'The Lua VM that runs the core. `fengari` needs no WebAssembly, and is slower.',
  deadline_ms: 'The time for a whole request.',
  connect_timeout_ms: 'The time for opening a connection to a provider.',
  heartbeat_ms: 'The time between keep-alive comments in a stream.',
  cache: 'Turns the response cache on.',
  ...under('cache', {
    ttl_ms: 'How old a cached answer may be.',
    models:
      'The models, profiles and routes to cache; by default, all. A route stands for every model call that it makes.',
    scope: 'Who shares answers: one account, the keys of one organisation, or everyone.',
  }),
  affinity_ms: 'How long a conversation stays on its offer after its last turn. 0 turns affinity off.',
  drain_ms: 'How long a stopping gateway waits for requests in flight.',
  limits: 'Limits for the whole process, and for flows.',
  ...under('limits', LIMITS),
  store:
    "The URL of the Valkey or Redis that replicas share, or a folder for the ledger's files in place of `.flowir/`.",
  store_env: 'The variable that holds that URL, in place of `store`.',
  ledger: 'The database of usage, events, spend and keys. The default is an SQLite file.',
  ...under('ledger', {
    url: 'The URL of a PostgreSQL database.',
    url_env: 'The variable that holds that URL, in place of `url`.',
    requests:
      '`false` records no requests, so there is no usage or trace. Spend, keys and other events are still kept.',
    keep_days: 'How long single requests and events are kept.',
    spool_bytes: 'How much may wait on disk while the database cannot be reached.',
  }),
  log: 'The log on standard output.',
  'log.level': 'The lowest severity that is written.',
  history: 'The memory for events whose values may hold a prompt, and so are not stored in the ledger.',
  'history.events': 'The most events that are kept whole in memory.',
  'history.bytes': 'The most memory that they may take.',
  alerts: 'Webhooks that are told about events.',
  ...under('alerts', {
    name: "The alert's name in its posts.",
    match: 'The filters that an event must pass.',
    ...under('match', FILTER),
    webhook: 'The URL to post to. A user and password in it are sent as basic authentication.',
    webhook_env: 'The variable that holds that URL, in place of `webhook`.',
    timeout_ms: 'How long a post may take to get a 2xx.',
  }),
  otel: 'The export of OpenTelemetry spans.',
  ...under('otel', {
    endpoint:
      "The collector's URL, to which `/v1/traces` is added if it is a base URL. It wins over `OTEL_EXPORTER_OTLP_TRACES_ENDPOINT` and `OTEL_EXPORTER_OTLP_ENDPOINT`.",
    protocol:
      'The default is `http/protobuf`. It wins over `OTEL_EXPORTER_OTLP_TRACES_PROTOCOL` and `OTEL_EXPORTER_OTLP_PROTOCOL`.',
    service_name: 'The default is `flowir`. It wins over `OTEL_SERVICE_NAME`.',
    sample_ratio:
      "The share of traces to export. By default it is all, unless the caller's is unsampled. It wins over `OTEL_TRACES_SAMPLER`.",
  }),
};
