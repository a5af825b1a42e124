"""Every interface, and both engines, give the same answers."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from tests.support.replies import nearly

TEXT = "I haven't slept since Mum died — it’s awful. 😞\nWork was good, though. The rent is late again."
TEXT_MODELS = ["sentiment", "emotion", "topic", "mood"]


def photo(width=70, height=50):
    coarse = np.random.default_rng(width).integers(0, 256, (5, 5, 3), np.uint8)
    Image.fromarray(coarse).resize((width, height)).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def test_http_the_command_and_python_read_a_text_alike(server, cli, analyser, tiny_models_dir):
    http = server.post("/v1/text", json={"text": TEXT, "models": TEXT_MODELS}).json()
    options = [f"--model={name}" for name in TEXT_MODELS]
    assert list(http["predictions"]) == TEXT_MODELS
    assert json.loads(cli("classify", "--text", TEXT, "--json", *options, models_dir=tiny_models_dir).stdout) == http
    assert analyser.text(TEXT, TEXT_MODELS).model_dump(mode="json") == http


@pytest.mark.parametrize("model", ["cifar10", "face"])
def test_http_the_command_and_python_read_an_image_alike(server, cli, analyser, tiny_models_dir, tmp_path, model):
    (file := tmp_path / "photo.jpg").write_bytes(photo())
    http = server.post(f"/v1/image?model={model}&detect=false", files={"image": photo()}).json()
    command = cli("classify", file, "--model", model, "--no-detect", "--json", models_dir=tiny_models_dir)
    assert http["predictions"] or http["faces"]
    assert json.loads(command.stdout) == nearly(http, 2e-6)  # the last digit can vary with the number of threads
    assert analyser.image(photo(), model, detect=False).model_dump(mode="json") == nearly(http, 2e-6)


def test_eight_clients_at_once_get_the_same_answers_as_one_at_a_time(server):
    def ask(size):
        return server.post("/v1/image?model=cifar10", data=photo(size, 2 * size)).json()["predictions"]

    sizes = range(20, 420, 25)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, sizes)) == [ask(size) for size in sizes]


def test_the_keras_engine_agrees_with_onnx_on_every_model(server, serve, tiny_models_dir):
    keras = serve("--engine", "keras", models_dir=tiny_models_dir)
    listing = server.get("/v1/models").json()
    assert keras.get("/v1/models").json() == listing
    assert listing["problems"] == {}
    for model in listing["models"]:
        if model["input"] == "text":
            path, body = "/v1/text", {"json": {"text": TEXT, "models": [model["name"]]}}
        else:
            path, body = f"/v1/image?model={model['name']}&detect=false", {"data": photo()}
        expected = server.post(path, **body)
        assert expected.ok
        assert keras.post(path, **body).json() == nearly(expected.json()), model["name"]
