"""A worker in Python, which saves each order in SQLite:

    ackline consume --config service.conf --exec 'python3 worker.py'

ackline keeps the offsets, and does the retries and the dead letters. This only answers.
"""

import json
import sqlite3
import sys

db = sqlite3.connect("orders.db", timeout=1)
db.execute("CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, item TEXT NOT NULL)")

for line in sys.stdin:
    record = json.loads(line)
    try:
        order = json.loads(record["payload"])
        row = int(order["id"]), str(order["item"])
        with db:  # a record may come twice, so saving it twice must do no harm
            db.execute("REPLACE INTO orders VALUES (?, ?)", row)
    except sqlite3.OperationalError as error:  # locked, or out of space
        print(f"will try again: {error}", file=sys.stderr)
        print("retry", record["id"])
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        print("reject", record["id"], ascii(error)[:500])
    else:
        print("ack", record["id"])
