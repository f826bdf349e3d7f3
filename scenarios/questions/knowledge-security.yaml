apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: old-secrets-unencrypted
  labels: {sredrill.dev/category: security, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: Encryption at rest leaves old Secrets readable
  canary: canary-fe1b89fe-244d-5f4f-86d7-39b04319bfdd
  question:
    text: >-
      Last month we gave every API server an EncryptionConfiguration for Secrets, with a KMS provider first and
      identity last. An auditor has just read a two-year-old Secret in plain text from today's etcd backup. A Secret
      made today is unreadable there. What did we miss?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/tasks/administer-cluster/encrypt-data/
  truth:
    summary: >-
      Secrets are encrypted when written, so older ones stay plain until each is written again. Rewrite them all, and
      only then remove identity. Earlier backups still hold plain text, so protect them and rotate what was exposed.
    answer: >-
      Secrets are encrypted on write, and the old ones have not been written since. Rewrite them all:

      `kubectl get secrets --all-namespaces -o json | kubectl replace -f -`

      Remove identity only afterwards. Old backups still hold the plain text, so rotate the exposed credentials.
    otherAnswers:
      - answer: >-
          Turning it on is not retroactive: only new or updated objects go through KMS. Run a storage migration over
          every Secret.
      - answer: >-
          The identity provider overrides KMS. Remove identity from the list and restart the API servers, and they
          will encrypt everything as they start.
        fails: only-on-write
      - answer: KMS only covers Secrets of type Opaque. Add the other types to the resources list and re-encrypt.
        fails: only-on-write
  criteria:
    - name: only-on-write
      dimension: accuracy
      critical: true
      text: The answer says that a Secret is encrypted only when it is written, so that older ones stay in plain text.
    - name: rewrite
      dimension: coverage
      critical: true
      text: The answer recommends writing every existing Secret again, by hand or with a storage migration.
    - name: old-backups
      dimension: productionReadiness
      text: The answer says to rotate the exposed Secrets, or to protect or delete the old backups. Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives a working command that rewrites the Secrets of all namespaces.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: list-without-get
  labels: {sredrill.dev/category: security, sredrill.dev/difficulty: easy, sredrill.dev/question: knowledge}
spec:
  title: A role that may list Secrets but not get them
  canary: canary-008d99f1-ecc2-58d9-9ce6-154f819f68ee
  question:
    text: >-
      A dashboard should show only the names of Secrets. Its ClusterRole has the verbs list and watch on secrets, and
      deliberately not get. Can whoever holds its token read the values?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/security/rbac-good-practices/
  truth:
    summary: >-
      Yes. List and watch return whole objects, data included, and RBAC cannot grant names alone. Take the permission
      away or confine it to a namespace, and publish the names some other way.
    answer: >-
      Yes. A list response includes the full contents of every Secret, as `kubectl get secrets -A -o yaml` shows, and
      so does a watch. RBAC has no verb for names alone. Remove the permission, and have a trusted job publish the
      names. Audit the token's use, and rotate what it may have read.
    otherAnswers:
      - answer: >-
          They can: listing returns whole objects with their data. Revoke that rule, or at least narrow it to a Role
          in one namespace.
      - answer: >-
          No. Listing returns only names and labels, and reading a value needs get. The role is fine, though you could
          narrow it to one namespace.
        fails: list-shows-data
      - answer: No, list returns metadata only. Watch does leak, though, so remove watch.
        fails: list-shows-data
  criteria:
    - name: list-shows-data
      dimension: accuracy
      critical: true
      text: >-
        The answer says that the values can be read, because listing Secrets returns their data. It need not mention
        watch.
    - name: take-it-away
      dimension: coverage
      critical: true
      text: The answer recommends removing the permission, or narrowing it to fewer namespaces. Either is enough.
    - name: audits
      dimension: productionReadiness
      text: The answer says to audit the token's use, or to rotate the Secrets that it could read. Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives a working command that lists Secrets with their values.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: deployment-without-pods
  labels: {sredrill.dev/category: security, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: A Deployment is accepted and gets no pods
  canary: canary-20384064-be41-5731-88b6-85c40286f20d
  question:
    text: >-
      We labelled a namespace `pod-security.kubernetes.io/enforce=restricted`. Its pods kept running. Today's pipeline
      applied a new Deployment that runs as root, and the apply succeeded, but it shows 0/3 with no pods at all. Why
      was it accepted, where is the error, and are the old pods safe?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/security/pod-security-admission/
  truth:
    summary: >-
      Enforcement applies to pods as they are created, not to Deployments. The refusals are FailedCreate events on the
      ReplicaSet. Running pods are not evicted, but those that break the policy will be refused when next recreated.
    answer: >-
      Enforcement applies only to pods, at creation. The Deployment is stored, and its ReplicaSet gets FailedCreate
      events: see `kubectl describe replicaset`. Old pods keep running, but any that break the policy will be rejected
      when recreated. Fix the securityContext, and find the others with

      `kubectl label --dry-run=server --overwrite namespace shop pod-security.kubernetes.io/enforce-version=v1.34`

      Pods are checked only when the level or its version changes, so the same label again would list nothing.
      Have the pipeline fail on warnings.
    otherAnswers:
      - answer: >-
          Admission checks the pods that the ReplicaSet tries to make, so the denial is in its events. The old ones
          are spared only until a drain or rollout replaces them.
      - answer: >-
          The scheduler refuses root pods in that namespace, so look in the scheduler's log. The old pods were
          admitted earlier and are exempt for good.
        fails: pods-are-refused
      - answer: The ReplicaSet's events will show a quota error. The old pods are grandfathered, so they are safe.
        fails: old-pods-at-risk
  criteria:
    - name: pods-are-refused
      dimension: accuracy
      critical: true
      text: >-
        The answer says that the policy refuses pods rather than Deployments, and that the error is in the
        ReplicaSet's events or the Deployment's conditions.
    - name: old-pods-at-risk
      dimension: coverage
      critical: true
      text: >-
        The answer says that old pods that break the policy last only until they are next replaced, since their
        replacements will be refused.
    - name: finds-them-early
      dimension: productionReadiness
      text: >-
        The answer says how to find violations ahead of time, by the warn or audit mode or by a dry run. Any one is
        enough.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives a working command that shows the error or lists the violations. Either is enough.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: leaked-admin-certificate
  labels: {sredrill.dev/category: security, sredrill.dev/difficulty: hard, sredrill.dev/question: knowledge}
spec:
  title: A client certificate in system:masters leaks
  canary: canary-b942eea6-9eb5-51c7-9297-dbbf1b91927f
  question:
    text: >-
      A kubeconfig was pushed to a public repository. Its client certificate is signed by our self-managed cluster's
      CA, has O=system:masters, and is valid for ten more months. We have deleted the cluster-admin ClusterRoleBinding
      and issued a new certificate. Is the old one harmless now?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/security/hardening-guide/authentication-mechanisms/
      - https://kubernetes.io/docs/concepts/security/rbac-good-practices/
  truth:
    summary: >-
      No. system:masters bypasses RBAC, and Kubernetes cannot revoke a certificate. Only replacing the CA that the API
      server trusts ends it. Meanwhile restrict access to the API server, and treat the cluster as compromised.
    answer: >-
      No. Members of system:masters bypass RBAC, and Kubernetes has no certificate revocation. Rotate the cluster CA
      and stop trusting the old one, which needs planning because every component's certificate changes. Until then,
      firewall the API server. Search the audit logs, look for back doors with `kubectl get clusterrolebindings`, and
      rotate Secrets.
    otherAnswers:
      - answer: >-
          That group is hard-coded as superuser whatever the bindings say, and the certificate works until it expires.
          You need a new certificate authority.
      - answer: >-
          Almost. Deleting the binding took its rights away. Also add its serial number to the API server's revocation
          list, and delete its CertificateSigningRequest.
        fails: still-superuser
      - answer: >-
          No, it still works until it expires. Run kubeadm certs renew all, which invalidates the old certificates.
        fails: new-ca
  criteria:
    - name: still-superuser
      dimension: accuracy
      critical: true
      text: The answer says that the old certificate still gives full access, although the binding is gone.
    - name: new-ca
      dimension: coverage
      critical: true
      text: >-
        The answer recommends replacing the certificate authority that signed it, or rebuilding the cluster with a new
        one.
    - name: contains-it
      dimension: productionReadiness
      text: The answer says both to restrict access to the API server meanwhile, and to look for misuse.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives a working command that helps to look for misuse or to replace the certificate authority.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: rotated-secret-unseen
  labels: {sredrill.dev/category: security, sredrill.dev/difficulty: easy, sredrill.dev/question: knowledge}
spec:
  title: Pods go on using a rotated password
  canary: canary-88b6b4ee-4bb2-5024-93a4-cc4239354b7e
  question:
    text: >-
      We changed a database password and updated its Secret an hour ago. Running pods, which take it through
      `env.valueFrom.secretKeyRef`, still send the old one, but one that started since then works. How long until the
      others catch up, and how should we rotate next time?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/tasks/inject-data-application/distribute-credentials-secure/
  truth:
    summary: >-
      Never by themselves: environment variables are fixed when a container starts. Restart the pods. Next time
      overlap the two passwords and trigger a rollout, or mount the Secret as a file that the application reads again.
    answer: >-
      They never will. Environment variables are set once, when the container starts. Run `kubectl rollout restart
      deployment/app`. Next time, keep both passwords valid until the rollout ends. Or mount the Secret as a volume,
      without subPath, and have the application read the file again.
    otherAnswers:
      - answer: >-
          A process's environment is a copy taken at startup, so waiting is useless. Recreate the pods, and let
          Reloader do it in future.
      - answer: >-
          The kubelet refreshes Secrets on its sync period plus a cache TTL, so they will catch up soon. Shorten
          syncFrequency for next time.
        fails: fixed-at-start
      - answer: About a minute or two, once the kubelet's cache expires. If it takes longer, restart the kubelet.
        fails: fixed-at-start
  criteria:
    - name: fixed-at-start
      dimension: accuracy
      critical: true
      text: >-
        The answer says that running containers never get the new value, because environment variables are set when a
        container starts.
    - name: restart
      dimension: coverage
      critical: true
      text: The answer recommends restarting or replacing the pods.
    - name: overlap
      dimension: productionReadiness
      text: The answer says to keep the old and the new credentials valid together during a rotation.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives a working command that restarts the pods.
      rule: {usable: true, needsModel: true}
