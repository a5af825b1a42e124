import base64
import gzip
import io
import json
import tempfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh import Analyser
from hypersinh.errors import TooLargeError
from hypersinh.inference.model import Model
from hypersinh.service.schemas import decode_image
from hypersinh.store.folders import Store
from tests.support.replies import problem
from tests.support.tiny_models import BUCKETS, MANIFESTS, picture

SECRET = "private words"


@pytest.mark.parametrize(
    ("path", "body", "status", "field", "cause"),
    [
        ("/v1/text/batch", {"texts": SECRET}, 422, "texts", "valid array"),
        ("/v1/text", {"txet": SECRET}, 422, "text", "txet: Unknown field; the nearest known one is 'text'"),
        ("/v1/text", {"text": "Hi.", "model": SECRET}, 422, "model", "Not allowed here"),
        ("/v1/text", {"text": "Hi.", SECRET: 1}, 422, "(unknown)", "Unknown field"),
        ("/v1/text", {"text": " \n"}, 422, "text", "blank"),
        ("/v1/text", {"text": ""}, 422, "text", "at least 1 character"),
        ("/v1/text", {"text": [SECRET]}, 422, "text", "valid string"),
        ("/v1/text", {}, 422, "text", "required"),
        ("/v1/text", SECRET, 422, "body", "object"),
        ("/v1/text", {"text": "Hi.", "models": []}, 422, "models", "at least 1 item"),
        ("/v1/text", {"text": "Hi.", "models": [SECRET]}, 404, "models", "The models are: "),
        ("/v1/text", {"text": "Hi.", "models": ["colour"]}, 422, "models", "reads images"),
        ("/v1/text?models=mood", {"text": SECRET}, 422, "models", "Not allowed here"),
        ("/v1/image?model=colour", {"image": "https://photos.example/private.png"}, 422, "image", "not its address"),
        ("/v1/image?model=colour", {"image": "/home/private.png"}, 422, "image", "not its address or path"),
        ("/v1/image?model=colour", {"image": ""}, 422, "image", "empty"),
        ("/v1/image", {"image": "", "model": "colour"}, 422, "model", "Not allowed here"),
        ("/v1/image?model=mood", {"image": "AAAA"}, 422, "model", "reads text"),
        ("/v1/image?modle=private", {"image": "AAAA"}, 422, "modle", "the nearest known one is 'model'"),
        ("/v1/image?detect=private", {"image": "AAAA"}, 422, "detect", "valid boolean"),
        ("/v1/private", {}, 404, None, "not found"),
    ],
)
def test_a_mistake_names_its_field_and_repeats_no_content(client, caplog, path, body, status, field, cause):
    response = client.post(path, json=body)
    assert cause in problem(response, status, field)
    assert "private" not in response.text + caplog.text


@pytest.mark.parametrize(
    "body", [b"", b'{"text": "private', b'{"text": "private \xff"}', b'{"text": "private \\ud83d"}', b"[" * 10_000]
)
def test_malformed_json(client, body):
    response = client.post("/v1/text", data=body, content_type="application/json")
    assert "Invalid JSON" in problem(response, 400, "body")
    assert "private" not in response.text


def test_json_with_a_byte_order_mark_is_read(client):
    body = json.dumps({"text": "good", "models": ["mood"]}).encode("utf-8-sig")
    assert client.post("/v1/text", data=body, content_type="application/json; charset=utf-8").status_code == 200


def test_a_body_of_the_wrong_kind_says_what_to_send(client):
    assert "application/json" in problem(client.post("/v1/text", data={"text": SECRET}), 415, "body")
    packed = {"data": gzip.compress(b"{}"), "content_type": "application/json", "headers": {"Content-Encoding": "gzip"}}
    assert "Content-Encoding" in problem(client.post("/v1/text", **packed), 415, "body")


def test_the_wrong_method_lists_the_right_one(client):
    response = client.get("/v1/text")
    problem(response, 405)
    assert "POST" in response.headers["Allow"]


def test_a_form_needs_one_image_and_nothing_else(client):
    def upload():
        return io.BytesIO(picture()), "private.png"

    assert "there are 2" in problem(
        client.post("/v1/image?model=colour", data={"image": [upload(), upload()]}), 422, "image"
    )
    assert "there are 0" in problem(client.post("/v1/image?model=colour", data={"file": upload()}), 422, "image")
    assert "query" in problem(client.post("/v1/image", data={"image": upload(), "model": "colour"}), 422, "model")


def test_a_large_upload_never_touches_the_disk(client, monkeypatch):
    body = b'--x\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n%b\r\n--x--\r\n'
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    photo = picture(size=(700, 700), format="BMP")
    response = client.post("/v1/image?model=colour", data=body % photo, content_type="multipart/form-data; boundary=x")
    assert response.json["predictions"]["colour"]["label"] == "red"


