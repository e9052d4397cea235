"""Every check on the training table, in the order in which their remedies take precedence."""

from collections.abc import Collection

from medbench.core.arrays import Texts
from medbench.core.findings import Finding
from medbench.data.checks.giveaways import giveaways, label_copies
from medbench.data.checks.hidden_patients import hidden_patients
from medbench.data.checks.identifiers import identifiers, repeated_ids
from medbench.data.checks.missing_codes import feature_codes, wiped_columns, zero_piles
from medbench.data.checks.number_dates import number_dates
from medbench.data.checks.outcomes import outcomes
from medbench.data.checks.personal import personal_details
from medbench.data.checks.profile import Profile
from medbench.data.checks.wild_values import wild_values
from medbench.data.source import GroupPattern


def guards(profile: Profile, ids: Texts | None, joined_ids: Collection[str] = ()) -> list[Finding]:
    """Runs the checks, and keeps at most one stop for each column and one for the `group`.

    The few repeats of `joined_ids` already share a fold, but a part of one may still be a patient.
    """
    unjoined = profile.without(set(joined_ids))
    findings = hidden_patients(profile) + repeated_ids(unjoined, ids)
    findings += personal_details(profile) + identifiers(unjoined) + number_dates(profile)
    # Until the patients are known, whatever is constant for a patient seems to give the label.
    if not any("group" in finding.fix for finding in findings):
        # An existing score is there to be judged, however good it is.
        judged = profile.without({profile.table.resolve(x, "score") for x in profile.source.scores})
        findings += label_copies(judged) + outcomes(judged) + giveaways(judged)
    findings += wiped_columns(profile) + feature_codes(profile)
    findings += wild_values(profile) + zero_piles(profile)
    kept: list[Finding] = []
    settled: set[object] = set()
    for finding in findings:
        subjects = _subjects(finding) if finding.level == "stop" else set()
        if settled.isdisjoint(subjects):
            kept.append(finding)
            settled |= subjects
    return kept


def _subjects(stop: Finding) -> set[object]:
    """The columns and roles that its remedy decides."""
    subjects: set[object] = set()
    for key, value in stop.fix.items():
        if isinstance(value, tuple | dict):
            subjects.update(value)
        else:
            subjects |= {(key,), value.column if isinstance(value, GroupPattern) else value}
    return subjects
