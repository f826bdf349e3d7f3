apiVersion: sredrill.dev/v1alpha1
kind: Agent
metadata:
  name: last-change
spec:
  description: Blames whatever changed last. It shows how often recency alone finds the component.
  version: "1"
  timeoutSeconds: 120
  command:
    argv: [python, -m, sredrill.agents.builtin.last_change]
    parser: json
    memoryMib: 128
