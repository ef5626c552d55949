"""Usage: main.py SOCKET PROCESSES. Serves the program's requests until it goes."""

import gc
import os
import signal
import sys
import traceback

import torch
import torch.distributed as dist
from channel import Channel, Message
from session import Session, Settings
from torch import Tensor


def launch(path: str, processes: str) -> None:
    from torch.distributed.run import main as torchrun

    # They are all on this machine.
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    os.environ.setdefault("NCCL_SOCKET_IFNAME", "lo")
    logs = os.path.join(os.path.dirname(path), "logs")
    options = ["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={processes}"]
    torchrun([*options, f"--log-dir={logs}", __file__, path, "worker"])


def own_device(kind: str) -> torch.device:
    """Each of the program's workers has a slot, and with it as many GPUs as it has processes."""
    if kind == "cpu":
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise RuntimeError(f"PyTorch {torch.__version__} sees no GPU on {os.uname().nodename}")
    rank, processes = (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
    slot = int(os.environ.get("ABLATE_SLOT", "0"))
    device = torch.device("cuda", (slot * processes + rank) % torch.cuda.device_count())
    torch.cuda.set_device(device)
    return device


class Server:
    def __init__(self) -> None:
        self.session: Session | None = None

    def open(self, request: Message, arrays: dict[str, Tensor]) -> Message:
        if request["version"] not in ("", str(torch.__version__)):
            raise RuntimeError(
                f"{os.uname().nodename} has PyTorch {torch.__version__}, "
                f"but the study was planned with {request['version']}"
            )
        settings = Settings(**request["settings"])
        # Another run of the same model keeps what has been compiled.
        if self.session is None or self.session.settings != settings:
            if self.session is not None:
                self.session.close()
                self.session = None
                gc.collect()
            self.session = Session(settings, own_device(settings.device))
        return self.session.reset(arrays.get("frozen"))

    def answer(self, request: Message, arrays: dict[str, Tensor]) -> tuple[Message, list[Tensor]]:
        if request["kind"] == "open":
            return self.open(request, arrays), []
        reply: tuple[Message, list[Tensor]] = getattr(self.session, request["kind"])(
            request, arrays
        )
        return reply


def explain(error: Exception) -> str:
    if isinstance(error, torch.OutOfMemoryError):
        return (
            "the GPU ran out of memory; raise training.shards, so that less of a batch is held "
            f"at a time, or --processes. {str(error).splitlines()[0]}"
        )
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.line for frame in frames if frame.filename.startswith("<model")]
    place = f", at `{lines[-1]}`" if lines else ""
    cause = " ".join(str(error).split())[:1000]
    advice = "; `compile: false` trains without compiling" if "_dynamo" in repr(frames) else ""
    return f"PyTorch failed{place}: {type(error).__name__}: {cause}{advice}"


def serve(path: str) -> None:
    # The program decides when to stop, and may want a checkpoint first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    channel = Channel(path)
    channel.send({"rank": dist.get_rank() if dist.is_initialized() else 0})
    server = Server()
    try:
        while True:
            channel.send(*server.answer(*channel.receive()))
    except (EOFError, ConnectionError):
        pass
    except Exception as error:
        traceback.print_exc()
        channel.send({"error": explain(error)})


def main() -> None:
    path, processes = sys.argv[1:]
    if processes == "worker":
        dist.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
    elif processes != "1":
        return launch(path, processes)
    try:
        serve(path)
    finally:
        sys.stderr.flush()
        os._exit(0)  # at once: the other processes may be waiting for this one


if __name__ == "__main__":
    main()
