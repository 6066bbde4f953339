"""ICD-10-PCS codes that were valid in some year from 2016 to 2023, and were then withdrawn.

Older records are full of them, but no package lists them. The system is regular, so nearly all of them differ from
a living code in one character and a few words: 0BQS4ZZ (left diaphragm) gave way to 0BQT4ZZ (diaphragm).
"""

import re
from collections.abc import Mapping
from itertools import product
from typing import NamedTuple


class Change(NamedTuple):
    """How some withdrawn codes differ from the codes that match the pattern `like`.

    Attributes:
        characters: The seven characters of the withdrawn code, with a dot for each that stays.
        words: A pattern for the part of the title that changes.
        old_words: What stood in its place.
    """

    like: str
    characters: str
    words: str
    old_words: str


APPROACH = r"(Open|Percutaneous|Percutaneous Endoscopic) Approach"
SUBSTANCE = r"(?<=Introduction of ).*(?= into)"

# A change also applies to the codes that the changes above it gave.
# fmt: off
CHANGES = [
    # Arteries had codes of their own for a bifurcation.
    Change("(04V0|0[34][7C].).[^Z]Z", "......6", " with ", ", Bifurcation, with "),
    Change("(04V0|0[34][7C].).ZZ", "......6", f", {APPROACH}", r", Bifurcation\g<0>"),
    Change("04V[CD].EZ", ".....F.", "One or Two", "Three or More"),
    # Body parts that were later merged.
    Change("06[^F]P", "...R...", "Saphenous", "Lesser Saphenous"),
    Change("06[^F]Q", "...S...", "Saphenous", "Lesser Saphenous"),
    Change("0B[^2JPRW]T.[^Y]", "...R...", r"Diaphragm\b", "Right Diaphragm"),
    Change("0B[^2JPRW]T.[^Y]", "...S...", r"Diaphragm\b", "Left Diaphragm"),
    Change("0D[^2JPWX]U", "...S...", "Omentum", "Greater Omentum"),
    Change("0D[^2JPWX]U", "...T...", "Omentum", "Lesser Omentum"),
    Change("0N[^D]1", "...2...", "Frontal", "Left Frontal"),
    Change("0N[^D]7", "...8...", "Occipital", "Left Occipital"),
    Change("0N[^D]C", "...D...", "Sphenoid", "Left Sphenoid"),
    Change("0N[^D]R", "...S...", "Maxilla", "Left Maxilla"),
    # Approaches, devices and qualifiers that were dropped.
    Change("0H[59BCHJNPQUW][TUVY]7[^NY]", "....X..", "Via Natural or Artificial Opening", "External Approach"),
    Change("0H[0R][TUV]0.Z", "....X..", APPROACH, "External Approach"),
    Change("0[RS]G..J", ".....Z.", " with Synthetic Substitute", ""),
    Change("0(RG[0-8A]|SG[013]).AJ", "......1", "Anterior Column", "Posterior Column"),
    Change("0618[34]JY", ".....D.", "Synthetic Substitute", "Intraluminal Device"),
    Change("0W4M070|0W4N071", ".....Z.", " with Autologous Tissue Substitute", ""),
    # Transfusions into an artery or by an open approach, and substances that were later divided or merged.
    Change("302[34]3[GXY]0", "......1", "Autologous", "Nonautologous"),
    Change("302[348]3[A-CG-Y]", "....0..", APPROACH, "Open Approach"),
    Change("3023.[G-TV-Y][01]", "...5...", "Vein", "Artery"),
    Change("3024.[G-TV-Y][01]", "...6...", "Vein", "Artery"),
    Change("3E0F[78]BZ", ".....D.", SUBSTANCE, "Inhalation Anesthetic"),
    Change("3E0[RSTX]3BZ", ".....C.", SUBSTANCE, "Regional Anesthetic"),
    # Life support, and laser therapy that once counted as radiation.
    Change("5A05[12]21", "......C", "Hyperbaric", "Supersaturated"),
    Change("5A1522F", "......3", ".+", "Extracorporeal Membrane Oxygenation, Continuous"),
    Change("5A1D70Z", "....0..", "Intermittent.*", "Single"),
    Change("5A1D70Z", "....6..", "Intermittent.*", "Multiple"),
    Change("D(0Y[0167]|BY[0-25-8]|DY[0-57]|FY[0-3]|GY[0-245]|MY[01]|VY0)8|DDY8C", "....K..",
           ".+?(?= of )", "Laser Interstitial Thermal Therapy"),
    Change("XNS[034]332", "....4..", "Percutaneous", "Percutaneous Endoscopic"),
]
# fmt: on