@pytest.mark.parametrize(("raised", "logged"), [(ValueError, "ValueError"), (BaseException, "RuntimeError")])
def test_a_crash_or_a_panic_is_logged_by_place_without_its_message(client, caplog, monkeypatch, raised, logged):
    def crash(self, passages):
        raise raised(passages.texts[0])

    monkeypatch.setattr(Model, "score_sentences", crash)
    response = client.post("/v1/text", json={"text": SECRET})
    problem(response, 500)
    assert logged in caplog.text and "in crash" in caplog.text
    assert "private" not in response.text + caplog.text


def test_a_model_that_yields_nan_is_an_error(tiny_networks, models_dir, make_client):
    import onnx

    from hypersinh.text.words import bucket_ids, ngram_hashes

    graph = onnx.load(tiny_networks / "mood" / "model.onnx")
    (table,) = [weights for weights in graph.graph.initializer if list(weights.dims) == [BUCKETS, 8]]
    rows = onnx.numpy_helper.to_array(table).copy()
    rows[bucket_ids(ngram_hashes("awful"), BUCKETS)] = np.nan
    table.CopyFrom(onnx.numpy_helper.from_array(rows, table.name))
    with (store := Store(models_dir)).staging() as folder:
        onnx.save(graph, folder / "model.onnx")
        (folder / "model.keras").touch()
        store.use(store.publish("mood", folder, MANIFESTS["mood"]))

    client = make_client(only="mood")
    assert client.post("/v1/text", json={"text": "good"}).status_code == 200
    assert "not a number" in problem(client.post("/v1/text", json={"text": "awful"}), 503)


def images(*sizes):
    return {"images": [base64.b64encode(picture(size=size)).decode() for size in sizes]}


LIMITS = {
    "max_text_characters": (5, "/v1/text", {"text": "🙂" * 5}, {"text": "a" * 6}, "text"),
    "max_request_characters": (5, "/v1/text/batch", {"texts": ["abc", "de"]}, {"texts": ["abc", "def"]}, "texts"),
    "max_request_sentences": (2, "/v1/text", {"text": "Good.\n\n" * 2}, {"text": "Good.\n\n" * 3}, "text"),
    "max_batch_items": (2, "/v1/text/batch", {"texts": ["a"] * 2}, {"texts": ["a"] * 3}, "texts"),
    "max_body_bytes": (20, "/v1/text", {"text": "a" * 8}, {"text": "a" * 9}, "body"),
    "max_json_values": (40, "/v1/text", {"text": 'a", ' * 99}, dict.fromkeys(map(str, range(99)), 0), "body"),
    "max_request_megapixels": (1, "/v1/image/batch", images((1000, 1000)), images((1000, 1000), (99, 99)), "images"),
    "max_image_megapixels": (
        1,
        "/v1/image",
        *({"image": i} for i in images((1000, 1000), (1001, 1000))["images"]),
        "image",
    ),
}


@pytest.mark.parametrize("setting", LIMITS)
def test_a_limit_allows_its_value_and_refuses_more_before_any_model_runs(publish, make_client, monkeypatch, setting):
    limit, path, allowed, refused, field = LIMITS[setting]
    publish("mood")
    publish("colour")
    client = make_client(only="mood,colour", image_model="colour", **{setting: limit})
    assert client.post(path, json=allowed).status_code == 200
    monkeypatch.setattr(Model, "score_sentences", None)
    monkeypatch.setattr(Model, "score_images", None)
    assert f"the limit is {limit}" in problem(client.post(path, json=refused), 413, field)


@pytest.mark.parametrize("setting", ["max_request_characters", "max_batch_items", "max_request_megapixels"])
def test_python_refuses_the_same_batches_in_the_same_words(publish, make_client, setting):
    limit, path, _, refused, field = LIMITS[setting]
    publish("mood")
    publish("colour")
    settings = {"only": "mood,colour", "image_model": "colour", setting: limit}
    items = [decode_image(item) if field == "images" else item for item in refused[field]]
    with pytest.raises(TooLargeError) as raised:
        getattr(Analyser(**settings), field)(items)
    assert str(raised.value) == problem(make_client(**settings).post(path, json=refused), 413, raised.value.field)


@given(st.binary(), st.sampled_from([base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes]))
def test_any_bytes_survive_base64(data, encode):
    assert decode_image(encode(data).decode()) == data


names = st.sampled_from(["text", "texts", "models", "image", "images", "mood", "colour"]) | st.text(max_size=8)
values = st.recursive(
    st.none() | st.integers() | names, lambda v: st.lists(v) | st.dictionaries(names, v), max_leaves=6
)


@given(st.sampled_from(["text", "text/batch", "image?model=colour", "image/batch?model=colour"]), values)
def test_any_json_gets_a_result_or_a_clear_refusal(app, route, body):
    response = app.test_client().post(f"/v1/{route}", data=json.dumps(body), content_type="application/json")
    assert response.status_code in (200, 404, 415, 422)
    assert response.status_code == 200 or response.json["field"]
