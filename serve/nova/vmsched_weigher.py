"""A weigher for Nova's scheduler that asks `vmsched serve` where an instance should go.

If the server gives no answer, every host weighs the same, and Nova's other weighers decide.
"""

from __future__ import annotations

import time
from typing import Any

import nova.conf
import requests
from nova.scheduler import weights
from oslo_config import cfg
from oslo_log import log

CONF = nova.conf.CONF
LOG = log.getLogger(__name__)
MB_PER_GB = 1024

CONF.register_opts(
    [
        cfg.URIOpt("url", default="http://127.0.0.1:8787", help="Where `vmsched serve` listens."),
        cfg.FloatOpt("timeout", default=1.0, min=0.001, help="The seconds to wait for it."),
        cfg.FloatOpt("pause", default=10.0, min=0, help="The seconds to do without it after a failure."),
        cfg.FloatOpt("weight_multiplier", default=100.0, help="The weight of the host that it ranks first."),
        cfg.StrOpt("token", secret=True, help="The content of its -token-file."),
        cfg.StrOpt("ca_file", help="The authority that signed its certificate."),
        cfg.StrOpt("cert_file", help="A client certificate."),
        cfg.StrOpt("key_file", help="The key of that certificate."),
    ],
    group="vmsched",
)


def describe(host: Any) -> dict[str, Any]:
    """Return a HostState in the form of the server's /openapi.yaml."""
    capacity = {
        "cpu": host.vcpus_total * (host.cpu_allocation_ratio or 1),
        "mem": host.total_usable_ram_mb * (host.ram_allocation_ratio or 1) / MB_PER_GB,
    }
    used = {"cpu": host.vcpus_used, "mem": (host.total_usable_ram_mb - host.free_ram_mb) / MB_PER_GB}
    if host.num_instances > 0:
        return {"name": name_of(host), "capacity": capacity, "used": used}
    # What an empty host has in use is its reserve.
    return {"name": name_of(host), "capacity": {r: max(capacity[r] - used[r], 0) for r in capacity}}


def name_of(host: Any) -> str:
    return f"{host.host}/{host.nodename}"


class VmschedWeigher(weights.BaseHostWeigher):  # type: ignore[misc]
    """Gives the hosts that the server ranks the weights 1, 1/2 and 1/3, and all others 0."""

    minval = 0
    maxval = 1

    def __init__(self) -> None:
        self._session = requests.Session()
        self._session.trust_env = False  # no proxy, and no credentials from ~/.netrc
        self._paused_until = 0.0

    def weight_multiplier(self, host_state: Any) -> float:
        return float(CONF.vmsched.weight_multiplier)

    def _weigh_object(self, host_state: Any, request_spec: Any) -> float:
        """Nova requires this method, but calls only weigh_objects."""
        return 0.0

    def weigh_objects(self, weighed_obj_list: list[Any], request_spec: Any) -> list[float]:
        hosts = [weighed.obj for weighed in weighed_obj_list]
        weight_of: dict[str, float] = {}
        if time.monotonic() >= self._paused_until:
            try:
                ranking = self._rank(hosts, request_spec)
                weight_of = {name: 1 / place for place, name in enumerate(ranking, start=1)}
            except Exception as error:  # nothing may keep an instance from being scheduled
                self._paused_until = time.monotonic() + CONF.vmsched.pause
                LOG.warning("Scheduling without vmsched for %g s: %s", CONF.vmsched.pause, error)
        return [weight_of.get(name_of(host), 0.0) for host in hosts]

    def _rank(self, hosts: list[Any], request_spec: Any) -> list[str]:
        options = CONF.vmsched
        vm = {"cpu": request_spec.vcpus, "mem": request_spec.memory_mb / MB_PER_GB}
        for key, field in (("name", "instance_uuid"), ("group", "project_id")):
            if request_spec.obj_attr_is_set(field):
                vm[key] = getattr(request_spec, field)
        response = self._session.post(
            options.url.rstrip("/") + "/v1/rank",
            json={"vm": vm, "hosts": [describe(host) for host in sorted(hosts, key=name_of)]},
            headers={"Authorization": f"Bearer {options.token}"} if options.token else {},
            cert=(options.cert_file, options.key_file) if options.cert_file else None,
            verify=options.ca_file or True,
            timeout=options.timeout,
            allow_redirects=False,
        )
        response.raise_for_status()
        return [entry["host"] for entry in response.json()["ranking"]]
