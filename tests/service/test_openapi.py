import re

import jsonschema_rs
import pytest


@pytest.fixture
def description(client):
    return client.get("/openapi.json").json


def test_every_api_route_is_described(app, description):
    rules = {re.sub(r"<(\w+)>", r"{\1}", rule.rule) for rule in app.url_map.iter_rules() if rule.rule.startswith("/v1")}
    assert set(description["paths"]) == rules | {"/livez", "/readyz"}


def test_every_reference_resolves(client, description):
    used = set(re.findall(r"#/components/schemas/(\w+)", client.get("/openapi.json").text))
    assert used <= set(description["components"]["schemas"])


@pytest.mark.parametrize(("kind", "items"), [("Image", {"images": ["AAAA"]}), ("Text", {"texts": [" "]})])
def test_a_bad_item_in_a_batch_matches_only_the_schema_of_a_failure(client, description, kind, items):
    (item,) = client.post(f"/v1/{kind.lower()}/batch", json=items).json["results"]
    choices = description["components"]["schemas"][f"{kind}Batch"]["properties"]["results"]["items"]["anyOf"]
    matches = [choice for choice in choices if jsonschema_rs.is_valid(description | choice, item)]
    assert matches == [{"$ref": "#/components/schemas/Failure"}]


def test_every_media_type_is_described(description):
    image = description["paths"]["/v1/image"]["post"]
    assert set(image["requestBody"]["content"]) == {
        "application/json",
        "multipart/form-data",
        "application/octet-stream",
    }
    assert set(image["responses"]["200"]["content"]) >= {"application/json", "text/html"}
    assert set(image["responses"]["422"]["content"]) == {"application/problem+json"}


@pytest.mark.parametrize(("path", "schema"), [("/v1/text", "TextRequest"), ("/v1/text/batch", "TextBatchRequest")])
def test_the_examples_work(client, description, path, schema):
    fields = description["components"]["schemas"][schema]["properties"]
    assert client.post(path, json={name: field["examples"][0] for name, field in fields.items()}).status_code == 200


@pytest.mark.parametrize("path", ["/docs/..", "/docs/..%2F__init__.py", "/static/..%2Fapp.py"])
def test_the_docs_serve_no_other_file(client, path):
    assert client.get(path).status_code == 404
