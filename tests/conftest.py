import os
import shutil
import socket
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import ROOT, python

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
os.environ.update(MPLBACKEND="Agg", HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1")
os.environ.setdefault("HF_HOME", str(ROOT / ".venv/huggingface"))
os.environ.pop("SOTKIT_REGISTRY", None)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test runs in an empty folder, and can look up no other machine."""
    monkeypatch.chdir(tmp_path)
    resolve = socket.getaddrinfo

    def local_only(host, *arguments, **options):
        assert host in (None, "localhost", "127.0.0.1", "::1"), f"a test reached for {host}"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", local_only)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Parallel test processes share it, so that each model is converted once."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ["XDG_CACHE_HOME"] = os.environ.get("SOTKIT_TEST_CACHE", str(base / "cache"))


@pytest.fixture(scope="session")
def sam(private_cache):
    """The folder of the published SAM 2.1, which `make test` downloads, and its conversion."""
    from huggingface_hub import try_to_load_from_cache

    import sotkit
    from sotkit.trackers.sam2.model import WEIGHTS

    found = [
        try_to_load_from_cache(WEIGHTS.repository, name, revision=WEIGHTS.revision)
        for name in WEIGHTS.files
    ]
    if not all(isinstance(each, str) for each in found):
        pytest.skip(f"{WEIGHTS.repository} could not be downloaded; see ci/fetch_sam.py")
    sotkit.create("sam2-window")
    return Path(found[0]).parent


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("SOTKIT_DATA"):
        pytest.skip("set SOTKIT_DATA to a folder with otb/, vot2014/, vot2015/, vot2018/, got10k/")
    return Path(os.environ["SOTKIT_DATA"])


@pytest.fixture(scope="session")
def plugin_site(tmp_path_factory):
    """The example plugin and some ill-behaved ones, as installed distributions."""
    site = tmp_path_factory.mktemp("site")
    shutil.copy(ROOT / "examples/template-tracker/template_tracker.py", site)
    shutil.copy(ROOT / "tests/unruly_plugin.py", site)
    metadata = site / "test_plugins-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: test-plugins\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(
        "[sotkit]\ntemplate = template_tracker\nunruly = unruly_plugin\n"
    )
    return site


@pytest.fixture
def with_plugins(plugin_site, tmp_path, monkeypatch):
    """Processes that a test starts see those plugins, even after vot has replaced PYTHONPATH."""
    import site
    import sys

    environment = tmp_path / "environment"
    python("-m", "venv", "--without-pip", environment)
    (packages,) = environment.glob("lib/*/site-packages")
    links = [f"import site; site.addsitedir({each!r})" for each in site.getsitepackages()]
    (packages / "links.pth").write_text("\n".join([*links, str(plugin_site)]))
    monkeypatch.setattr(sys, "executable", str(environment / "bin/python"))


@pytest.fixture(scope="session")
def vgg_weights(tmp_path_factory):
    """VGG-16's shape with seeded random filters: enough to test all but accuracy, offline."""
    import torch
    from safetensors.torch import save_file

    from sotkit.trackers.components.vgg_network import Vgg16

    torch.manual_seed(0)
    state = Vgg16().state_dict()
    for name, tensor in state.items():
        torch.nn.init.kaiming_normal_(tensor) if name.endswith("weight") else tensor.zero_()
    file = tmp_path_factory.mktemp("vgg") / "model.safetensors"
    save_file(state, file)
    return file
