"""Checks on HTTP replies."""

import pytest


def problem(response, status, field=None):
    """The detail of a reply from Flask's test client, which must be this RFC 9457 problem."""
    assert (response.status_code, response.mimetype) == (status, "application/problem+json"), response.text
    assert (response.json["status"], response.json.get("field")) == (status, field), response.text
    assert response.json["title"]
    return response.json["detail"]


def nearly(reply, tolerance=1e-4):
    """Equal to any reply that differs from this one only in its scores' last digits."""
    if isinstance(reply, dict):
        return {key: nearly(value, tolerance) for key, value in reply.items()}
    if isinstance(reply, list):
        return [nearly(value, tolerance) for value in reply]
    return pytest.approx(reply, abs=tolerance) if isinstance(reply, float) else reply
