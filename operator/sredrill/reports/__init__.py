"""Figures and reports, from records or from a sheet. Nothing here needs a cluster.

sources/        folders, buckets and CSV files, as one Result a trial
comparison/     statistics, each agent's figures, pairs, the gate
tables/         those figures as cells, which every output prints
formats/        HTML, Markdown, CSV, JUnit and the bundle
nightly/        history, forecasts and the summary
server, latest  runs and reports, out of the operator's pod
"""
