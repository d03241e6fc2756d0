"""Repeatedly kill a server during saves: `python -m benchmarks.crashes [ROUNDS]`.

Each round starts the server on the same store, uploads a new file, and saves copies until SIGKILL arrives after a
random delay. Every save that the page confirmed must then hold its file, byte for byte, and its result.
"""

import asyncio
import json
import sys
import tempfile
from contextlib import closing
from itertools import count

import numpy as np

from app.store.accounts import AccountRepository
from app.store.database import Database
from app.store.repository import AnalysisRepository
from tests.support.scripted_tab import ScriptedTab
from tests.support.servers import Server

ROW_COUNT = 5000


async def save_until_killed(server: Server, round_index: int, confirmed_contents: dict[str, bytes]) -> None:
    rng = np.random.default_rng(round_index)
    content = "\n".join(["signal", *map(str, rng.normal(50, 2, ROW_COUNT))]).encode()
    await (tab := ScriptedTab(server.url)).load_page()
    await tab.upload_file("signal.csv", content)

    async def save_copies() -> None:
        for copy_index in count():
            await tab.save_copy(name := f"round {round_index}, copy {copy_index}")
            confirmed_contents[name] = content

    save_task = asyncio.create_task(save_copies())
    await asyncio.sleep(rng.uniform(0, 0.6))
    server.process.kill()
    server.process.wait()
    assert save_task.cancel(), "the saves ended before the server did"


def is_intact(repository: AnalysisRepository, item_id: str | None, content: bytes) -> bool:
    if item_id is None or repository.load_input(item_id)[1].content != content:
        return False
    return len(json.loads(repository.load_result(item_id) or "{}").get("points", ())) == ROW_COUNT


def main(round_count: int = 50) -> None:
    confirmed_contents: dict[str, bytes] = {}
    with tempfile.TemporaryDirectory() as directory:
        for round_index in range(round_count):
            asyncio.run(save_until_killed(server := Server(directory).start_process(), round_index, confirmed_contents))
        with closing(Database(server.data_dir)) as database:
            repository = AnalysisRepository(database, AccountRepository(database).ensure_local_admin().id, quota_mb=0)
            item_ids = {record.name: record.id for record in repository.list_records()}
            lost_names = [
                name
                for name, content in confirmed_contents.items()
                if not is_intact(repository, item_ids.get(name), content)
            ]
    print(
        f"{round_count} kills, {len(confirmed_contents)} confirmed saves, {len(lost_names)} lost or damaged",
        *lost_names,
        sep="\n",
    )
    sys.exit(bool(lost_names) or not confirmed_contents)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
