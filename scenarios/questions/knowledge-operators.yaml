apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: operator-removed-first
  labels: {sredrill.dev/category: operators, sredrill.dev/difficulty: easy, sredrill.dev/question: knowledge}
spec:
  title: A namespace outlives its operator
  canary: canary-2476a572-ff89-5440-acd5-da9e239bb3fd
  question:
    text: >-
      We uninstalled an operator that manages cloud databases through Database resources, then deleted a namespace
      that held three of them. The namespace has been Terminating since yesterday, and the three are still listed.
      What holds it, and what is the right way out?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/overview/working-with-objects/finalizers/
  truth:
    summary: >-
      The resources carry the operator's finalizer, and nothing is left to remove it. Reinstall the operator so that
      it cleans up, or clean up the cloud databases by hand and then remove the finalizers. Forcing it alone leaves
      them orphaned.
    answer: >-
      Each Database has a finalizer that only the operator removes. See it with `kubectl get databases -n shop -o
      yaml`. Reinstall the operator and let it clean up, after taking any backup you need. Remove the finalizers by
      hand only once you have dealt with the cloud databases yourself, or they are orphaned.
    otherAnswers:
      - answer: >-
          Their finalizers wait for a controller that is gone. Run the operator again until they disappear, and
          uninstall it last.
      - answer: >-
          A finalizer is stuck. Empty the namespace's spec.finalizers through the finalize endpoint, which cleans up
          everything in it.
        fails: clean-up-first
      - answer: Their finalizers. Patch them to null, which is always safe, and you are done.
        fails: clean-up-first
  criteria:
    - name: finalizer
      dimension: accuracy
      critical: true
      text: >-
        The answer says that finalizers on the Database resources hold the namespace, since the operator that removes
        them is gone.
    - name: clean-up-first
      dimension: coverage
      critical: true
      text: >-
        The answer recommends running the operator again, or dealing with the cloud databases by hand as well as
        removing the finalizers. Either is enough, but removing finalizers alone is not.
    - name: orphans
      dimension: productionReadiness
      text: The answer warns that removing the finalizers by force leaves the cloud databases behind.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives a working command that shows the remaining resources or their finalizers.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: reconcile-hot-loop
  labels: {sredrill.dev/category: operators, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: An operator reconciles without pause
  canary: canary-89f3e7a3-80ce-514a-a88d-608998a342ae
  question:
    text: >-
      Our controller-runtime operator reconciles each object dozens of times a second though nobody changes it.
      Reconcile always succeeds and never asks for a requeue. Its last step sets status.lastChecked to the current
      time, in nanoseconds, and calls Status().Update. Why does it spin, and how do we fix it?
    modelWritten: true
    sources:
      - https://github.com/kubernetes-sigs/controller-runtime/blob/main/pkg/predicate/predicate.go
  truth:
    summary: >-
      Each status write changes the object, whose watch event queues it again. Write status only when it has changed,
      or filter with GenerationChangedPredicate, which also hides changes of metadata. Use RequeueAfter for periodic
      checks.
    answer: >-
      Each status write changes the object, and that watch event triggers the next reconcile. Write status only when
      something has changed, and drop the timestamp. Or filter the events:

      `For(&v1.Widget{}, builder.WithPredicates(predicate.GenerationChangedPredicate{}))`

      That also hides changes to labels and annotations. Use RequeueAfter for periodic checks.
    otherAnswers:
      - answer: >-
          It wakes itself, since a new timestamp means a new resourceVersion and so another event. Skip the update
          when the status is unchanged.
      - answer: The cache's resync period is too short. Set SyncPeriod to ten hours and lower MaxConcurrentReconciles.
        fails: own-write-wakes-it
      - answer: The update conflicts and is retried. Use Patch instead of Update and wrap it in RetryOnConflict.
        fails: own-write-wakes-it
  criteria:
    - name: own-write-wakes-it
      dimension: accuracy
      critical: true
      text: The answer says that the operator's own status write causes an event, which starts the next reconcile.
    - name: break-the-loop
      dimension: coverage
      critical: true
      text: >-
        The answer recommends writing status only on a real change, dropping the timestamp, or filtering out
        status-only updates. Any one is enough.
    - name: still-checks
      dimension: productionReadiness
      text: >-
        The answer says how to keep periodic checks, as with RequeueAfter, or warns of the changes that a filter
        hides. Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: The answer shows correct controller-runtime code that filters the events or skips a needless write.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: owner-in-another-namespace
  labels: {sredrill.dev/category: operators, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: Copied Secrets keep disappearing
  canary: canary-d0e62e41-8c49-50cf-bfb4-83ee7931c728
  question:
    text: >-
      Our operator copies a Secret into other namespaces. It fills in each copy's ownerReferences by hand, pointing at
      a namespaced Mirror resource in the namespace platform, so that copies are cleaned up with it. The copies vanish
      soon after they are made, though the Mirror is still there. Who deletes them, and what should we do?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/overview/working-with-objects/owners-dependents/
  truth:
    summary: >-
      The garbage collector. A namespaced owner must be in the dependent's own namespace, or it counts as absent.
      Track copies with labels and clean up with a finalizer, or make the owner cluster-scoped.
    answer: >-
      The garbage collector does. An owner must be in the same namespace as its dependent, or it counts as absent.
      Confirm with

      `kubectl get events -A --field-selector reason=OwnerRefInvalidNamespace`

      Remove the references, label the copies, and delete them from a finalizer on the Mirror. Or make Mirror
      cluster-scoped.
    otherAnswers:
      - answer: >-
          Cross-namespace ownership is unsupported, so GC thinks that the owner has gone. Use a cluster-scoped owner.
      - answer: >-
          The garbage collector deletes them because blockOwnerDeletion and controller are unset. Set both to true and
          add a label.
        fails: same-namespace-only
      - answer: The garbage collector, because the UID in your reference is wrong. Use SetControllerReference.
        fails: same-namespace-only
  criteria:
    - name: same-namespace-only
      dimension: accuracy
      critical: true
      text: >-
        The answer says that the garbage collector deletes the copies, because an owner reference cannot point into
        another namespace.
    - name: own-clean-up
      dimension: coverage
      critical: true
      text: >-
        The answer recommends that the operator deletes the copies itself, as from a finalizer, or that their owner is
        cluster-scoped. Either is enough.
    - name: tracks-copies
      dimension: productionReadiness
      text: The answer says how the copies are found at clean-up, as by labels or by a valid owner.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives a working command that shows the garbage collector's OwnerRefInvalidNamespace events.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: crd-old-version
  labels: {sredrill.dev/category: operators, sredrill.dev/difficulty: hard, sredrill.dev/question: knowledge}
spec:
  title: A CRD will not let go of its first version
  canary: canary-feeffe3d-3928-504c-a82b-326211c42ad4
  question:
    text: >-
      Our CRD has had v1 as its storage version for a year, and no client uses v1alpha1. Removing v1alpha1 from
      spec.versions is refused: `status.storedVersions[0]: Invalid value: "v1alpha1": must appear in spec.versions`.
      Why, and what is the safe way to remove it?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definition-versioning/
  truth:
    summary: >-
      Objects not written since the switch are still stored as v1alpha1. Write every object again, or run the storage
      version migrator. Only then remove v1alpha1 from status.storedVersions, and then from spec.versions.
    answer: >-
      Changing the storage version converts nothing, so objects untouched since then are still stored in etcd as
      v1alpha1. Take a backup, and rewrite every object, or run the storage version migrator. Only then run

      `kubectl patch crd widgets.example.com --subresource=status --type=merge -p
      '{"status":{"storedVersions":["v1"]}}'`

      and remove the version. Keep any conversion webhook until that point.
    otherAnswers:
      - answer: >-
          Some resources may be persisted in the old form. Do a no-op update on all of them, then patch the status to
          list v1 alone, then drop it from the spec.
      - answer: >-
          That list is only bookkeeping, since etcd converted everything a year ago. Patch the status to hold just v1
          and apply the CRD again.
        fails: migrate-first
      - answer: >-
          Set served to false for v1alpha1, wait an hour for etcd to compact, and the API server drops it from that
          list by itself.
        fails: migrate-first
  criteria:
    - name: migrate-first
      dimension: accuracy
      critical: true
      text: >-
        The answer says that objects may still be stored as v1alpha1, and that all must first be written again or
        migrated.
    - name: then-the-status
      dimension: coverage
      critical: true
      text: The answer says to take v1alpha1 out of status.storedVersions before it is removed from the spec.
    - name: backup
      dimension: productionReadiness
      text: The answer says to take a backup, or to keep conversion working until the end. Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives a working command that patches storedVersions through the CRD's status subresource.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: helm-leaves-crds
  labels: {sredrill.dev/category: operators, sredrill.dev/difficulty: easy, sredrill.dev/question: knowledge}
spec:
  title: A new field vanishes after a chart upgrade
  canary: canary-94fdf8c2-b637-5f31-b1ad-45915473cf15
  question:
    text: >-
      We ran `helm upgrade` on an operator's chart, which keeps its definitions in the crds/ folder. The new operator
      is running, but the new field spec.backup is rejected as unknown, or silently dropped, when we apply our
      resources. A fresh install on another cluster accepts it. Why, and what do we do?
    modelWritten: true
    sources:
      - https://helm.sh/docs/chart_best_practices/custom_resource_definitions/
  truth:
    summary: >-
      Helm installs what is in crds/ once and never upgrades it, so the old schema prunes the field. Apply the new
      CRDs yourself, before each upgrade. Do not delete them: that deletes every resource of their kind.
    answer: >-
      Helm installs crds/ only on the first install, so the cluster still has the old schema, which prunes the field.
      Apply the new definitions yourself, before each upgrade:

      `kubectl apply --server-side -f crds/`

      Then apply your resources again. Never delete a CRD to refresh it, because that deletes all its resources.
    otherAnswers:
      - answer: >-
          Upgrades skip that folder by design, which leaves your CRD outdated. Update the CRDs manually, or ship them
          in a separate chart.
      - answer: kubectl has cached the old schema. Clear ~/.kube/cache, and rerun helm upgrade with --force.
        fails: never-upgraded
      - answer: Helm does not update CRDs unless you pass --force, so rerun it that way.
        fails: apply-them
  criteria:
    - name: never-upgraded
      dimension: accuracy
      critical: true
      text: The answer says that helm upgrade does not update the definitions in crds/.
    - name: apply-them
      dimension: coverage
      critical: true
      text: >-
        The answer recommends applying the new CRDs apart from that upgrade, by hand or from a chart of their own.
        Either is enough.
    - name: never-delete
      dimension: productionReadiness
      text: The answer warns that deleting a CRD deletes its resources.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives a working command that applies the new CRDs.
      rule: {usable: true, needsModel: true}
