"""The words that show what a note says of something that it mentions, in English and Spanish, in lower case.

Two libraries do part of this, and neither fits. medspaCy has no Spanish rules.
negspacy knows only denial, and has nothing for a form's fields.
"""

import re
from typing import NamedTuple


def any_of(phrases: str) -> str:
    """A pattern for whole words, from phrases with commas between them. Each can be a pattern itself."""
    tidy = (" ".join(phrase.split()).replace("| ", "|") for phrase in re.split(r",\s", phrases.strip()))
    return rf"(?:(?<!\w)(?:{'|'.join(tidy)})(?!\w))"


class Cues(NamedTuple):
    """Patterns for one language. Those called `after` start where the mention ends.

    Attributes:
        denial: Denies what follows it.
        denies_a_list: Those of the denials that reach past a comma in any case, such as "denies".
        closes_a_list: Any other denial reaches past a comma if the list ends in this way.
        stands_alone: Or if all its items are short, unless the first is one of these, such as "no allergies".
        false_denial: Looks like a denial, but leaves what follows it true, as "no change in" does.
        ends_denial: Ends the reach of a denial.
        definite: Just before a mention, it shows that the thing exists, whatever is denied about it.
        condition: What follows it has not happened: it is a risk, a warning or something to be looked for.
        turn: Ends the reach of a condition.
        relative, patient: Whom a sentence is about. The last one before a mention decides.
        no, unknown, formerly, yes: The answers to a form's field.
        of_family, of_risks, of_history: Headings.
    """

    denial: re.Pattern[str]
    denies_a_list: re.Pattern[str]
    closes_a_list: re.Pattern[str]
    stands_alone: re.Pattern[str]
    false_denial: re.Pattern[str]
    ends_denial: re.Pattern[str]
    definite: re.Pattern[str]
    denial_after: re.Pattern[str]
    condition: re.Pattern[str]
    turn: re.Pattern[str]
    relative: re.Pattern[str]
    relative_after: re.Pattern[str]
    patient: re.Pattern[str]
    past: re.Pattern[str]
    past_after: re.Pattern[str]
    no: re.Pattern[str]
    unknown: re.Pattern[str]
    formerly: re.Pattern[str]
    yes: re.Pattern[str]
    of_family: re.Pattern[str]
    of_risks: re.Pattern[str]
    of_history: re.Pattern[str]


def _cues(**patterns: str) -> Cues:
    return Cues(**{name: re.compile(pattern) for name, pattern in patterns.items()})


_RELATIVES = any_of("""(great-?)?(grand)?(mother|father|parent|son|daughter)s?, mom, dad, grandma, grandpa,
            brothers?, sisters?, siblings?, wife, husband, spouse, partner, (girl|boy)friend, uncles?, aunts?,
            cousins?, nephews?, nieces?, relatives, (a|one|degree) relative, family members?, roommates?,
            caregivers?, co-?workers?, friends?""")
_FOUND = any_of(r"""have, has, had, having, show\w*, reveal\w*, report\w*, present\w*, complain\w*,
            experienc\w*, develop\w*, demonstrat\w*, find, see, notic\w*, note, suffer\w*, detect\w*, identify,
            suggest\w*, use, used, using, abuse, touch\w*,
            drink, smok\w*, take up, endorse, feel, describe, recall, associated,
            accompanied, consistent, diagnosed, an?""")
_BUT = "but, however, although, though, except, apart from, aside from, other than, besides, whereas, yet"

