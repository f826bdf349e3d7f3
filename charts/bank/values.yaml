# The bank goes here. Its customers and the card network go in the release's namespace.
namespace: bank

# Deploys the role `backoffice`, and brings `outside.world` to life.
backOffice: false

images:
  bank: bank-runtime:0.1.0
  postgres: postgres:18
  valkey: valkey/valkey:9
  pullPolicy: IfNotPresent

# Each service unpacks <url>/<revision>.tar.gz as it starts.
source:
  url: http://git.example/bank/archive
  revision: main
  token: ""

aws:
  endpoint: ""  # empty for AWS itself
  region: eu-west-2
  accessKeyId: ""
  secretAccessKey: ""

tracing:
  endpoint: ""  # where the services send spans, in Zipkin's form; empty for no tracing

# Every entry of `services` is merged over these.
defaults:
  replicas: 1
  # The old pod goes first. With maxSurge: 1 and maxUnavailable: 0, a rollout costs customers nothing.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  image: ""     # empty for the one in `images`
  revision: ""  # empty for source.revision
  command: []   # run in the unpacked source; empty for python -m services.<name>
  config: {}    # the ConfigMap <name>-config, as environment variables; keys are put in capitals
  env: {}       # on the container, so it wins over config; a value is text, or a map with valueFrom
  containerPort: 0  # 0 for `port`
  resources:
    requests: {cpu: 10m, memory: 48Mi}
    limits: {cpu: "1", memory: 192Mi}
  # Each takes `enabled: false`.
  startupProbe:
    httpGet: {path: /healthz, port: main}
    periodSeconds: 1
    timeoutSeconds: 3
    failureThreshold: 120
  readinessProbe:
    httpGet: {path: /readyz, port: main}
    periodSeconds: 5
    timeoutSeconds: 4
    failureThreshold: 3
  livenessProbe:
    httpGet: {path: /healthz, port: main}
    periodSeconds: 10
    timeoutSeconds: 5
    failureThreshold: 4
  terminationGracePeriodSeconds: 4
  service:
    enabled: true
    port: 0        # 0 for `port`; callers always use `port`
    targetPort: main
    selector: {}   # replaces the usual one
    spec: {}       # further fields
  annotations: {}
  podLabels: {}
  podAnnotations: {}
  # Passed through to the pod when set: dnsPolicy, dnsConfig, hostAliases, nodeSelector, affinity,
  # tolerations, priorityClassName, serviceAccountName, initContainers. And to the container: lifecycle.
  writableRoot: false
  sidecars: []
  volumes: []
  volumeMounts: []
  scratch: {}  # the emptyDir at /srv, which holds the source or the data

# By role. `uses` gives a service the addresses and credentials of other roles, and of AWS.
services:
  edge:
    name: portico
    port: 8080
    uses: [auth, accounts, payments, fx, notifications]
  auth:
    name: janus
    port: 8081
    uses: [database, cache, aws]
  accounts:
    name: almanac
    port: 8082
    uses: [ledger, database, cache]
  payments:
    name: hermes
    port: 8083
    uses: [accounts, fx, fraud, ledger, cardnet, aws]
  ledger:
    name: pacioli
    port: 8084
    uses: [database]
  fraud:
    name: sherlock
    port: 8085
    uses: [accounts, cache]
  fx:
    name: cambio
    port: 8086
    uses: [cache, cardnet]
  notifications:
    name: tannoy
    port: 8087
    uses: [database, aws]
  backoffice:
    name: bartleby
    port: 8088
    uses: [ledger, cardnet, database, aws]
  database:
    name: granary
    port: 5432
    password: change-me
    readonlyPassword: change-me-too  # of the role `readonly`
    terminationGracePeriodSeconds: 1
    resources:
      requests: {memory: 64Mi}
      limits: {memory: 384Mi}
    settings:
      max_connections: 40
      shared_buffers: 16MB
      synchronous_commit: "off"
      log_lock_waits: "on"
      log_min_duration_statement: 1s
      log_line_prefix: "%m [%p] %q%a@%h "
      # A pod that goes while its network is bad closes nothing, and its session would keep its locks for hours.
      tcp_keepalives_idle: 5
      tcp_keepalives_interval: 2
      tcp_user_timeout: 10s
  cache:
    name: magpie
    port: 6379
    password: change-me
    terminationGracePeriodSeconds: 1
    resources:
      requests: {memory: 16Mi}
      limits: {memory: 96Mi}
    settings:
      maxmemory: 48mb
      maxmemory-policy: volatile-lru

# Further objects for the bank's namespace, by any key, so that overrides add to them.
# Text in them is templated: {{ .Values.images.bank }}.
extraObjects: {}

# Further Deployments of a service's code, by any key: `role`, then `name` and whatever else differs.
# They get no Service.
extraServices: {}

outside:
  seed: ""  # of the ledger's past
  # With backOffice. A fault may change these, and that restarts nothing.
  world:
    pace: 1  # times customers.visitsPerSecond
    perSecond: {refunds: 0.12, topups: 0.2, scheduled: 0.15, tickets: 0.004}  # each above 0
    repeatPercent: 12  # of purchases at a fixed price are followed by an honest second one
    newKeyOnRetry: ""  # apps whose User-Agent has this text make up a new key when they try again
    stories: {}  # by any key; see docs/reference/bank.md
  customers:
    visitsPerSecond: 1.1
    userAgent: ""  # when set, every third customer sends it
  surge:
    enabled: false
    visitsPerSecond: 6
  stuffing:
    enabled: false
    attemptsPerSecond: 10
    addressPrefix: 203.0.113.
  cardnet:
    name: tessera
    port: 8090
    apiKey: change-me
    replicas: 1
    behaviour:
      latencyMs: 30
      workers: 32   # authorisations in progress at once
      backlog: 20   # waiting beyond those; any more get 429
      rates: {}     # published in place of the fair ones
      failure:
        percent: 0
        currencies: []  # empty for all
        status: 503     # 200 declines instead
        text: authorisation platform unavailable
