import hashlib
import io
import json
import shutil
import tarfile
import threading

import pytest

from sredrill.devcluster.images import layers, source
from sredrill.devcluster.images.oci import Image

pytestmark = pytest.mark.usefixtures("empty_cache")


def layer(text):
    def fill(root):
        (root / "file").write_text(text)
        (root / "file").chmod(0o600)

    return layers.layer("test", text, fill)


def archive(image, present=()):
    stream = io.BytesIO()
    image.write(stream, present)
    with tarfile.open(fileobj=io.BytesIO(stream.getvalue())) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def test_every_descriptor_leads_to_a_blob_of_its_digest_and_size():
    image = Image("app", [layer("lower"), layer("upper")], user=999)
    files = archive(image)

    def follow(descriptor):
        blob = files["blobs/" + descriptor["digest"].replace(":", "/")]
        assert descriptor["digest"] == f"sha256:{hashlib.sha256(blob).hexdigest()}"
        assert descriptor["size"] == len(blob)
        return blob

    [entry] = json.loads(files["index.json"])["manifests"]
    manifest = json.loads(follow(entry))
    assert entry["annotations"]["io.containerd.image.name"] == image.reference
    assert json.loads(follow(manifest["config"]))["config"]["User"] == "999:999"
    assert [follow(each) for each in manifest["layers"]] == [each.tar.read_bytes() for each in image.layers]


def test_layers_that_the_node_has_are_not_sent_again():
    lower, upper = layer("lower"), layer("upper")
    sent = archive(Image("app", [lower, upper]), present=[lower.digest]).values()
    assert upper.tar.read_bytes() in sent and lower.tar.read_bytes() not in sent


def test_the_name_follows_the_content_and_nothing_else(empty_cache):
    first = Image("app", [layer("one")]).reference
    shutil.rmtree(empty_cache)
    assert Image("app", [layer("one")]).reference == first
    assert Image("app", [layer("two")]).reference != first


def test_a_layer_is_built_while_another_links_to_the_same_cached_file(tmp_path):
    shared, built = tmp_path / "shared", threading.Event()
    shared.write_bytes(bytes(20 * 2**20))

    def link_again_and_again():
        while not built.is_set():
            (tmp_path / "other").hardlink_to(shared)
            (tmp_path / "other").unlink()

    threading.Thread(target=link_again_and_again).start()
    try:
        made = layers.layer("test", 1, lambda root: (root / "file").hardlink_to(shared))
    finally:
        built.set()
    with tarfile.open(made.tar) as tar:
        assert tar.extractfile("./file").read() == shared.read_bytes()


def test_any_user_can_read_a_layer_whatever_the_builders_umask():
    with tarfile.open(layer("text").tar) as tar:
        assert tar.getmember("./file").mode == 0o644


def test_source_is_read_through_links_and_without_local_secrets(tmp_path):
    files = {"chart/a": b"1", "chart/.env": b"KEY", "chart/__pycache__/a.pyc": b"", "crds/b": b"2"}
    source.write_tree(files, tmp_path)
    (tmp_path / "chart/crds").symlink_to("../crds")
    assert source.read_tree(tmp_path / "chart") == {"a": b"1", "crds/b": b"2"}
