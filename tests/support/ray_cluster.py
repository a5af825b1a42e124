"""A Ray cluster of two nodes on loopback. It prints its address, and runs until its input is closed."""

import os
import sys

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this keeps Ray to loopback

from ray._private.node import Node
from ray.cluster_utils import Cluster

# The API server asks the clouds' metadata services where it is, even with usage statistics off. Nothing here needs it.
Node.start_api_server = lambda *arguments, **options: None

if __name__ == "__main__":
    cluster = Cluster()
    try:
        for _ in range(2):
            cluster.add_node(num_cpus=1, num_gpus=0, object_store_memory=100_000_000, include_dashboard=False)
        print(cluster.address, flush=True)
        sys.stdin.read()
    finally:
        cluster.shutdown()
