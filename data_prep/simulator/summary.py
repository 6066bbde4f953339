"""Writing an admission up as a discharge summary."""

import re
from collections.abc import Sequence
from random import Random

from data_prep.corpus import Evidence
from data_prep.simulator.admissions import Admission
from data_prep.simulator.catalogue import PHRASES, SMOKING_CODES, Condition
from data_prep.simulator.dials import Dials

# A mention is marked while the note is put together, so that its offsets can be read off at the end.
MENTION = re.compile("\x02(.*?)\x03(.*?)\x04", re.DOTALL)
LONG_LINE = re.compile(r"(?m)(?:^|(?<= ))(?=.{69})(.{1,68}) ")
SLOT = re.compile(r"\{(\w+)\}")
DICTATED_SHARE = 0.12
LENGTH_SIGMA = 0.5
ROUTINE_WORDS = 200
LIST_SECTIONS = ("exam", "results")


class Writer:
    """Writes one admission's summary."""

    def __init__(self, admission: Admission, dials: Dials) -> None:
        self.admission, self.dials = admission, dials
        self.random = Random(f"{dials.seed} {admission.admission_id}")

    def fill(self, template: str, **given: str) -> str:
        return SLOT.sub(lambda slot: given[slot[1]] if slot[1] in given else self._slot(slot[1]), template)

    def _slot(self, name: str) -> str:
        number = self.random.randint
        if name == "n":
            return str(number(2, 9))
        if name == "date":
            year, month = 2100 + self.admission.patient_id % 90, 1 + self.admission.admission_id % 12
            return f"[**{year}-{month}-{number(1, 28)}**]"
        if name in ("name", "hospital"):
            return f"[**{'Last Name (STitle)' if name == 'name' else 'Hospital1'} {number(10, 999)}**]"
        pronoun = name.lower() if self.admission.sex == "M" else {"he": "she", "his": "her"}[name.lower()]
        return pronoun.capitalize() if name.istitle() else pronoun

    def say(self, kind: str, **given: str) -> str:
        return self.fill(self.random.choice(PHRASES["sentences"][kind]), **given)

    def name(self, condition: Condition) -> str:
        informal = self.random.random() < self.dials.abbreviations
        return (
            self.random.choice(condition.wordings)
            if informal
            else condition.title[0].lower() + condition.title[1:]
        )

    def mention(self, condition: Condition) -> str:
        return f"\x02{condition.code}\x03{self.name(condition)}\x04"

    def some[Item](self, items: Sequence[Item], share: float) -> list[Item]:
        return [item for item in items if self.random.random() < share]

    def listed(self, items: list[str]) -> str:
        self.random.shuffle(items)
        bullet = self.random.choice(["{}. ", "- ", ""])
        return "\n".join(bullet.format(number) + item for number, item in enumerate(items, start=1)) or "None"

    def problem(self, condition: Condition) -> str:
        if condition.kind == "procedure":
            story = self.say("performed", x=self.mention(condition))
        else:
            care = (
                self.say("treated", treatment=condition.treatment)
                if condition.treatment
                else self.say("watched")
            )
            story = f"{self.say('problem', x=self.mention(condition))} {care}"
        found = condition.finding and self.random.random() < 0.5
        return f"{story} {condition.finding[0].upper()}{condition.finding[1:]}." if found else story

    def smoking(self) -> str:
        status = self.admission.smoking
        sentence = self.fill(self.random.choice(PHRASES["smoking"].get(status, [""])))
        return f"\x02{SMOKING_CODES[status]}\x03{sentence}\x04" if status in SMOKING_CODES else sentence

    def sections(self) -> dict[str, list[str]]:
        """Each section's sentences or lines. Every present condition is mentioned at least once."""
        admission = self.admission
        chronic, acute, procedures = (
            [condition for condition in admission.present if condition.kind == kind]
            for kind in ("chronic", "acute", "procedure")
        )
        # An acute illness that is only listed reads exactly like one that is over. The section tells them apart.
        discussed = self.some(acute, 0.5)
        diagnoses = [
            condition for condition in acute if condition not in discussed or self.random.random() < 0.6
        ]
        in_family = self.some(admission.past, 0.25)
        over = [self.name(condition) for condition in admission.past if condition not in in_family]
        known = ", ".join(map(self.mention, self.some(chronic, 0.3)))
        person = f"{self.random.randint(38, 89)} y/o {'man' if admission.sex == 'M' else 'woman'}"
        drugs = dict.fromkeys(
            condition.treatment
            for condition in self.some(chronic, 0.6)
            if condition.treatment in PHRASES["doses"]
        )
        return {
            "allergies": [self.say("allergies")],
            "complaint": [self.say("complaint")],
            "procedures": [self.listed(list(map(self.mention, procedures)))],
            "illness": [
                f"{person} with h/o {known}." if known else f"This is a {person}.",
                self.say("arrival"),
                *(self.say("presented", x=self.mention(condition)) for condition in discussed[:1]),
                *(self.say("negated", x=self.name(condition)) for condition in admission.absent[:1]),
            ],
            "past": [self.listed([*map(self.mention, chronic), *over])],
            "social": [self.say("social"), self.smoking(), self.say("alcohol")],
            "family": [self.say("relative", x=self.name(condition)) for condition in in_family]
            or [self.say("family")],
            "exam": [],
            "results": [],
            "course": [
                *(
                    self.problem(condition) + "\n"
                    for condition in discussed + self.some(procedures + chronic, 0.3)
                ),
                *(self.say("negated", x=self.name(condition)) for condition in admission.absent[1:]),
            ],
            "medications": [self.listed([f"{drug} {PHRASES['doses'][drug]}" for drug in drugs])],
            "disposition": [self.say("disposition")],
            "diagnosis": [self.listed(list(map(self.mention, diagnoses + self.some(chronic, 0.25))))],
            "condition": [self.say("condition")],
            "instructions": [],
            "followup": [self.say("followup")],
        }

    def pad(self, sections: dict[str, list[str]]) -> None:
        """Add routine text, up to a log-normal length."""
        wanted = self.random.lognormvariate(0, LENGTH_SIGMA) * self.dials.words
        words = 60 + sum(len(line.split()) for lines in sections.values() for line in lines)
        for name, lines in PHRASES["routine"].items():
            share = min(max((wanted - words) / ROUTINE_WORDS, 0.3), 0.9)
            sections[name] += [self.fill(line) for line in self.some(lines, share) or lines[:1]]
        words += sum(len(line.split()) for name in PHRASES["routine"] for line in sections[name])
        while words < wanted:  # A long stay: more days of labs and progress.
            name = self.random.choice(list(PHRASES["daily"]))
            sections[name].append(self.fill(self.random.choice(PHRASES["daily"][name])))
            words += len(sections[name][-1].split())

    def heading(self, section: str) -> str:
        usual, *others = PHRASES["headings"][section]
        if self.random.random() >= self.dials.heading_variants:
            return usual
        if self.random.random() < 0.7:
            return self.random.choice(others)
        return f"{self.random.choice([usual, *others])} {self.say('heading_endings')}"

    def write(self) -> tuple[str, list[Evidence]]:
        """The wrapped text, and where it mentions each present condition."""
        sections = self.sections()
        self.pad(sections)
        dictated = self.random.random() < DICTATED_SHARE
        opening = "Admission Date: {date}  Discharge Date: {date}\n\nSex:   {sex}\n\nService: {service}"
        parts = [self.fill(opening, sex=self.admission.sex, service=self.say("service"))]
        for section, lines in sections.items():
            body = ("\n" if section in LIST_SECTIONS else " ").join(filter(None, lines)).replace("\n ", "\n")
            heading = self.heading(section)
            parts.append((f"{heading.upper()}:  " if dictated else f"{heading}:\n") + body.strip())
        return _unmark("\n\n".join(parts) + "\n")


def _unmark(marked: str) -> tuple[str, list[Evidence]]:
    evidence, removed = [], 0
    for mention in MENTION.finditer(marked):
        start = mention.start() - removed
        evidence.append(Evidence(mention[1], ((start, start + len(mention[2])),)))
        removed += len(mention[0]) - len(mention[2])
    # Wrapping turns a space into a line break, so no offset moves.
    return LONG_LINE.sub("\\1\n", MENTION.sub(r"\2", marked)), evidence
