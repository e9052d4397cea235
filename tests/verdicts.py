from medbench.report.sections.verdict import verdict_lines


def cohort_verdict(cohort):
    """The verdict as plain text."""
    return "\n".join(f"{x.label}: {x.text}" for x in verdict_lines(cohort))
