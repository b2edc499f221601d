import json
import pickle
import shutil
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest

from gazemix import GazemixError, build_model
from gazemix.analysis.pretrained import REVISIONS, TEXT_BACKBONE, VISION_BACKBONE, load_network

load_afresh = load_network.__wrapped__


class Marker:
    """Makes a file if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def downloaded(name):
    return Path(load_network(name).model.name_or_path)


@pytest.fixture
def hub(monkeypatch):
    """Put a server that has no model in the place of Hugging Face, and list what it is asked for."""
    downloaded(VISION_BACKBONE)
    asked = []

    class Empty(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Empty) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        here = partial(huggingface_hub.snapshot_download, endpoint=f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(huggingface_hub, "snapshot_download", here)
        yield asked
        server.shutdown()


def test_a_downloaded_model_is_its_pinned_revision_and_asks_the_network_nothing(hub):
    assert Path(load_afresh(VISION_BACKBONE).model.name_or_path).name == REVISIONS[VISION_BACKBONE]
    assert hub == []


def test_a_model_that_cannot_be_had_gets_one_line_that_says_what_to_do(hub, monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(GazemixError, match=r"^[^\n]*Connect to the internet once[^\n]*GAZEMIX_MODELS[^\n]*$"):
        load_afresh(VISION_BACKBONE)
    assert REVISIONS[VISION_BACKBONE] in hub[0]


def test_pickled_weights_and_a_pickled_readout_are_refused_unread(tmp_path):
    shutil.copy(downloaded(VISION_BACKBONE) / "config.json", tmp_path)
    marker = Marker(tmp_path / "ran")
    (tmp_path / "pytorch_model.bin").write_bytes(pickle.dumps(marker))
    with pytest.raises(GazemixError, match=r"model\.safetensors"):
        build_model("learned", backbone=str(tmp_path))
    np.savez(tmp_path / "readout.npz", weights=np.array([marker]))
    with pytest.raises(GazemixError, match="not a readout"):
        build_model("learned", readout=tmp_path / "readout.npz")
    assert not marker.path.exists()


def test_a_model_that_brings_its_own_program_is_refused(tmp_path):
    programs = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": programs}))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(GazemixError, match="cannot be loaded"):
        build_model("learned", backbone=str(tmp_path))
    assert not (tmp_path / "ran").exists()


def test_a_copied_model_without_its_vocabulary_or_with_cut_weights_is_refused(tmp_path):
    for name in "config.json", "model.safetensors":
        (tmp_path / name).symlink_to(downloaded(TEXT_BACKBONE) / name)
    with pytest.raises(GazemixError, match="cannot be loaded"):
        load_afresh(str(tmp_path))
    (tmp_path / "model.safetensors").unlink()
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(GazemixError, match="cannot be loaded"):
        load_afresh(str(tmp_path))


def test_a_model_in_the_users_folder_of_models_is_taken_from_there(hub, monkeypatch, tmp_path):
    shutil.copytree(downloaded(VISION_BACKBONE), tmp_path / "dinov2-small")
    monkeypatch.setenv("GAZEMIX_MODELS", str(tmp_path))
    assert Path(load_afresh(VISION_BACKBONE).model.name_or_path).parent == tmp_path
    assert hub == []