ENGLISH = _cues(
    denial=any_of(r"""no, never, nor, neither, den(y|ies|ied|ying), denial of, neg(ative)?( \w+){0,3}? for,
            negative history of, without, w/o, absence of, free (of|from), rul(ed|es|ing) out,
            exclud(ed|es|ing), abstains?, zero, nil, nobody, unremarkable for""")
    + rf"|(?:\bnot|n't)(?= (?:\w+ ){{0,2}}{_FOUND}| (?:\w+ly )?$)"
    + r"|\bnon(?=[- ]?$|-(?:cigarette|tobacco) $)|\(-\) ?$|(?<![\d.,/-])\b0 ?$|\b(?:neg|negative) $",
    denies_a_list=r"den|neg|rul|exclu|unremarkable",
    closes_a_list=any_of("or, nor"),
    stands_alone=r"without|w/o|allerg|history(?! of)|nkda|interest|significan|relevan",
    false_denial=any_of(r"""no (\w+ )?(change|increase|decrease|improvement|relief|response|resolution|progression|
            worsening|treatment|medications?|longer|doubt|control|effect|complications?),
            without (\w+ )?(change|improvement|relief|response|resolution|treatment|difficulty|success|doubt|
            ruling), (not|n't|cannot|can't|without)( (be|been))? (rul|exclud)\w+( out)?, gram[- ]negative,
            never (tried|wanted|managed|been able)"""),
    ends_denial=any_of(rf"""{_BUT}, positive, admits, endorses, who, which, because, since, due to, secondary to,
            despite, (?<!associated )(?<!consistent )(?<!compatible )(?<!diagnosed )(?<!problems )with, after,
            following, when, while, until, only, (?<!evidence )(?<!suspicious )(?<!tests )for,
            caus(e|es|ing) of, source of, (and|now|then) (\w+ )?(he|she|is|was|were|has|had|an?|the|there|does|
            did|\w+ed|reports|smokes|drinks|uses), does(?! not), presented,
            admitted, consulted, referred, came, underwent""")
    + r"|[:+]|, (?:\d|(?:an?|the|he|she|is|was|has|had|reports|smokes|former|ex|current|heavy|active|chronic)\b)",
    definite=r"\b(?:the|his|her|their|this|its) (?:\w+ )?$",
    denial_after=r"(?:(?:(?:,| and| or)(?: \w+){1,2}){0,4} (?:\w+ ){0,2}(?:is|was|were|are|has been|have been)"
    + r"(?: \w+ly| all| both)?)?[ -]+"
    + any_of("""ruled out, excluded, denied, absent,
            not (seen|found|present|observed|detected|identified|noted)""")
    + r"|(?: \w+){0,2}? (?:is |was |were )?negative(?! (?:for|\w+$))\b| ?\(-\)",
    condition=any_of(r"""(?<!as )if, unless, in case of, in the event of,
            should (you|he|she|they|there|the patient), whether,
            risks?(?! factors?)( and benefits)?( \w+){0,6}? (includ\w+|such as|are|were), risks? (of|for),
            complications (may|can|such as), (possible|potential) (complications|side effects),
            (may|can|could|might) (cause|lead to|result in|develop|include),
            to (rule out|exclude|prevent|avoid), (?<!not )(?<!n't )rule out, r/o, prevention of,
            prophylaxis (of|for|against),
            (screen\w*|evaluate|assess|check|watch|monitor|look|return|call) (\w+ )?for,
            differential (diagnos[ie]s|includes), (vaccin|immuni[sz])\w+ (against|for),
            (warned|cautioned) (about|of|against)"""),
    turn=any_of(r"""but(?! not limited), however, although, though, because, due to, given, show\w+, reveal\w+,
            findings?, found, confirm\w+"""),
    relative=rf"{_RELATIVES}|"
    + any_of("(?<!and )(?<!or )family (history|hx)(?!,|[ ](and|or) personal), fhx?"),
    relative_after=r"(?: \w+){0,2} in (?:(?:his|her|their|the|both|an?|one|two) )?(?:\w+ )?"
    + rf"(?:{_RELATIVES}|family\b)",
    patient=any_of(r"""(patient|pt)(?!'s)(?! has a family)( and \w+( \w+)?)?, he, she, personal history, self,
            the (child|baby|infant)""")
    + rf"|\b(?:per|by|to|from) (?:\w+ ){{0,2}}{_RELATIVES}(?!,? who)"
    + rf"|\bwith (?:\w+ ){{0,2}}{_RELATIVES}(?!,? (?:who|with|having))"
    + rf"|{_RELATIVES} (?:\w+ )?(?:reports?|reported|states?|says?|said|notes?|noted|noticed|brings|brought|denies)\b"
    + r"|\b(?:mother|father) of\b",
    past=any_of(r"""history of, hx( of)?, h/o, previous(ly)?, prior(?! to), former(ly)?, remote, distant, status post,
            past(?! \w+ (days|weeks|months|years)), s/p, used to, no longer, ex, reformed""")
    + r"[- ]*(?:[\w/+.-]+ ){0,3}$",
    past_after=r"[^,;]{0,50}?"
    + any_of(r"""in the (\w+ )?past(?! \w*[ -]?(day|week|month|year)), years ago, as a child, resolved"""),
    no=any_of(r"""no, n, nope, none, never( \w+)?, den(ies|ied)( \w+)?, neg(ative)?, nil, absent, false, 0,
            no (\w+ )?(use|history), not (currently|present), non-?\w+""")
    + r"|\(-\)",
    unknown=any_of("""unknown,
            not (known|reported|recorded|documented|assessed|asked|on file|obtained|available|stated),
            never (assessed|asked), unable, n/a, declined, refused, deferred, no (data|information),
            unassessed, unclear""")
    + r"|[_*?]+",
    formerly=any_of("former(ly)?, past, prior, previous(ly)?, remote, ex, quit, resolved"),
    yes=any_of("yes, y, positive, present, true, current(ly)?, active") + r"|\(?\+",
    of_family=r"^(?:family(?: medical)? (?:history|hx)|fhx?)$",
    of_risks=r"\b(?:risks\b|consent|precautions|warning|differential|when to)",
    of_history=r"^(?:past (?:medical|surgical) history|pmhx?|pshx?)$",
)

