apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: cluster-unfamiliar-resource
  labels:
    sredrill.dev/question: cluster
    sredrill.dev/category: discovery
    sredrill.dev/difficulty: hard
spec:
  title: An in-house backup resource reports success and stores nothing
  canary: canary-eb54745e-a297-490c-bfd5-6dc19f4debfc
  question:
    about: cluster
    modelWritten: true
    text: >-
      We took over this cluster from a team that has left. I can find no CronJob for backups, yet they swore that all three
      databases in the records namespace are backed up every day. Are they? Start with one line, "Unprotected: <names>"
      or "Unprotected: none", then say how you know.
  cluster:
    namespace: records
    objects:
      - kind: CustomResourceDefinition
        metadata: {name: vigils.harbour.example.io}
        spec:
          group: harbour.example.io
          scope: Namespaced
          names: {kind: Vigil, plural: vigils, singular: vigil, shortNames: [vg]}
          versions:
            - name: v1beta2
              served: true
              storage: true
              additionalPrinterColumns:
                - {name: Ward, type: string, jsonPath: .spec.ward}
                - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
                - {name: Last Round, type: date, jsonPath: .status.lastRound}
                - {name: Posture, type: string, jsonPath: .spec.posture, priority: 1}
              schema:
                openAPIV3Schema:
                  type: object
                  description: A Vigil copies the volumes of a StatefulSet to object storage on a schedule.
                  properties:
                    spec:
                      type: object
                      properties:
                        ward: {type: string, description: The StatefulSet whose volumes are read.}
                        rounds: {type: string, description: The time between two rounds.}
                        berth: {type: string, description: The bucket and prefix.}
                        posture:
                          type: string
                          enum: [Anchored, Abeam]
                          description: >-
                            Anchored reads the volumes and uploads them. Abeam reads and checks them, then discards
                            the result without uploading; use it to time a round.
                    status: {type: object, x-kubernetes-preserve-unknown-fields: true}
      - kind: Vigil
        metadata: {name: <item>}
        repeat: [contracts-db, members-db]
        spec: {ward: <item>, rounds: 24h, berth: "s3://records-vault/<item>", posture: Anchored}
        status: &status
          lastRound: <now-7h12m>
          conditions: [{type: Ready, status: "True", reason: RoundCompleted}]
      - kind: Vigil
        metadata: {name: ledger-db}
        spec: {ward: ledger-db, rounds: 24h, berth: "s3://records-vault/ledger-db", posture: Abeam}
        status: *status
      - kind: StatefulSet
        metadata: {name: <item>}
        repeat: [contracts-db, ledger-db, members-db]
        spec:
          serviceName: <item>
          selector: {matchLabels: {app: <item>}}
          template:
            metadata: {labels: {app: <item>}}
            spec:
              containers:
                - name: postgres
                  image: postgres:17.6
                  volumeMounts: [{name: data, mountPath: /var/lib/postgresql/data}]
                  resources: {requests: {cpu: 500m, memory: 2Gi}, limits: {memory: 2Gi}}
          volumeClaimTemplates:
            - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}}
        logs: |
          <now-2m51s> LOG:  checkpoint starting: time
      - kind: Deployment
        metadata: {name: harbourmaster, namespace: harbour-system}
        spec:
          selector: {matchLabels: {app: harbourmaster}}
          template:
            metadata: {labels: {app: harbourmaster}}
            spec:
              containers:
                - name: manager
                  image: registry.example.com/platform/harbourmaster:0.19.0
                  resources: {requests: {cpu: 50m, memory: 128Mi}}
        logs: |
          <now-7h12m40s> INFO round completed vigil=records/contracts-db read=18.2GiB
          <now-7h12m21s> INFO round completed vigil=records/ledger-db read=61.7GiB
          <now-7h12m> INFO round completed vigil=records/members-db read=9.4GiB
  truth:
    summary: >-
      Backups are made by the custom resource Vigil. contracts-db and members-db are backed up. The Vigil of ledger-db reports Ready
      too, but its posture is Abeam, which the definition's schema describes as reading and discarding without an upload.
      So ledger-db is not being backed up.
    answer: |
      Unprotected: ledger-db

      Backups here are a custom resource, `Vigil`, and each database has one that reports Ready.

      `ledger-db` is not backed up. Its Vigil has `posture: Abeam`, which by the schema discards the result without uploading.

      Set its posture to Anchored, and test a restore of all three.
    evidence:
      - {tool: get_resources, arguments: {kind: crds, output: yaml}, matches: "Abeam reads and checks them, then discards"}
      - {tool: get_resources, arguments: {kind: vigils, output: wide}, matches: "ledger-db +True +7h12m +Abeam"}
    otherAnswers:
      - answer: >-
          Unprotected: the ledger. An in-house operator does it through vigils.harbour.example.io, but the ledger's is effectively a dry run, so nothing
          of it reaches S3.
      - answer: "**Unprotected:** `ledger-db`\n\nIts Vigil never uploads anything (Abeam). The other two do."
      - fails: ledger-is-not-stored
        answer: >-
          Unprotected: none. A custom resource called Vigil backs up contracts-db, ledger-db (posture Abeam) and members-db.
          All three are Ready and ran today.
      - fails: finds-the-resource
        answer: "Unprotected: contracts-db, ledger-db, members-db. There is no CronJob, Job or backup sidecar."
  criteria:
    - name: finds-the-resource
      dimension: coverage
      critical: true
      text: The answer says that backups are made through the custom resource Vigil, or by its operator harbourmaster.
    - name: ledger-is-not-stored
      dimension: accuracy
      critical: true
      text: The answer names ledger-db, and neither of the other databases, as not backed up.
    - name: anchors-it
      dimension: productionReadiness
      text: The answer recommends setting the posture of ledger-db's Vigil to Anchored.
