"""Snapshot harvests of whole domain lists."""
