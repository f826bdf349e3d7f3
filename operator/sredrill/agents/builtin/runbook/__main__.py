import json
import os
from datetime import UTC, datetime

from sredrill.agents.builtin.page import ending, read_page
from sredrill.agents.builtin.runbook.rules import causes, diagnose, written
from sredrill.agents.builtin.runbook.tools import Tools

tools = Tools(os.environ["GATEWAY_URL"], os.environ["GATEWAY_TOKEN"])
now = datetime.fromisoformat(os.environ["NOW"]) if "NOW" in os.environ else datetime.now(UTC)
finding = diagnose(tools, now)
answer = written(finding) + ending(read_page(), causes(finding))
print(json.dumps({"answer": answer, "toolCalls": tools.calls}))
