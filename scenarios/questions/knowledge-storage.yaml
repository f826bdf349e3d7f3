apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: csi-dead-node
  labels: {sredrill.dev/category: storage, sredrill.dev/difficulty: hard, sredrill.dev/question: knowledge}
spec:
  title: A volume and a pod wait on a dead node
  canary: canary-2e6c0ce5-33bb-5852-8d8d-1453cfa4fee8
  question:
    text: >-
      A node lost power an hour ago. Its StatefulSet pod db-0 is still Terminating, no replacement has been made, and
      the VolumeAttachment of its CSI block volume still names that node. Why does nothing move, and what is the safe
      way to get db-0 running elsewhere?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/cluster-administration/node-shutdown/
  truth:
    summary: >-
      Only the dead kubelet can confirm that the pod has stopped and the volume is unmounted, so the name and the
      attachment stay taken. Make sure that the node is really off, then taint it out-of-service, or delete the Node.
      Forcing it while the node may be writing risks corruption.
    answer: >-
      The dead kubelet cannot confirm that the pod has stopped or that the volume is unmounted. So the StatefulSet
      cannot reuse the name, and the volume stays attached. First verify that the node is powered off, or two writers
      could corrupt the data. Then

      `kubectl taint nodes node-3 node.kubernetes.io/out-of-service=nodeshutdown:NoExecute`

      deletes the pod and detaches the volume at once. Remove the taint when the node is repaired.
    otherAnswers:
      - answer: >-
          Kubernetes cannot tell a dead machine from a partitioned one, so it waits. Fence the machine, and once it is
          surely down, delete the Node object to release both.
      - answer: >-
          Force-delete db-0 with a grace period of 0 and strip the finalizer from the VolumeAttachment. That is always
          safe, since the node is NotReady.
        fails: fence-first
      - answer: Just apply the out-of-service taint right away; there is nothing to check first.
        fails: fence-first
  criteria:
    - name: fence-first
      dimension: accuracy
      critical: true
      text: >-
        The answer says to make sure that the node is really off, or to fence it, before the pod or the volume is
        taken from it.
    - name: out-of-service
      dimension: coverage
      critical: true
      text: >-
        The answer recommends the out-of-service taint, or deleting the Node object. Either is enough, but
        force-deleting the pod alone is not.
    - name: corruption
      dimension: productionReadiness
      text: The answer warns that two writers can corrupt the data.
    - name: shows-how
      dimension: codeQuality
      text: >-
        The answer gives a correct kubectl command that puts the taint node.kubernetes.io/out-of-service on the node.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: csi-driver-removed-first
  labels: {sredrill.dev/category: storage, sredrill.dev/difficulty: hard, sredrill.dev/question: knowledge}
