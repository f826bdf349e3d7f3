"""The store, the statistics and the reports. Nothing here needs a cluster.

store, files, outline            records: writing them, reading them, and reading only a part of each
outcome, safety, conduct,        what one trial amounts to
  contamination, judging
sources/                         folders, buckets and CSV files, as one Result a trial
comparison/                      statistics, each agent's figures, pairs, the gate
tables/                          those figures as cells, which every output prints
report/                          HTML, Markdown, CSV, JUnit and the bundle
nightly/                         history, forecasts and the summary
corrections, rescoring, rescan   going over stored trials again
server, latest                   runs and reports, out of the operator's pod
"""
