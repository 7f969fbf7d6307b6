"""A methods paragraph that says what was done in this very analysis, with its references."""

from collections import Counter
from typing import Any

from ...reports.finding import BONE, LIGAMENT
from ...version import VERSION
from .pairing import CALIPER, MODEL, REVIEWER, Pairing
from .quantity import AREA

_SOURCES = {
    "software": "SpineUSGuide contributors. SpineUSGuide, version {versions}. Computer software, Apache-2.0 licence.",
    "thesis": "Pesteie M. Machine learning in ultrasound-guided spinal anesthesia. PhD thesis, University of British "
    "Columbia; 2019.",
    "slicer": "Fedorov A, Beichel R, Kalpathy-Cramer J, et al. 3D Slicer as an image computing platform for the "
    "Quantitative Imaging Network. Magn Reson Imaging. 2012;30(9):1323-1341.",
    "limits": "Bland JM, Altman DG. Statistical methods for assessing agreement between two methods of clinical "
    "measurement. Lancet. 1986;327(8476):307-310.",
    "repeats": "Bland JM, Altman DG. Measuring agreement in method comparison studies. Stat Methods Med Res. "
    "1999;8(2):135-160.",
    "concordance": "Lin LI. A concordance correlation coefficient to evaluate reproducibility. Biometrics. "
    "1989;45(1):255-268.",
    "icc": "McGraw KO, Wong SP. Forming inferences about some intraclass correlation coefficients. Psychol Methods. "
    "1996;1(1):30-46.",
    "shares": "Wilson EB. Probable inference, the law of succession, and statistical inference. J Am Stat Assoc. "
    "1927;22(158):209-212.",
}


def methods(pairing: Pairing, figures: dict[str, Any]) -> tuple[str, list[str]]:
    """The paragraph, and the numbered references that it cites."""
    pairs, cited = pairing.pairs, list[str]()

    def cite(source: str) -> str:
        cited.append(_SOURCES[source].format(versions=versions))
        return f"[{len(cited)}]"

    versions, models = (
        " and ".join(sorted({pair.scan.row.get(column, "not recorded")[:12] for pair in pairs}))
        for column in ("version", "model_sha256")
    )
    software, quantity = f"SpineUSGuide {versions} {cite('software')} (model SHA-256 {models})", pairing.quantity
    sentences = _on_areas(pairing, software) if quantity is AREA else _on_depths(pairing, software, cite("thesis"))
    if trained := len({pair.scan for pair in pairs if "trained_on" in pair.scan.row}):
        sentences.append(f"The model had been trained on {trained} of the scans.")
    if reviewed := {pair.scan: pair.row for pair in pairs if REVIEWER in pair.depths}:
        reviewers = len({review.get("reviewer", "").casefold() for review in reviewed.values()})
        blind = sum(review.get("review_blind") == "yes" for review in reviewed.values())
        how = {0: "with the model's answer in view", len(reviewed): "blind to the model's answer"}
        sentences.append(
            f"{'One reviewer' if reviewers == 1 else f'{reviewers} reviewers'} checked {len(reviewed)} of the paired "
            f"scans in 3D Slicer {cite('slicer')}, {how.get(blind, f'{blind} of them blind to the model')}; the "
            "model's results are reported uncorrected."
        )
        if blind and any(scan.row.get("kind") in ("clip", "volume") for scan in reviewed):
            sentences.append("Clips and volumes opened for review at the frame that the model had chosen.")
    if any(CALIPER in pair.depths for pair in pairs):
        sentences.append("The sonographer's caliper measurement was taken from the study's records.")
    if any(pair.needle.level for pair in pairs):
        sentences.append(f"No {quantity.roles['depth']} was paired with a scan known to be of another {quantity.site}.")
    if count := figures["level_unconfirmed"]:
        sentences.append(f"The {quantity.site} of {count} paired scan(s) was not recorded, and was taken to match.")
    sentences.append(
        f"Repeated scans were averaged to one pair for each participant. Agreement with the {quantity.roles['depth']} "
        f"is given as bias and 95% limits of agreement {cite('limits')}, with their confidence intervals "
        f"{cite('repeats')}; a "
        f"positive difference is an overestimate. Lin's concordance coefficient {cite('concordance')} and Pearson's r "
        "have intervals from Fisher's transformation. The intraclass correlation is the two-way one, for absolute "
        f"agreement of single measurements {cite('icc')}. Proportions have Wilson intervals {cite('shares')}. "
        f"Participants for whom the model gave no {quantity.noun} were counted as failures in the shares within "
        f"{quantity.both_limits}, and were left out of the shares of overestimates."
    )
    if wanted := figures["acceptable"]:
        sentences.append(
            f"Agreement was taken as acceptable if both limits lay within {wanted['limit_mm']:g} {quantity.unit} of "
            "zero with their confidence intervals."
        )
    if second := figures["two_models"]:
        sentences.append(
            f"A second model (SHA-256 {second['model_sha256']}) was compared on the scans that both measured, with "
            "paired t intervals over participants."
        )
    sentences.append(f"Statistics were computed with SpineUSGuide {VERSION}. All intervals are 95%.")
    return " ".join(sentences), [f"[{number}] {source}" for number, source in enumerate(cited, 1)]


def _on_depths(pairing: Pairing, software: str, thesis: str) -> list[str]:
    ends = {(pair.scan, pair.level): pair.depth_to for pair in pairing.pairs if pair.depths[MODEL]}
    words = {
        LIGAMENT: "the near edge of the ligamentum flavum (the posterior complex)",
        BONE: "the bone above the ligament, where the window between the laminae was shut,",
        None: "the posterior complex or the bone above it, which was not recorded,",
    }
    counts = [f"to {words[kind]} in {count}" for kind, count in Counter(ends.values()).most_common()]
    sentences = [
        f"Ultrasound images were analysed automatically with {software}, which locates the epidural target as defined "
        f"by Pesteie {thesis}. The model that is supplied with the software learned its landmarks from simulated "
        "ultrasound, and not from annotated patients' scans.",
        "Depth was measured from the skin at the centre of the probe, parallel to its axis"
        + (f", {', and '.join(counts)} of the {len(ends)} measurements." if ends else "."),
        "The software gives no depth where it finds no target, or where the scale or the skin is unknown.",
    ]
    if any("own_model" in pair.scan.row for pair in pairing.pairs):
        sentences.insert(1, "This study used another model in its place [say how that was trained].")
    return sentences


def _on_areas(pairing: Pairing, software: str) -> list[str]:
    scans = {pair.scan for pair in pairing.pairs}
    sentences = [
        f"Nerves were outlined in cross-section with {software}.",
        "The area is that of the outline; in a clip, its median for the nerve that was seen longest. The software "
        "gives no area where it finds no nerve, or where the scale is unknown.",
    ]
    for how, words in (("pointed", "pointed the nerve out"), ("edited", "could edit the outline")):
        if count := sum(scan.row.get("outlined") == how for scan in scans):
            sentences.append(f"In {count} of the {len(scans)} scans an operator {words}.")
    return sentences