# A new technology stays in section X for a few years only, and leaves no relative behind. Each is given by its
# first three characters, what is done, its sites, its approaches, and its last two characters.
VEINS = {"3": "Peripheral Vein", "4": "Central Vein"}
ARTERIES = {"0": "One Artery", "1": "Two Arteries", "2": "Three Arteries", "3": "Four or More Arteries"}
JOINTS = {
    "0": "Occipital-cervical Joint",
    "1": "Cervical Vertebral Joint",
    "2": "2 or more Cervical Vertebral Joints",
    "4": "Cervicothoracic Vertebral Joint",
    "6": "Thoracic Vertebral Joint",
    "7": "2 to 7 Thoracic Vertebral Joints",
    "8": "8 or more Thoracic Vertebral Joints",
    "A": "Thoracolumbar Vertebral Joint",
    "B": "Lumbar Vertebral Joint",
    "C": "2 or more Lumbar Vertebral Joints",
    "D": "Lumbosacral Joint",
}
APPROACHES = {
    "0": "Open Approach",
    "3": "Percutaneous Approach",
    "4": "Percutaneous Endoscopic Approach",
    "8": "Via Natural or Artificial Opening Endoscopic",
    "X": "External Approach",
}
# fmt: off
TECHNOLOGIES = [
    ("X2C", "Extirpation of Matter from Coronary Artery, {} using Orbital Atherectomy Technology", ARTERIES, "3", "61"),
    ("X2R", "Replacement of {} using Zooplastic Tissue, Rapid Deployment Technique",
     {"F": "Aortic Valve"}, "034", "32"),
    ("XHR", "Replacement of {} using Porcine Liver Derived Skin Substitute", {"P": "Skin"}, "X", "L2"),
    ("XK0", "Introduction of Concentrated Bone Marrow Aspirate into {}", {"2": "Muscle"}, "3", "03"),
    ("XR2", "Monitoring of {} Knee Joint using Intraoperative Knee Replacement Sensor",
     {"G": "Right", "H": "Left"}, "0", "21"),
    ("XRG", "Fusion of {} using Nanotextured Surface Interbody Fusion Device", JOINTS, "0", "92"),
    ("XRG", "Fusion of {} using Radiolucent Porous Interbody Fusion Device", JOINTS, "0", "F3"),
    ("XV5", "Destruction of {} using Robotic Waterjet Ablation", {"0": "Prostate"}, "8", "A4"),
    ("XW0", "Introduction of Ceftazidime-Avibactam Anti-infective into {}", VEINS, "3", "21"),
    ("XW0", "Introduction of Idarucizumab, Dabigatran Reversal Agent into {}", VEINS, "3", "31"),
    ("XW0", "Introduction of Isavuconazole Anti-infective into {}", VEINS, "3", "41"),
    ("XW0", "Introduction of Blinatumomab Antineoplastic Immunotherapy into {}", VEINS, "3", "51"),
    ("XW0", "Introduction of Defibrotide Sodium Anticoagulant into {}", VEINS, "3", "92"),
    ("XW0", "Introduction of Bezlotoxumab Monoclonal Antibody into {}", VEINS, "3", "A3"),
    ("XW0", "Introduction of Engineered Autologous Chimeric Antigen Receptor T-cell Immunotherapy into {}",
     VEINS, "3", "C3"),
    ("XW0", "Introduction of Plazomicin Anti-infective into {}", VEINS, "3", "G4"),
    ("XW0", "Introduction of Synthetic Human Angiotensin II into {}", VEINS, "3", "H4"),
    ("XW2", "Transfusion of Brexucabtagene Autoleucel Immunotherapy into {}", VEINS, "3", "46"),
    ("XW2", "Transfusion of Lisocabtagene Maraleucel Immunotherapy into {}", VEINS, "3", "76"),
]
# fmt: on


def retired_titles(living: Mapping[str, str]) -> dict[str, str]:
    """The withdrawn codes' titles, made from those of today's codes."""
    titles = dict(living)
    for change in CHANGES:
        for relative in list(filter(re.compile(change.like).match, titles)):
            code = "".join(
                kept if old == "." else old for kept, old in zip(relative, change.characters, strict=True)
            )
            titles.setdefault(code, re.sub(change.words, change.old_words, titles[relative], count=1))
    for start, procedure, sites, approaches, end in TECHNOLOGIES:
        for site, approach in product(sites, approaches):
            title = f"{procedure.format(sites[site])}, {APPROACHES[approach]}, New Technology Group {end[1]}"
            titles[start + site + approach + end] = title
    return {code: title for code, title in titles.items() if code not in living}
