"""What the test gives each program, and what it reads back.

    python PROGRAM.py '[{"name": ..., "arguments": ...}]' GATEWAY ARG...

The scripted model makes the calls in order, and then answers.
"""

import json
import sys

calls = json.loads(sys.argv[1])
command, args = sys.argv[2], sys.argv[3:]
ANSWER = "All done."


def report(results, answer):
    """Print what the model read of each call, and the agent's answer."""
    print(json.dumps({"results": [str(result) for result in results], "answer": answer}))
