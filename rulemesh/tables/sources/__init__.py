"""Where rows come from: delimited text, spreadsheets, Parquet and databases, each as batches of Arrow columns."""
