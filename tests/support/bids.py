"""The official BIDS validator."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path


def validator_errors(folder):
    program = Path(sysconfig.get_path("scripts"), "bids-validator-deno")
    offline = os.environ | {"DENO_NO_UPDATE_CHECK": "1"}
    done = subprocess.run([program, folder, "--json"], capture_output=True, env=offline, check=False)
    report = json.loads(done.stdout)
    assert report["summary"]["totalFiles"] > 10
    return [issue for issue in report["issues"]["issues"] if issue["severity"] == "error"]
