"""The work of the rows in tables.py, by DuckDB and igraph on one thread: tables_peer.py TASK INPUT.

It writes `out.csv`, and prints its time without that of starting Python and loading the libraries.
"""
import importlib
import sys
import time
from collections.abc import Callable
from typing import Any

# Only the interpreter that is given as --python has them.
duckdb, igraph, numpy = map(importlib.import_module, ("duckdb", "igraph", "numpy"))


def write(database: Any, query: str) -> None:
    database.execute(f"COPY ({query}) TO 'out.csv' (DELIMITER '\t', HEADER false)")


def customers(database: Any, path: str) -> None:
    database.execute("CREATE TABLE customer AS FROM read_csv(?, types={'phone': 'VARCHAR'})", [path])
    links = database.execute("""
        WITH contact AS (SELECT id, lower(trim(email)) AS text FROM customer WHERE email IS NOT NULL UNION ALL
                         SELECT id, regexp_replace(phone, '[^0-9]', '', 'g') FROM customer WHERE phone IS NOT NULL)
        SELECT id, first FROM contact JOIN (SELECT text, min(id) AS first FROM contact GROUP BY text) USING (text)
        WHERE id != first""").fetchnumpy()
    count = database.execute("SELECT max(id) + 1 FROM customer").fetchone()[0]
    graph = igraph.Graph(count, list(zip(links["id"].tolist(), links["first"].tolist())))
    database.register("member", {"id": numpy.arange(count),
                                 "part": numpy.array(graph.connected_components().membership)})
    write(database, "SELECT id, min(id) OVER (PARTITION BY part) FROM member ORDER BY id")


def stakes(database: Any, path: str) -> None:
    database.execute("CREATE TABLE owns AS FROM read_csv(?)", [path])
    write(database, """
        WITH RECURSIVE stake AS (
            FROM owns UNION ALL
            SELECT s.owner, o.company, sum(s.share * o.share) FROM stake s JOIN owns o ON s.company = o.owner
            GROUP BY ALL)
        SELECT owner, company, sum(share) FROM stake GROUP BY ALL ORDER BY ALL""")


def top_ten(database: Any, path: str) -> None:
    database.execute("CREATE TABLE edge AS FROM read_csv(?)", [path])
    write(database, """FROM edge QUALIFY row_number() OVER (PARTITION BY "from" ORDER BY weight DESC, "to" DESC) <= 10
                       ORDER BY ALL""")


def betweenness(_: Any, path: str) -> None:
    graph = igraph.Graph.Read_Ncol(path, directed=False).simplify()
    with open("out.csv", "w") as file:
        file.writelines(f"{name}\t{score}\n" for name, score in zip(graph.vs["name"], graph.betweenness()))


TASKS: dict[str, Callable[[Any, str], None]] = {
    task.__name__: task for task in (customers, stakes, top_ten, betweenness)}

if __name__ == "__main__":
    connection = duckdb.connect(config={"threads": 1})
    start = time.perf_counter()
    TASKS[sys.argv[1]](connection, sys.argv[2])
    print("seconds:", time.perf_counter() - start)
