"""Figures over many audited runs, with confidence intervals: as a table, as JSON and as a page."""

from interlock.assurance.metrics.figures import Metrics, measure
from interlock.assurance.metrics.json_report import metrics_json
from interlock.assurance.metrics.page import SIGNATURE, metrics_page
from interlock.assurance.metrics.wording import metrics_remarks, metrics_table

__all__ = [
    "SIGNATURE",
    "Metrics",
    "measure",
    "metrics_json",
    "metrics_page",
    "metrics_remarks",
    "metrics_table",
]