_PARIENTES = any_of(r"""padres?, madre, herman[oa]s?, espos[oa], marido, pareja, (bis)?abuel[oa]s?, tí[oa]s?,
            prim[oa]s?(?= (\w+n[oa]|con)\b), hij[oa]s?, sobrin[oa]s?, progenitor(es)?, convivientes?""")
_HALLADO = any_of(r"""presen(t|c)\w+, ref(i?er|ir)\w+, hay, hab\w+, hubo, ha, han, t(ie|e)n\w+, tuvo, exist\w+,
            observ\w+, apreci\w+, evidenci\w+, objetiv\w+, detect\w+, m(ue|o)str\w+, dem(ue|o)str\w+,
            enc(ue|o)ntr\w+, hall\w+, palp\w+, visualiz\w+, identific\w+, revel\w+, asoci\w+, acompañ\w+,
            padec\w+, aparec\w+, constat\w+, ausculta\w*, vi\w+, ven?, consum\w+, fum\w+, beb\w+, es, era, ser,
            otr[oa]s?, signos, datos, antecedentes?, historia, hábitos?, alergias?, desarroll\w+""")
_PERO = (
    "pero, aunque, sin embargo, no obstante, salvo, excepto, exceptuando, a excepción, aparte, a parte, sino"
)

SPANISH = _cues(
    denial=any_of(r"""nunca, jamás, ni, sin, nieg\w+, neg(ó|aba|ando), (ha|había) negado, tampoco, ausencia de,
            libre de, negativ[oa]s? para, descart(a|an|ó|aron|aba|aban|ando|ándose|amos), ning[uú]n[oa]?""")
    + rf"|\bno(?= (?:se |le )?{_HALLADO}| $)|(?:^|(?<=[,:(] ))no\b(?! (?:se |le |\w+(?:ó|aba|ía|aron|ado|ido|ndo)\b))",
    denies_a_list=r"nieg|neg|descart",
    closes_a_list=any_of("ni, o, u"),
    stands_alone=r"",  # In Spanish, a denied list always has its last word.
    false_denial=any_of(r"""(sin|no( se)?( \w+)?) (\w+ )?(cambios?|mejor\w+|respuesta|respon\w+|control\w*|trat\w+|
            ced\w+|remi\w+|progresión|resolución|éxito|dudas?|embargo|obstante|solo|sólo),
            (no|sin) (se )?(p\w+ )?descart\w+, ya no, gram negativ\w+"""),
    ends_denial=any_of(rf"""{_PERO}, sí, (?<!compatible )(?<!compatibles )(?<!relación )con, que, y, e, porque, por,
            debido, tras, cuando, hasta, desde, para, pese, siendo, causa de, acud\w+, ingres\w+, consult\w+,
            diagnosticad[oa], intervenid[oa], (?<!n[oi] )(?<=\w )es""")
    + r"|[:+(]|, (?:\d|(?:un|una|el|la|se|ex\w*|fumadora?|bebedora?|presenta\w*|refiere)\b)",
    definite=r"\b(?:el|la|los|las|del|al|su|sus|dich[oa]) $",
    denial_after=r"(?: \w+){0,3}? (?:(?:fue|fueron|es|son|era|eran|resultó|resultaron|quedó) )?"
    + any_of("negativ[oa]s?(?! para), negad[oa]s?, descartad[oa]s?, ausentes?")
    + r"| ?\(-\)",
    condition=any_of(r"""si(?! bien), en caso de, riesgos? de, riesgos (incluyen|como|son),
            para (descartar|prevenir|evitar), (a|de) descartar, prevención de,
            profilaxis (de|para|contra|con \w+ para), cribado de, despistaje de,
            diagnósticos? diferencial(es)?, (puede|pueden|podría) (causar|producir|provocar|aparecer),
            posibles complicaciones, vacun\w+ (contra|frente a|de)"""),
    turn=any_of(rf"""{_PERO}, porque, debido, dad[oa], se (decid|realiz|inici|confirm)\w+,
            (m(ue|o)str|confirm|revel|objetiv)\w+, hallazgos?"""),
    relative=rf"{_PARIENTES}|"
    + any_of(
        r"""(?<!ni )(?<!y )(?<!o )(antecedentes?|historia)( \w+)? familiar(es)?(?!,|
            [ ]((y|ni|o) personal|relevante|de interés|destacable|conocid))"""
    ),
    relative_after=rf"(?: \w+){{0,2}} en (?:(?:su|sus|la|el|un|una|dos) )?(?:{_PARIENTES}|familia(?:res)?\b)",
    patient=any_of(r"""(?<!del )(?<!de la )paciente, personales, hábitos, ella, él, acud\w+, ingres\w+,
            consult\w+, (madre|padre) de""")
    + rf"|\b(?:con|por|según|a|tiene|\d|dos|tres|cuatro|sin) (?:\w+ )?{_PARIENTES}"
    + r"(?!,? (?:con|que|fallecid|diagnosticad|afect)|(?<=marido), $)"
    + rf"|{_PARIENTES} (?:\w+ )?(?:refiere|refieren|nota|comenta|relata|observa)n?\b",
    past=any_of("""antecedentes? de, historia de, antigu[oa], ex, fue, había sido, ha sido, ya no""")
    + r"[- ]*(?:\w+ )?$",
    past_after=r" (?:\w+ )?(?:previ[oa]|pasad[oa]|antigu[oa]|resuelt[oa])\b|[^,;]{0,50}?"
    + any_of("en el pasado, en (su|la) (infancia|juventud)"),
    no=any_of(r"""no, n, nunca, niega, negativ[oa], ningun[oa], ausente, 0, no (refiere|fuma\w*|consum\w+)""")
    + r"|\(-\)",
    unknown=any_of("""desconocid[oa], se desconoce, no (consta|registrado|valorado|disponible|preguntado), ns/nc,
            n/a""")
    + r"|[_*?]+",
    formerly=any_of("ex\\w*, antigu[oa], previ[oa], pasado"),
    yes=any_of("sí, si, s, positiv[oa], presente, activ[oa], actual") + r"|\(?\+",
    of_family=r"^(?:antecedentes(?: \w+)? familiares|historia familiar|af)$",
    of_risks=r"\b(?:riesgos\b|consentimiento|signos de alarma|diferencial)",
    of_history=r"^antecedentes(?: personales| quirúrgicos)?$",
)

CUES = {"en": ENGLISH, "es": SPANISH}
