"""Start or stop the real servers that the tests marked `services` need, on loopback."""

import argparse
import shlex
import signal
from concurrent.futures import ThreadPoolExecutor

from tests.services.recipes import RECIPES
from tests.services.server import STATE, Server


def start(server: Server) -> None:
    if not server.is_running():
        try:
            server.start_empty()
        except BaseException:
            server.stop(signal.SIGKILL)
            raise
    print(f"{server.name} is up on port {server.port}", flush=True)


def stop(server: Server) -> None:
    """The next start is an empty one, so there is nothing to shut down gently for."""
    server.stop(signal.SIGKILL)
    type(server)(spare=True).stop(signal.SIGKILL)


def write_environment() -> None:
    running = [server for kind in RECIPES.values() if (server := kind()).is_running()]
    lines = [f"export {server.variable}={shlex.quote(server.url)}\n" for server in running]
    STATE.mkdir(exist_ok=True)
    (STATE / "env").touch(mode=0o600)
    (STATE / "env").write_text("".join(lines))


def main() -> None:
    actions = {"start": start, "stop": stop}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(RECIPES))
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - RECIPES.keys():
        parser.error(f"no such server: {', '.join(unknown)}")
    servers = [RECIPES[name]() for name in arguments.names or RECIPES]
    try:
        with ThreadPoolExecutor(len(servers)) as pool:
            list(pool.map(actions[arguments.action], servers))
    finally:
        write_environment()


if __name__ == "__main__":
    main()
