"""The datasets that a spec can name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    about: str
    size: str
    positive: str | None = None
    bundled: bool = True
    label: str = "label"
    # Said wherever the dataset's results are shown.
    notes: tuple[str, ...] = ()
    # Columns that a guard would doubt, and that are known to be real predictors.
    keep: tuple[str, ...] = ()


def _shape_set(rows: int, classes: int, positive: str | None = None) -> Entry:
    return Entry(f"Artificial clusters, {classes} classes", f"{rows}×2", positive, bundled=False)


CATALOGUE = {
    "diabetes": Entry(
        "Pima diabetes (Smith et al. 1988)",
        "768×8",
        "positive",
        notes=('Zeros that mean "not measured" stay as zeros, as in published comparisons.',),
        keep=("glucose", "blood_pressure", "skin_thickness", "insulin", "bmi"),
    ),
    "wdbc": Entry(
        "Breast cytology (Street et al. 1993)", "569×30", "malignant", keep=("*concav*",)
    ),
    "ionosphere": Entry("Radar returns (Sigillito et al. 1989)", "351×34", "bad", keep=("a01",)),
    "glass": Entry("Glass types, 6 classes (German 1987)", "214×9"),
    "iris": Entry("Iris species, 3 classes (Fisher 1936)", "150×4", keep=("petal_*",)),
    "wine": Entry("Wine cultivars, 3 classes (Forina et al.)", "178×13"),
    "thyroid": Entry("Thyroid function, 3 classes (Coomans et al. 1983)", "215×5"),
    "colon": Entry("Colon microarray (Alon et al. 1999)", "62×2,000", "tumour"),
    "brain": Entry("Brain tumour microarray, 5 classes (Pomeroy et al. 2002)", "42×5,597"),
    "liver": Entry("Cirrhosis in the Mayo PBC trial (Dickson et al. 1989)", "412×15", "cirrhosis"),
    "pbc": Entry(
        "Survival in the same trial, with `time` in days", "418×16", "died", label="status"
    ),
    "stroke_carotid": Entry("Carotid plaque imaging (Kuhn and Johnson 2019)", "126×28", "stroke"),
    "lidc_outlines": Entry(
        "Lung nodule outlines from LIDC-IDRI (Armato et al. 2011)",
        "870×64×64",
        "malignant",
        notes=(
            "The images are filled outlines without CT texture, and the labels are the LIDC"
            " radiologists' ratings, not pathology.",
        ),
    ),
    "leukemia": Entry("Leukaemia microarray (Golub et al. 1999)", "72×7,129", "AML", False),
    "prostate": Entry("Prostate microarray (Singh et al. 2002)", "136×12,600", "tumour", False),
    "breast": Entry("Breast microarray (van 't Veer et al. 2002)", "97×24,188", "relapse", False),
    "stroke_ist": Entry(
        "Stroke subtype, 5 classes (International Stroke Trial, Sandercock et al. 2011)",
        "19,435×19",
        bundled=False,
        notes=(
            "The subtype was assigned from the deficits RDEF1 to RDEF8, so the task is to recover"
            " a clinical rule.",
        ),
    ),
    "aggregation": _shape_set(788, 7),
    "flame": _shape_set(240, 2, "1"),
    "jain": _shape_set(373, 2, "1"),
    "spiral": _shape_set(312, 3),
    "pathbased": _shape_set(300, 3),
    "r15": _shape_set(600, 15),
}