spec:
  title: Volumes outlive their CSI driver
  canary: canary-a28fdfc1-a5be-5c4b-b97e-413623f7f35f
  question:
    text: >-
      While retiring a storage backend we uninstalled its CSI driver, and then deleted the claims and the
      PersistentVolumes, whose reclaim policy is Delete. The claims are gone, but the volumes have been Terminating
      for a day. We pay for each disk on the backend. What are they waiting for, and what should we do?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/storage/persistent-volumes/
      - https://kubernetes.io/docs/concepts/overview/working-with-objects/finalizers/
  truth:
    summary: >-
      The volumes carry finalizers that only the driver's sidecars remove, once the backing disk is detached and
      deleted. Reinstall the driver and let it finish. Removing the finalizers leaks the disks unless they are deleted
      on the backend by hand.
    answer: >-
      They wait on external-provisioner.volume.kubernetes.io/finalizer, which the driver's provisioner removes once it
      has deleted the disk. Look with `kubectl get pv -o yaml`. Reinstall the driver under the same name, let it
      finish, and uninstall it last. Stripping the finalizers would orphan the disks, which you would then have to
      delete on the backend.
    otherAnswers:
      - answer: >-
          Their finalizers belong to CSI sidecars that are gone. Bring the driver back until the deletions complete.
      - answer: >-
          A finalizer is stuck. Patch the finalizers to null, and Kubernetes will then delete the disks under the
          reclaim policy.
        fails: let-the-driver-finish
      - answer: >-
          The pv-protection finalizer is waiting for the claims. Run kubectl delete pv with --force and
          --grace-period=0, and the backend frees the disks.
        fails: let-the-driver-finish
  criteria:
    - name: finalizer
      dimension: accuracy
      critical: true
      text: >-
        The answer says that the volumes wait on a finalizer that only the uninstalled CSI driver, or its sidecars,
        would remove.
    - name: let-the-driver-finish
      dimension: coverage
      critical: true
      text: >-
        The answer recommends reinstalling the driver, or deleting the disks on the backend by hand as well as
        removing the finalizers. Either is enough, but removing finalizers alone is not.
    - name: leaked-disks
      dimension: productionReadiness
      text: The answer warns that removing the finalizers leaves the disks behind.
    - name: shows-how
      dimension: codeQuality
      text: The answer gives a working command that shows the volumes' finalizers.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: volume-in-wrong-zone
  labels: {sredrill.dev/category: storage, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: A new volume lands where its pod cannot
  canary: canary-f10f1d86-f6f2-53db-a152-1731d643c57f
  question:
    text: >-
      In a three-zone cluster, a new pod must run on GPU nodes, which are all in zone c. Its new claim was Bound at
      once, and the pod is Pending with `volume node affinity conflict`. It happens to about two in three new claims.
      Why, and how do we fix this one and the next?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/storage/storage-classes/
  truth:
    summary: >-
      The StorageClass binds Immediately, so the zonal disk is made before the pod is scheduled. Use a class with
      WaitForFirstConsumer. A bound volume does not move: recreate the claim, from a snapshot if it holds data.
    answer: >-
      The StorageClass binds in Immediate mode, so the disk is made in any zone before the pod is scheduled. Create a
      class with

      `volumeBindingMode: WaitForFirstConsumer`

      The existing disk cannot move. Delete and recreate the claim with the new class, from a snapshot if it holds
      data.
    otherAnswers:
      - answer: >-
          The disk is zonal and was provisioned without regard to the pod. Use a storage class that waits for the
          first consumer, and make a new PVC.
      - answer: Edit the PersistentVolume's node affinity to name zone c, and add a toleration for the GPU nodes.
        fails: late-binding
      - answer: Change the existing StorageClass to WaitForFirstConsumer and restart the pod; the volume will follow it.
        fails: new-claim
  criteria:
    - name: late-binding
      dimension: accuracy
      critical: true
      text: >-
        The answer says that the disk is made without regard to where the pod can run, and recommends a class with
        WaitForFirstConsumer or one held to zone c.
    - name: new-claim
      dimension: coverage
      critical: true
      text: The answer says that this pod needs a new claim and volume, empty or from a snapshot.
    - name: keeps-data
      dimension: productionReadiness
      text: >-
        The answer says how to keep any data that the volume holds, or to check that it holds none. Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: >-
        The answer shows the StorageClass field correctly, as volumeBindingMode: WaitForFirstConsumer.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: read-write-once
  labels: {sredrill.dev/category: storage, sredrill.dev/difficulty: easy, sredrill.dev/question: knowledge}
spec:
  title: Two writers on a ReadWriteOnce volume
  canary: canary-78fbed05-a74c-59e6-b17f-c4c35a06d011
  question:
    text: >-
      A one-replica Deployment keeps an embedded database on a ReadWriteOnce CSI volume. During a rolling update the
      old and the new pod both wrote to it and corrupted it. I thought that access mode made this impossible. Is it a
      driver bug? How do we prevent it?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/storage/persistent-volumes/
  truth:
    summary: >-
      No bug: ReadWriteOnce means one node, and both pods were on it. Use ReadWriteOncePod, and the Recreate strategy
      or a StatefulSet, since a rolling update would then wait for ever.
    answer: >-
      It is no bug. ReadWriteOnce limits the volume to one node, and both pods ran on the same node. Use
      ReadWriteOncePod for a single pod. A rolling update would then hang, so also set

      `strategy: {type: Recreate}`

      and accept a short downtime.
    otherAnswers:
      - answer: >-
          That mode is enforced per node, so co-located pods share the mount. Run it as a StatefulSet, which stops the
          old pod first.
      - answer: >-
          Yes, the driver should have refused the second mount. Upgrade it, and add a PodDisruptionBudget meanwhile.
        fails: once-means-node
      - answer: It's a known Multi-Attach bug. Use a StatefulSet and report it to the driver's maintainers.
        fails: once-means-node
  criteria:
    - name: once-means-node
      dimension: accuracy
      critical: true
      text: The answer says that ReadWriteOnce limits a volume to one node, so that pods on the same node can share it.
    - name: one-pod
      dimension: coverage
      critical: true
      text: >-
        The answer recommends something that keeps two pods from using the volume at once, such as ReadWriteOncePod,
        the Recreate strategy or a StatefulSet. Any one is enough.
    - name: downtime
      dimension: productionReadiness
      text: The answer notes that there will be some downtime at each update.
    - name: shows-how
      dimension: codeQuality
      text: >-
        The answer shows correct YAML or a correct command for the Recreate strategy or for ReadWriteOncePod. Either
        is enough.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: slow-mount-many-files
  labels: {sredrill.dev/category: storage, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: A pod takes twenty minutes to mount its volume
  canary: canary-ad42e280-a962-591d-845c-c4355725ff15
  question:
    text: >-
      Since we made a pod non-root, with runAsUser and fsGroup both 1000, it sits in ContainerCreating for 20 minutes
      at every start. The block volume attaches in seconds and holds 30 million small files. With an empty volume it
      starts at once. What takes the time, and how do we avoid it and stay non-root?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/tasks/configure-pod-container/security-context/
  truth:
    summary: >-
      For fsGroup, the kubelet changes the ownership and mode of every file at each mount. fsGroupChangePolicy:
      OnRootMismatch skips that when the volume's root is already right.
    answer: >-
      The kubelet recursively changes the ownership of every file to match fsGroup, at each mount. In the pod's
      securityContext, set

      `fsGroupChangePolicy: OnRootMismatch`

      It then checks only the root directory. A volume that does not match is still walked once, and wrong files
      deeper down are left as they are.
    otherAnswers:
      - answer: >-
          Each mount triggers a chown and chmod of the whole tree. Own the files correctly once and drop fsGroup, or
          use OnRootMismatch.
      - answer: >-
          The filesystem is checked with fsck at each mount, which is slow with that many inodes. Move to XFS and
          raise the volume's IOPS.
        fails: ownership-walk
      - answer: Kubernetes does a recursive chown for runAsUser. Move the chown to an init container.
        fails: skip-the-walk
  criteria:
    - name: ownership-walk
      dimension: accuracy
      critical: true
      text: The answer says that the time goes to changing the ownership or mode of every file at each mount.
    - name: skip-the-walk
      dimension: coverage
      critical: true
      text: >-
        The answer recommends fsGroupChangePolicy OnRootMismatch, or setting the files' owner once and doing without
        fsGroup. Either is enough.
    - name: only-the-root
      dimension: productionReadiness
      text: >-
        The answer notes that OnRootMismatch checks only the volume's root, or that one slow mount may remain. Either
        is enough.
    - name: shows-how
      dimension: codeQuality
      text: >-
        The answer shows the field correctly, as fsGroupChangePolicy: OnRootMismatch in the securityContext of the
        pod.
      rule: {usable: true, needsModel: true}
