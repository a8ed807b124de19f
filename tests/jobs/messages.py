"""messages.py KIND NODE: prints what a node might say to srackd, a message a line, for the peer.

    random     messages of every type with random members
    malformed  the same without those that are true reports, then reports with one member spoiled
    unwell     a true report of bad health
"""
import json
import random
import sys

VALUES = [None, True, -1, 0, 1, 2**32 - 1, 2**63, 1e300, "", "x" * 5000, "\x1b[2J", [], {}]
TYPES = "beat xid health checked register confirm signalled exiting node other".split()
KEYS = """job_id run step_id signal interval_s timeout_s after_saving has_hook path sequence number
gpu fatal_link recovery verdict evidence gpus nvml_gpus nics numa_nodes fabric problem succeeded
cpus_w notice""".split()

# The members that a report must have. Either report drains its node.
REPORTS = {
    "xid": {"sequence": 1, "number": 79, "gpu": 0, "fatal_link": False, "recovery": 0},
    "health": {"verdict": 3, "gpus": 4, "nvml_gpus": 4, "nics": 4, "numa_nodes": 1, "fabric": "",
               "evidence": "it is unwell"},
}


def random_messages():
    random.seed(4)
    for _ in range(2000):
        pool = random.choice([VALUES, [0, 1, 79, True]])
        yield {"type": random.choice(TYPES), **{key: random.choice(pool) for key in KEYS}}


def same_kind(one, other):
    """Unlike isinstance, this does not take True for a number."""
    return one.__class__ is other.__class__


def is_report(message):
    members = REPORTS.get(message["type"])
    return members and all(same_kind(message[key], members[key]) for key in members)


def report(kind):
    return {"type": kind, **REPORTS[kind]}


def spoiled_reports():
    for kind, members in REPORTS.items():
        for key, right in members.items():
            yield {name: value for name, value in report(kind).items() if name != key}
            for value in VALUES + [str(right), [right]]:
                if not same_kind(value, right):
                    yield {**report(kind), key: value}


kind, node = sys.argv[1:3]
messages = {
    "random": random_messages(),
    "malformed": [m for m in random_messages() if not is_report(m)] + list(spoiled_reports()),
    "unwell": [report("health")],
}[kind]
for message in [{"type": "node", "name": node, "boot_time": 1}, *messages]:
    print(json.dumps(message))
