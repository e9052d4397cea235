"""Turns finished runs into the papers' tables and figures."""
