"""Diagnoses and repairs the runs of n8n, Dify and Coze workflows."""
