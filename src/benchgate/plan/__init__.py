"""Define and validate the typed plan."""

from benchgate.core.source import Source
from benchgate.plan.dataset import DatasetSpec, split_name
from benchgate.plan.loading import load_plan, plan_from
from benchgate.plan.metric import MetricSpec
from benchgate.plan.model import Model
from benchgate.plan.release import Gate
from benchgate.plan.root import Plan
from benchgate.plan.statistics import Bootstrap, Coverage
from benchgate.plan.task import Task

__all__ = [
    "Bootstrap",
    "Coverage",
    "DatasetSpec",
    "Gate",
    "MetricSpec",
    "Model",
    "Plan",
    "Source",
    "Task",
    "load_plan",
    "plan_from",
    "split_name",
]
