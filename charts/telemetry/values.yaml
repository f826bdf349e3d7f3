# The namespace to watch.
namespace: app
# host:port of the pod-state and container metrics.
exporter: cluster-metrics.ops-tooling.svc:8080
# Prometheus rule groups.
alertRules: []
# Pods to scrape beyond the annotated ones: matchLabels, path, and port or portName.
scrape: []
# host:port of the load's own metrics.
probe: ""
# Adds a Jaeger.
traces: false
# Lets the operator write a past into Prometheus.
metricHistory: false
images:
  prometheus: quay.io/prometheus/prometheus:v3.5.0
  alertmanager: quay.io/prometheus/alertmanager:v0.28.1
  jaeger: docker.io/jaegertracing/all-in-one:1.31.0
  pullPolicy: IfNotPresent
grafana:
  # Empty leaves Grafana out.
  image: ""
  gatewayUrl: http://gateway.ops-tooling.svc:8080
  # Whether the gateway has a Loki behind it.
  loki: false
