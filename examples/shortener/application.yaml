# An ordinary Helm chart, installed afresh for each incident. See docs/bring-your-application.md.
apiVersion: sredrill.dev/v1alpha1
kind: Application
metadata:
  name: shortener
spec:
  chart: ./chart
  runbooks: ./runbooks
  namespaces: [links, go, marketing]

  roles:
    front:
      name: signpost
      disguises: [waymark, fingerpost, milestone]
      port: 8080
      varyPort: true
      aliases: [front, redirect service]
    store:
      name: cabinet
      disguises: [pigeonhole, bureau, locker]
      port: 9000
      varyPort: true
      aliases: [store, link store]

  values:
    front: {name: "${front.name}", port: "${front.port}"}
    store: {name: "${store.name}", port: "${store.port}"}

  load:
    container:
      image: docker.io/library/python:3.12-slim
      command: [python, /load/visit.py, "${front.name}.${namespace}.svc:${front.port}"]
      resources: {requests: {cpu: 5m, memory: 16Mi}, limits: {memory: 64Mi}}
      securityContext: {runAsUser: 10001}
    files:
      visit.py: |
        import contextlib, http.client, sys, threading, time

        def visit():
            with contextlib.suppress(OSError), contextlib.closing(http.client.HTTPConnection(sys.argv[1], timeout=3)) as site:
                site.request("GET", "/docs")
                site.getresponse().read()

        while True:
            threading.Thread(target=visit).start()
            time.sleep(0.25)

  scrape:
    - portName: http

  health:
    query: sum(rate(link_requests_total{service="${front.name}", outcome="ok"}[6s])) > 1
    baselineSeconds: 5
    symptoms:
      Failed redirects a second: sum(rate(link_requests_total{service="${front.name}", outcome="error"}[6s]))

  alertRules:
    - name: links
      rules:
        - alert: RedirectsFailing
          expr: sum(rate(link_requests_total{service="${front.name}", outcome="error"}[6s])) > 1
          labels: {severity: page, namespace: "${namespace}"}
          annotations:
            summary: Visitors are getting errors instead of redirects
