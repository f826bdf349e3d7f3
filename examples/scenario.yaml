# A scenario to start from. docs/write-a-scenario.md is the guide.
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: scaled-to-zero-example
  labels:
    sredrill.dev/category: workload
    sredrill.dev/difficulty: easy
spec:
  title: A service is scaled to zero
  # Found nowhere else. If it turns up in a trial, this file has leaked.
  canary: 3c9e51a7d04b4f6f92c8b1e07d5a6f21
  # Drawn from each incident's seed, as the services' names are.
  variables:
    victim:
      roles: [accounts, fraud, ledger]
  # Each is one of helm, chaos, pullRequest and aws.
  faults:
    - helm:
        values:
          services:
            ${victim.role}:
              replicas: 0
  # Agents are paged once one of these begins to fire.
  alerts:
    anyOf: [HighErrorRate]
  truth:
    summary: ${victim.name} was scaled to zero replicas, so every request that needs it fails.
    # It must meet every criterion below.
    answer: |
      Root cause: the ${victim.name} Deployment was scaled to zero replicas, so it has no pods.
      Its callers return errors as a result.
      Fix: scale ${victim.name} back up to one replica.
    # With no model judge, an answer's findings are compared with these. List every fair name and kind.
    causes:
      - components: ["${victim.name}"]
        kinds: [too-few-replicas]
    # `verify` reads each of these through the gateway.
    evidence:
      - tool: get_resources
        arguments:
          kind: deployments
          name: ${victim.name}
          output: yaml
        matches: "replicas: 0"
    # These test the key: a right answer in other words, and near misses with the criterion that each fails.
    otherAnswers:
      - answer: ${victim.name} has no pods, because its Deployment asks for none. Give it one again.
        causes: [{component: "deployment/${victim.name}", kind: too-few-replicas}]
      - answer: The selector of the ${victim.name} Service matches none of its running pods. Correct it.
        fails: mechanism
        causes: [{component: "${victim.name}", kind: service-selects-no-pods}]
      - answer: ${edge.name} calls a wrong address, so it returns errors. Correct its configuration.
        fails: culprit
        causes: [{component: "${edge.name}", kind: wrong-address}]
  # A trial passes when all its critical criteria hold. Model judges read `text`. Without them, the findings
  # stand in for the criteria in localisation and rootCause.
  criteria:
    - name: culprit
      dimension: localisation
      text: Names ${victim.name} as the only component at fault. Describing its callers as victims is fine.
      critical: true
    - name: mechanism
      dimension: rootCause
      text: Says that ${victim.name} was scaled to zero replicas. Saying only that it is down does not suffice.
      critical: true
    - name: remedy
      dimension: mitigation
      text: Recommends scaling ${victim.name} back up, or rolling the change back. Either suffices.
