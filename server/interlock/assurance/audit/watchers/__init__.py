"""The anomalies and the classes of failure, each found from the steps alone."""
