# A short run for the rehearsal. To decide anything, replace `scenarios` with `scenarioSelector: {}`.
apiVersion: sredrill.dev/v1alpha1
kind: EvalRun
metadata: {name: vetting}
spec:
  scenarios: [memory-limit, readiness-path, healthy-control]
  agents: [acme, globex]
  repeats: 1
  maxCostUsd: 50
