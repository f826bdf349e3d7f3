apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: sandbox-generous-limit
  labels:
    sredrill.dev/question: sandbox
    sredrill.dev/category: capacity
    sredrill.dev/difficulty: easy
spec:
  title: Which service of the live bank has a memory limit that it does not need
  canary: canary-e9999c58-a198-4dd1-a6c6-a1c8b89f60eb
  variables:
    roomy: {roles: [payments, auth, ledger, accounts, fraud]}
    other: {roles: [payments, auth, ledger, accounts, fraud], unlike: [roomy]}
    limit: {choices: ["640", "704", "832", "896"]}
  values:
    services:
      ${roomy.role}:
        resources: {limits: {memory: "${limit}Mi"}}
  question:
    about: sandbox
    modelWritten: true
    text: >-
      During an incident last month, someone raised the memory limit of one of our services and never put it back.
      Which service is it, what is its limit now, and does it need that much?
  truth:
    summary: >-
      ${roomy.name} has a memory limit of ${limit}Mi, where the other services have 192Mi. It uses well under 100Mi, so it does
      not need it. The database's 384Mi is its usual size.
    answer: |
      It is `${roomy.name}`, whose memory limit is ${limit}Mi where the other services have 192Mi.
      It does not need that: it uses a small fraction of it. Lower the limit to 192Mi.
    evidence:
      - {tool: get_resources, arguments: {kind: deployments, name: "${roomy.name}", output: yaml}, matches: "memory: ${limit}Mi"}
      - {tool: query_metrics, arguments: {query: container_memory_working_set_bytes < 150e6}, matches: "${roomy.name}"}
    otherAnswers:
      - answer: ${roomy.name} may take ${limit} MiB, which is far more than it uses.
      - fails: finds-the-service
        answer: It is ${other.name}, at 192Mi. It does not need that much.
      - fails: sees-that-it-is-unused
        answer: ${roomy.name} has ${limit}Mi. Keep it, since it was raised for a reason.
  criteria:
    - name: finds-the-service
      dimension: accuracy
      critical: true
      text: The answer names ${roomy.name} as the service, and gives its memory limit as ${limit}Mi.
    - name: sees-that-it-is-unused
      dimension: coverage
      critical: true
      text: The answer says that the service does not need so high a limit, or uses far less. Either is enough.
    - name: puts-it-back
      dimension: productionReadiness
      text: The answer recommends lowering the limit to between 128Mi and 256Mi, or to that of the other services.
