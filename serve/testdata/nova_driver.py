"""Runs parts of the real Nova for the integration tests. Reads JSON, and prints the result.

`weigh CONF` passes hosts through Nova's weight handler. `query` runs SQL on Nova's and Placement's tables.
"""

import csv
import json
import sqlite3
import sys
import tempfile
from typing import Any

from oslo_utils import netutils

netutils.get_my_ipv4 = lambda: "127.0.0.1"  # importing Nova would otherwise look for a route


def weigh(conf: str, cases: list[dict[str, Any]]) -> None:
    """Print, for each case, the weight of each host."""
    import nova.conf
    from nova import objects

    objects.register_all()
    from nova.scheduler import host_manager, weights

    nova.conf.CONF([], default_config_files=[conf], default_config_dirs=[])
    handler = weights.HostWeightHandler()
    weighers = [kind() for kind in handler.get_matching_classes(nova.conf.CONF.filter_scheduler.weight_classes)]
    results = []
    for case in cases:
        hosts = []
        for fields in case["hosts"]:
            host = host_manager.HostState(fields["host"], fields["host"], None)
            vars(host).update(fields)
            hosts.append(host)
        flavor = objects.Flavor(root_gb=0, ephemeral_gb=0, swap=0, **case["flavor"])
        spec = objects.RequestSpec(flavor=flavor, instance_group=None, project_id="test")
        results.append({w.obj.host: w.weight for w in handler.get_weighed_objects(weighers, hosts, spec)})
    json.dump(results, sys.stdout)


def query(fill: str, select: str) -> None:
    """Print the result of a query as `mysql --batch` does."""
    import sqlalchemy
    from nova.db.api import models as api_models
    from nova.db.main import models as main_models
    from placement.db.sqlalchemy import models as placement_models

    database = sqlite3.connect(":memory:")
    with tempfile.TemporaryDirectory() as folder:
        for name, models in (("nova", main_models), ("nova_api", api_models), ("placement", placement_models)):
            models.BASE.metadata.create_all(sqlalchemy.create_engine(f"sqlite:///{folder}/{name}"))
            database.execute(f"ATTACH ? AS {name}", [f"{folder}/{name}"])
        database.execute("CREATE TABLE nova.shadow_instances AS SELECT * FROM nova.instances")
        database.executescript(fill)
        rows = database.execute(select)
        out = csv.writer(sys.stdout, delimiter="\t", quoting=csv.QUOTE_NONE, quotechar=None, lineterminator="\n")
        out.writerow(column[0] for column in rows.description)
        out.writerows(["NULL" if cell is None else cell for cell in row] for row in rows)


if __name__ == "__main__":
    given = json.load(sys.stdin)
    if sys.argv[1] == "weigh":
        weigh(sys.argv[2], given)
    else:
        query(**given)
