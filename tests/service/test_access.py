import re

import pytest

from hypersinh.service.access import needs_key
from hypersinh.settings import Settings
from tests.support.replies import problem

KEY = {"Authorization": "Bearer sesame"}


@pytest.fixture
def keyed(publish, make_client):
    publish("mood")
    return lambda **settings: make_client(only="mood", api_key="sesame", **settings)


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000", "[::1]"])
def test_without_a_key_loopback_names_are_answered(client, host):
    assert client.get("/v1/models", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "127.0.0.1.other.example:8000", ""])
@pytest.mark.parametrize("path", ["/v1/models", "/docs"])
def test_without_a_key_other_names_are_refused(client, host, path):
    assert "HYPERSINH_ALLOWED_HOSTS" in problem(client.get(path, environ_overrides={"HTTP_HOST": host}), 400)


@pytest.mark.parametrize("header", ["Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"])
def test_a_proxied_request_needs_a_key(client, keyed, header):
    assert "HYPERSINH_API_KEY" in problem(client.get("/v1/models", headers={header: "proxy.example"}), 400)
    assert keyed().get("/v1/models", headers={header: "proxy.example", **KEY}).status_code == 200


def test_a_key_guards_every_route_that_reads_or_tells_anything(keyed):
    client, guarded = keyed(), set()
    for rule in client.application.url_map.iter_rules():
        response = client.open(re.sub("<.*>", "x", rule.rule), method="POST" if "POST" in rule.methods else "GET")
        if response.status_code == 401:
            guarded.add(rule.rule)
            assert response.headers["WWW-Authenticate"] == "Bearer"
        else:
            assert "POST" not in rule.methods
            assert not rule.rule.startswith("/v1")
    assert {"/v1/text", "/v1/models", "/metrics"} <= guarded
    assert [client.get(path).status_code for path in ("/", "/docs", "/openapi.json", "/livez", "/readyz")] == [200] * 5


@pytest.mark.parametrize("given", ["", "sesame", "Bearer", "Bearer sesam", "Bearer SESAME", "Basic sesame", "Bearer é"])
def test_a_wrong_key_is_refused(keyed, given):
    assert "Bearer KEY" in problem(keyed().get("/v1/models", headers={"Authorization": given}), 401)


@pytest.mark.parametrize("path", ["//v1/models", "/%761/models", "/v1//models", "/docs/../v1/models", "/V1/models"])
def test_no_other_spelling_of_a_path_gets_past_the_key(keyed, path):
    assert keyed().get(f"http://localhost{path}").status_code in (401, 404)


def test_with_a_key_and_a_list_of_hosts_both_must_match(keyed):
    client = keyed(allowed_hosts="Practice.example")
    assert client.get("/v1/models", headers={"Host": "practice.example:443", **KEY}).status_code == 200
    problem(client.get("/v1/models", headers={"Host": "practice.example"}), 401)
    problem(client.get("/v1/models", headers={"Host": "other.example", **KEY}), 400)
    assert client.get("/readyz", headers={"Host": "balancer.example"}).status_code == 200


def test_an_app_with_more_hosts_and_no_key_stays_shut(make_client):
    client = make_client(only="none", allowed_hosts="practice.example")
    problem(client.get("/v1/models", headers={"Host": "practice.example"}), 400)


@pytest.mark.parametrize(("host", "needed"), [("127.0.0.1", False), ("::1", False), ("0.0.0.0", True), ("", True)])
def test_any_address_but_loopback_needs_a_key(host, needed):
    assert needs_key(Settings(host=host)) == needed


def test_a_key_is_made_and_printed_when_one_is_needed(serve, publish):
    publish("mood")
    server = serve(only="mood", allowed_hosts="practice.example")
    (key,) = re.findall(r"^[\w-]{40,}$", server.log, re.MULTILINE)
    assert server.get("/v1/models").status_code == 401
    assert server.get("/v1/models", headers={"Authorization": f"Bearer {key}"}).status_code == 200
