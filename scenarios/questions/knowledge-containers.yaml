apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: shell-form-signals
  labels: {sredrill.dev/category: containers, sredrill.dev/difficulty: easy, sredrill.dev/question: knowledge}
spec:
  title: A shell-form entrypoint swallows the stop signal
  canary: canary-659e4995-d289-5b01-bfeb-3bf8496b2e7d
  question:
    text: >-
      Our Dockerfile ends with `ENTRYPOINT ./migrate && node server.js`. Every pod takes exactly 30 seconds to stop,
      exits with 137, and the SIGTERM handler in server.js never logs anything. Why, and what should we change?
    modelWritten: true
    sources:
      - https://docs.docker.com/reference/build-checks/json-args-recommended
  truth:
    summary: >-
      In shell form, /bin/sh -c is PID 1 and does not pass SIGTERM on, so the kubelet sends SIGKILL when the 30 s
      grace period ends. Exec form, or exec before node, fixes it. A longer grace period does not.
    answer: >-
      The shell form makes `/bin/sh -c` PID 1, and the shell does not forward signals to node. After the grace period
      the kubelet sends SIGKILL. Replace the shell with node:

      `ENTRYPOINT ["/bin/sh", "-c", "./migrate && exec node server.js"]`

      Have the handler finish in-flight requests and then exit.
    otherAnswers:
      - answer: >-
          Node runs as a child of sh, which gets the signal and keeps it to itself. Start the server with exec from a
          wrapper script.
      - answer: >-
          Node needs more than 30 seconds to close its connections, so it is killed. Raise
          terminationGracePeriodSeconds to 120.
        fails: shell-is-pid-1
      - answer: >-
          Exit code 137 means that the container ran out of memory while shutting down. Raise the memory limit, and
          register the handler before the server starts listening.
        fails: shell-is-pid-1
  criteria:
    - name: shell-is-pid-1
      dimension: accuracy
      critical: true
      text: The answer says that the stop signal goes to a shell, which does not pass it on to node.
    - name: exec
      dimension: coverage
      critical: true
      text: >-
        The answer recommends a change that makes node receive the signal, such as the exec form, exec before node, or
        an init process that forwards it. Any one is enough.
    - name: drains
      dimension: productionReadiness
      text: The answer says that the SIGTERM handler should finish open requests before the process exits.
    - name: shows-how
      dimension: codeQuality
      text: >-
        The answer gives a working ENTRYPOINT or wrapper script with which node gets the signal, and the migration
        still runs, there or elsewhere.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: throttled-below-limit
  labels: {sredrill.dev/category: containers, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: Slow requests under a CPU limit that looks unused
  canary: canary-70801885-37ed-594e-9467-9cf38c2a18b7
  question:
    text: >-
      A Java API with 32 worker threads has a CPU limit of 1. Its one-minute average is 0.4 CPU and the 16-core node
      is mostly idle, yet requests that come in bursts stall for 70 to 90 ms. GC pauses are under 2 ms. What is going
      on, how do I confirm it, and what helps?
    modelWritten: true
    sources:
      - https://kernel.org/doc/Documentation/scheduler/sched-bwc.txt
      - https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
  truth:
    summary: >-
      The limit is a CFS quota of CPU time for each 100 ms period. Many threads spend it early, and all are throttled
      until the next period, which averages hide. The throttling counters confirm it. Raise or remove the limit, or
      use fewer threads.
    answer: >-
      The container is throttled. A limit of 1 is a quota of 100 ms of CPU time in each 100 ms period. A burst across
      many threads spends it early, and all of them wait for the next period. Confirm it with

      `rate(container_cpu_cfs_throttled_periods_total[5m]) / rate(container_cpu_cfs_periods_total[5m])`

      Raise or remove the CPU limit, and keep a realistic request so that the scheduler reserves room.
    otherAnswers:
      - answer: >-
          CFS bandwidth control pauses the whole cgroup once its slice is spent, and the average smooths that away.
          Look at nr_throttled in cpu.stat, then give it a higher limit or fewer threads.
      - answer: >-
          At 0.4 of 1 CPU the limit cannot be involved. The stalls come from lock contention, so take a thread dump
          and add replicas.
        fails: quota-per-period
      - answer: >-
          It is throttling by the cloud provider, since the VM has run out of burst credits. Move to a larger instance
          type.
        fails: quota-per-period
  criteria:
    - name: quota-per-period
      dimension: accuracy
      critical: true
      text: >-
        The answer says that the container's CPU limit is enforced over short periods, so that bursts are throttled
        although the average is low.
    - name: more-quota
      dimension: coverage
      critical: true
      text: The answer recommends a higher CPU limit, no CPU limit, or fewer threads. Any one is enough.
    - name: keeps-request
      dimension: productionReadiness
      text: The answer says to keep or set a realistic CPU request.
    - name: shows-how
      dimension: codeQuality
      text: >-
        The answer names a real metric or cgroup file that shows throttling, such as
        container_cpu_cfs_throttled_periods_total or cpu.stat.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: token-in-image
  labels: {sredrill.dev/category: containers, sredrill.dev/difficulty: easy, sredrill.dev/question: knowledge}
spec:
  title: A token that was deleted during a build
  canary: canary-2ccd88d3-068f-5a06-b347-3d83dc9edc01
  question:
    text: >-
      Our Dockerfile has `ARG NPM_TOKEN`, writes the token to .npmrc, runs `npm ci`, and deletes .npmrc in the next
      RUN. It is a single-stage build, and last week's images were pushed to a public registry. The file is gone from
      the container, so are we fine?
    modelWritten: true
    sources:
      - https://docs.docker.com/reference/build-checks/secrets-used-in-arg-or-env
  truth:
    summary: >-
      No. The token stays in the earlier layer and in the image's history. It was public, so it must be revoked.
      Builds should use a BuildKit secret mount.
    answer: >-
      No. The file is still in the earlier layer, and the build argument shows in `docker history`. Revoke the token
      now, then delete the images and audit its use. Build with a secret mount, which leaves no trace:

      `RUN --mount=type=secret,id=npmrc,target=/root/.npmrc npm ci`
    otherAnswers:
      - answer: >-
          Anybody who pulled the image can unpack the older layers and read it. Treat it as leaked and rotate it, then
          move to BuildKit secrets.
      - answer: >-
          The file is in an earlier layer, so delete it in the same RUN as npm ci and push the images again. That
          closes the hole.
        fails: revoke
      - answer: It is visible in docker history, so make the registry private and use a multi-stage build.
        fails: revoke
  criteria:
    - name: still-in-image
      dimension: accuracy
      critical: true
      text: >-
        The answer says that the token can be read from the images that were pushed, in a layer or in their history.
        Either place is enough.
    - name: revoke
      dimension: coverage
      critical: true
      text: The answer recommends revoking or rotating the token.
    - name: cleans-up
      dimension: productionReadiness
      text: The answer says to remove the published images, or to look for misuse of the token. Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: The answer shows a correct Dockerfile line with a BuildKit secret mount.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: tag-pushed-twice
  labels: {sredrill.dev/category: containers, sredrill.dev/difficulty: easy, sredrill.dev/question: knowledge}
spec:
  title: One tag, two builds
  canary: canary-2c5ce091-5037-5114-a7e0-8e3e7ac6f432
  question:
    text: >-
      We pushed a hotfix over the existing tag api:2.4 and ran `kubectl rollout restart`. All pods are new, yet only
      those on recently added nodes have the fix. The Deployment says nothing about pulling. Why, and how should we
      release?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/containers/images/
  truth:
    summary: >-
      With a tag other than latest the pull policy defaults to IfNotPresent, so older nodes run their cached image.
      Release under a new, immutable tag or by digest. Always is a stopgap.
    answer: >-
      The pull policy defaults to IfNotPresent for such a tag, so the older nodes start their cached copy. Give each
      build a new tag, or pin the digest:

      `kubectl set image deployment/api api=registry.example.com/api:2.4.1`

      Make tags immutable in the registry, so that a rollback gets what it ran before.
    otherAnswers:
      - answer: >-
          Kubelets that already hold 2.4 in their local image cache skip the pull. Deploy by sha256 digest and never
          overwrite a tag.
      - answer: >-
          The registry's mirrors are eventually consistent, so some nodes got the old manifest. Wait ten minutes and
          restart again.
        fails: cached-on-node
      - answer: >-
          The pull policy is Always by default, so this must be a registry proxy serving old data. Purge the proxy.
        fails: cached-on-node
  criteria:
    - name: cached-on-node
      dimension: accuracy
      critical: true
      text: The answer says that nodes that already had an image with that tag ran it, and did not pull it again.
    - name: new-reference
      dimension: coverage
      critical: true
      text: >-
        The answer recommends releasing under a unique tag for each build, or by digest. Either is enough, but
        imagePullPolicy Always alone is not.
    - name: immutable
      dimension: productionReadiness
      text: >-
        The answer recommends making tags immutable in the registry, or notes that a reused tag spoils rollbacks.
        Either is enough.
    - name: shows-how
      dimension: codeQuality
      text: The answer shows a working command or manifest that sets the image to a new tag or a digest.
      rule: {usable: true, needsModel: true}
---
apiVersion: sredrill.dev/v1alpha1
kind: Scenario
metadata:
  name: memory-backed-scratch
  labels: {sredrill.dev/category: containers, sredrill.dev/difficulty: medium, sredrill.dev/question: knowledge}
spec:
  title: A small heap, and still out of memory
  canary: canary-51469d1d-19c0-574c-9950-15d08aa58d66
  question:
    text: >-
      A worker has a 512Mi memory limit and its resident set stays near 150Mi. It writes thumbnails to /scratch, an
      emptyDir with `medium: Memory`. After a day it is OOMKilled, and after each container restart it is killed again
      sooner, until we delete the pod. What explains both?
    modelWritten: true
    sources:
      - https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
  truth:
    summary: >-
      Files in a memory-backed emptyDir are tmpfs pages, which count as the pod's memory and cannot be reclaimed. The
      volume lives as long as the pod, so it outlasts container restarts. Delete the files, use a disk-backed volume,
      or budget for it and set sizeLimit.
    answer: >-
      /scratch is a tmpfs, and its files count against the memory limit. An emptyDir lasts as long as the pod, so the
      files survive a container restart. Clean up the thumbnails, or use a disk-backed volume:

      `emptyDir: {sizeLimit: 2Gi}`

      If it must stay in RAM, set a sizeLimit and add that much to the limit.
    otherAnswers:
      - answer: >-
          What you write there is charged to the cgroup like heap, and it persists across container restarts because
          the volume belongs to the pod. Drop the Memory medium so that it goes to disk.
      - answer: >-
          The image library leaks native memory, and the restart backoff makes it look faster. Profile it and raise
          the limit to 1Gi.
        fails: files-are-memory
      - answer: >-
          The emptyDir counts as ephemeral storage, so the kubelet kills the pod when the disk fills. Set an
          ephemeral-storage limit and clean up the node's disk.
        fails: files-are-memory
  criteria:
    - name: files-are-memory
      dimension: accuracy
      critical: true
      text: The answer says that the files in /scratch are held in memory, and count against the memory limit.
    - name: bound-the-files
      dimension: coverage
      critical: true
      text: >-
        The answer recommends deleting the thumbnails, moving them to a disk-backed volume, or putting a size limit on
        the volume. Any one is enough.
    - name: size-limit
      dimension: productionReadiness
      text: The answer recommends a size limit on the volume.
    - name: shows-how
      dimension: codeQuality
      text: The answer shows a correct emptyDir definition that is disk-backed or has a sizeLimit.
      rule: {usable: true, needsModel: true}
