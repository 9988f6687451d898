"""The files of cluster/ fit their schemas, the installed programs, and each other."""

import subprocess
import sys

import dask.config
import kubernetes_validate
import pytest
import yaml
from distributed.cli import dask_scheduler, dask_worker

from stratagraph_jobs.cli.cluster import DASK_SETTINGS
from stratagraph_jobs.cli.mcp import mcp
from stratagraph_jobs.cli.nightly import nightly
from stratagraph_jobs.cli.scan import scan
from stratagraph_jobs.nightly.plan import read_plan

from .daemons import CLUSTER

KUBERNETES = "1.37"
PROGRAMS = {
    ("dask", "scheduler"): dask_scheduler.main,
    ("dask", "worker"): dask_worker.main,
    ("strata", "scan"): scan,
    ("strata", "nightly"): nightly,
    ("strata", "mcp"): mcp,
}
KUSTOMIZATION = yaml.safe_load((CLUSTER / "kustomization.yaml").read_text())
RESOURCES = {
    (each["kind"], each["metadata"]["name"]): each
    for file in KUSTOMIZATION["resources"]
    for each in yaml.safe_load_all((CLUSTER / file).read_text())
}
JOB = RESOURCES["CronJob", "strata-nightly"]["spec"]["jobTemplate"]["spec"]
PODS = {
    name: r["spec"]["template"] for (kind, name), r in RESOURCES.items() if kind == "Deployment"
}
PODS["strata-nightly"] = JOB["template"]


def values_of(key, tree):
    if isinstance(tree, dict):
        yield from [tree[key]] if key in tree else values_of(key, list(tree.values()))
    elif isinstance(tree, list):
        for each in tree:
            yield from values_of(key, each)


def selected(labels):
    return {
        name for name, pod in PODS.items() if labels.items() <= pod["metadata"]["labels"].items()
    }


def container(name):
    return PODS[name]["spec"]["containers"][0]


def mounts(name):
    """What is mounted at each path."""
    volumes = {each["name"]: each for each in PODS[name]["spec"]["volumes"]}
    return {each["mountPath"]: volumes[each["name"]] for each in container(name)["volumeMounts"]}


@pytest.mark.parametrize("name", RESOURCES, ids="-".join)
def test_a_resource_fits_its_schema(name):
    assert kubernetes_validate.validate(RESOURCES[name], KUBERNETES, strict=True) == KUBERNETES


def test_the_compose_files_fit_their_schema():
    check = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.compose-spec"]
    subprocess.run([*check, *CLUSTER.rglob("compose.yaml")], check=True, timeout=300)


def test_every_option_is_known():
    compose = yaml.safe_load((CLUSTER / "compose.yaml").read_text())
    found = [*values_of("command", compose), *(container(name)["command"] for name in PODS)]
    assert {tuple(command[:2]) for command in found} == set(PROGRAMS)
    for command in found:
        known = {
            name
            for each in PROGRAMS[tuple(command[:2])].params
            for name in each.opts + each.secondary_opts
        }
        assert {word for word in command if word.startswith("-")} <= known


def test_the_kustomization_has_every_manifest_and_all_that_they_name():
    manifests = [*CLUSTER.glob("kubernetes/*.yaml"), *CLUSTER.glob("nightly/*.yaml")]
    assert {CLUSTER / file for file in KUSTOMIZATION["resources"]} == set(manifests)
    pods, maps = list(PODS.values()), KUSTOMIZATION["configMapGenerator"]
    assert {each["name"] for each in values_of("configMap", pods)} == {m["name"] for m in maps}
    assert all((CLUSTER / file).is_file() for each in maps for file in each["files"])
    assert all(
        ("PersistentVolumeClaim", name) in RESOURCES for name in values_of("claimName", pods)
    )
    secrets = [each["name"] for each in values_of("secretKeyRef", pods)]
    manual = (CLUSTER.parent / "docs/cluster.md").read_text()
    for name in (*secrets, *values_of("secretName", pods)):
        assert f"kubectl create secret generic {name} " in manual
    for (kind, name), resource in RESOURCES.items():
        if kind == "Service":
            assert selected(resource["spec"]["selector"]) == {name}
        elif kind == "Deployment":
            assert {"startupProbe", "livenessProbe"} <= container(name).keys()


def test_the_job_may_reach_the_cluster_and_runs_once_with_a_deadline():
    port = RESOURCES["Service", "strata-scheduler"]["spec"]["ports"][0]["port"]
    for name in ("strata-nightly", "strata-worker"):
        assert f"tls://strata-scheduler:{port}" in container(name)["command"]
        assert mounts("strata-scheduler").items() <= mounts(name).items()
    (allowed,) = values_of("matchLabels", RESOURCES["NetworkPolicy", "strata-cluster"])
    assert selected(allowed) == {"strata-nightly", "strata-worker", "strata-scheduler"}
    assert JOB["backoffLimit"] == 0 and JOB["activeDeadlineSeconds"] < 24 * 3600


def test_the_server_serves_what_the_job_writes_from_the_same_node():
    output = read_plan(CLUSTER / "nightly/nightly.toml").output
    assert mounts("strata-nightly")[output] == mounts("strata-server")[output]
    assert output in container("strata-server")["command"]
    (beside,) = values_of("matchLabels", JOB["template"]["spec"]["affinity"])
    assert selected(beside) == {"strata-server"}


def test_a_local_cluster_has_the_deployed_settings_and_dask_knows_them():
    deployed = yaml.safe_load((CLUSTER / "dask/dask.yaml").read_text())
    for key, value in DASK_SETTINGS.items():
        assert dask.config.get(key, config=deployed) == value != dask.config.get(key)
