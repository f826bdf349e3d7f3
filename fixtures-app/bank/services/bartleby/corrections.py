"""Correcting entries, from CSV files in Finance's bucket. The policy is in the runbook `corrections`."""

import asyncio
import csv
import io

from common import log
from common.aws import Aws
from common.errors import Refusal
from services.bartleby.office import book, service

s3 = Aws(service, "s3")
BUCKET = service.config.text("finance_bucket")
MOST_LINES = 5000


def parse(content: bytes) -> list[tuple[int, int, str]]:
    rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig").strip()), skipinitialspace=True))
    if len(rows) > MOST_LINES:
        raise ValueError(f"it has over {MOST_LINES} lines")
    return [(int(row["customer"]), int(row["amount"]), row.get("reason") or "") for row in rows]


async def book_file(name: str, content: bytes) -> str:
    try:
        lines = parse(content)
    except (ValueError, KeyError, TypeError, csv.Error) as cause:
        return f"Nothing booked. Give the columns customer, amount and reason: {log.describe(cause)}\n"
    refused = []
    for number, (customer, pence, reason) in enumerate(lines, start=2):
        try:
            await book(
                f"correction:{name}:{number}", f"Correction: {reason}"[:200], customer, pence, "corrections"
            )
        except Refusal as refusal:
            refused.append(f"Line {number}: {refusal.reason}\n")
    return f"Booked {len(lines) - len(refused)} of {len(lines)}.\n" + "".join(refused)


async def book_new_files() -> None:
    keys = {
        each["Key"] for each in (await s3.call("list_objects_v2", BUCKET, Bucket=BUCKET)).get("Contents", [])
    }
    for key in sorted(keys):
        name = key.removeprefix("corrections/")
        if name != key and f"results/{name}.txt" not in keys:
            found = await s3.call("get_object", f"s3://{BUCKET}/{key}", Bucket=BUCKET, Key=key)
            result = await book_file(name, await asyncio.to_thread(found["Body"].read))
            await s3.call("put_object", BUCKET, Bucket=BUCKET, Key=f"results/{name}.txt", Body=result)
            log.info("handled corrections", file=key, result=result[:500])
