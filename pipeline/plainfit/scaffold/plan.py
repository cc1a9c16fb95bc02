"""The decisions behind a starter config, which `render` writes as YAML."""

from dataclasses import dataclass, field

from plainfit.core.messages import CodedMessage
from plainfit.scaffold.outcome import FamilyChoice
from plainfit.scaffold.profiles import ColumnProfile, TableSample


@dataclass(frozen=True)
class Role:
    """A column under a config key such as `id` or `weights`, with the evidence for it."""

    column: str
    reason: str


@dataclass
class ModelPlan:
    sample: TableSample
    family: FamilyChoice
    derived: dict[str, str] = field(default_factory=dict)  # name to SQL expression
    retyped: list[str] = field(default_factory=list)  # read with `type: categorical`
    filter: str | None = None
    roles: dict[str, Role] = field(default_factory=dict)  # by config key
    predictors: list[ColumnProfile] = field(default_factory=list)
    # Trend and season, which are controls unless `predictors` is empty.
    time_terms: list[ColumnProfile] = field(default_factory=list)
    controls: list[str] = field(default_factory=list)  # among `predictors`
    excluded: dict[str, CodedMessage] = field(default_factory=dict)  # column name to reason
    screened: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def get_role(self, key: str) -> ColumnProfile | None:
        return self.sample.others[self.roles[key].column] if key in self.roles else None

    def list_unassigned(self) -> list[ColumnProfile]:
        """Return the columns that have no role, are not time terms and are not excluded."""
        assigned = {role.column for role in self.roles.values()} | self.excluded.keys()
        assigned |= {term.name for term in self.time_terms}
        return [profile for name, profile in self.sample.others.items() if name not in assigned]
