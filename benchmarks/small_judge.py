"""The negative control: a real llama-server with a 135M model as a judge, which `calibrate` must reject."""

import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from sredrill.infra import conda
from sredrill.infra.cache import cached

BIN = Path(sys.executable).parent
LLAMA = ["llama.cpp * cpu*"]


def _convert(folder: Path) -> None:
    script = Path(__file__).with_name("small_model.py")
    tools = ["--isolated", "--no-project", "--with", "gguf", "--with", "huggingface-hub"]
    subprocess.run([BIN / "uv", "run", "-q", *tools, script, folder / "model.gguf"], check=True)


def _wait_until_up(url: str, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            httpx.get(f"{url}/health").raise_for_status()
        except httpx.HTTPError:
            time.sleep(0.2)
        else:
            return
    sys.exit("llama-server did not start.")


def _calibrate(url: str, folder: Path) -> subprocess.CompletedProcess[str]:
    judge = {"provider": "openai-compatible", "model": "SmolLM2-135M-Instruct", "baseUrl": f"{url}/v1"}
    judge_limits = {"maxOutputTokens": 600, "concurrency": 1, "attempts": 1, "requestSeconds": 600}
    panel = {"apiVersion": "sredrill.dev/v1alpha1", "kind": "JudgePanel", "metadata": {"name": "small"}}
    (folder / "panel.json").write_text(json.dumps(panel | {"spec": {"judges": [judge | judge_limits]}}))
    options = [f"--panel={folder / 'panel.json'}", "--sample=8", "--misses"]
    return subprocess.run(
        [BIN / "sredrill", "judge", "calibrate", *options], stdout=subprocess.PIPE, text=True
    )


def main() -> None:
    program = cached("llama", LLAMA, lambda folder: conda.install(LLAMA, folder)) / "bin" / "llama-server"
    model = cached("smollm2", "q8", _convert) / "model.gguf"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -t 1 -tb 1 -c 4096 -np 1 --jinja --no-webui --log-disable"
    options += " --temp 0 --repeat-penalty 1.3"  # without it the model loops until it is cut short
    with (
        subprocess.Popen([program, "-m", model, *options.split()]) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        try:
            _wait_until_up(f"http://127.0.0.1:{port}", server)
            result = _calibrate(f"http://127.0.0.1:{port}", Path(folder))
        finally:
            server.terminate()
    print(result.stdout)
    if result.returncode != 1 or "is rejected" not in result.stdout:
        sys.exit("calibrate did not reject the model.")
    if re.search(r"\d s passed|could not be reached|the provider failed", result.stdout):
        sys.exit("Some requests got no reply, so this says nothing of the model. Run it on an idle machine.")


if __name__ == "__main__":
    main()
