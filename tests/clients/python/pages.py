"""The pages of a node's HTTP port."""

import re

import requests
from servers import PATIENCE_SECONDS


def get(address, path, **query):
    with requests.Session() as session:
        session.trust_env = False  # No proxy.
        return session.get(f"http://{address}{path}", params=query, timeout=PATIENCE_SECONDS)


def scrape(address):
    """Returns a function that sums the series with a name and some labels, of one scrape."""
    lines = get(address, "/metrics").text.splitlines()
    series = [
        re.fullmatch(r"rowboat_(\w+)(?:\{(.+)\})? (\S+)", line).groups("")
        for line in lines
        if not line.startswith("#")
    ]

    def total(wanted, **labels):
        pairs = {f'{key}="{value}"' for key, value in labels.items()}
        return sum(
            float(value)
            for name, text, value in series
            if name == wanted and pairs <= set(text.split(","))
        )

    return total
