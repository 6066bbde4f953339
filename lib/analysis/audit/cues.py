"""The words that the smoking reader looks for, in English and Spanish. Text is in lower case."""

import re
from typing import NamedTuple


class Cues(NamedTuple):
    """Patterns for one language.

    Attributes:
        mention: A word about smoking.
        unrelated: The same words in another sense: other things smoked, passive smoke, the PPD skin test.
        relative, patient: Whom a clause is about. The last one before a mention decides.
        denial_before, denial_after: A denial that ends just before a mention, or starts just after it.
        undoes_denial: Words between a denial and a mention that end the denial's reach.
        past_before, past_after: Smoking that is over, by the words next to a mention.
        quit: Stopping, anywhere in the clause or in one that carries on from it.
        not_quit: Stopping that is only wished, tried or advised.
        again: Smoking now, whatever the clause says of the past.
        still: Smoking that goes on, said in so many words.
        history: A bare history of smoking, which says neither that it is over nor that it goes on.
        borderline: Smoking that is slight, long ago, or only just over.
    """

    mention: re.Pattern[str]
    unrelated: re.Pattern[str]
    relative: re.Pattern[str]
    patient: re.Pattern[str]
    denial_before: re.Pattern[str]
    denial_after: re.Pattern[str]
    undoes_denial: re.Pattern[str]
    past_before: re.Pattern[str]
    past_after: re.Pattern[str]
    quit: re.Pattern[str]
    not_quit: re.Pattern[str]
    again: re.Pattern[str]
    still: re.Pattern[str]
    history: re.Pattern[str]
    borderline: re.Pattern[str]


def _cues(**patterns: str) -> Cues:
    return Cues(**{name: re.compile(pattern, re.VERBOSE) for name, pattern in patterns.items()})


_DRUG = r"(?:marijuana|mj|cannabis|thc|pot|weed|crack|cocaine|heroin|meth\w*|salmon|meats?|fish)\b"
_DROGA = r"(?:cannabis|marihuana|hach[ií]s|porros?|coca[ií]na|hero[ií]na|crack|pasta\ base|opio)\b"

ENGLISH = _cues(
    mention=r"""\b(?:non|ex|never)?smok(?:e[sdr]?|ers|ing)\b | \btob(?:acco)?\b | \bcig(?:s|ars?|
        arettes?)?\b | \bnicotine\b
        | (?<![a-z])(?:ppd|ppy|pks?/d(?:ay)?)\b | (?<![a-z])(?:packs?|pks?)[-\ /]*(?:years?|yrs?)\b | \d\ ?py\b
        | \bpacks?\ ?(?:a|per|/|each)\ ?(?:day|week)\b | \bpacks?\ daily\b | \bt/e/d\b | \b(?:marlboro|
        newport)s?\b""",
    unrelated=rf"""smok\w+\ (?:\w+\ ){{0,1}}{_DRUG}(?!,?\ (?:and|or)\ (?:tob|cig)) | {_DRUG}\ (?:smok\w+|
        cigarettes?)
        | (?:second[-\ ]?hand|passive)\ (?:\w+\ )?(?:smok\w+|tobacco) | (?:smok\w+|
        tobacco)\ (?:smoke\ )?(?:exposure|inhalation|detector|alarm)
        | exposed?\w*\ to\ (?:\w+\ ){{0,2}}smok\w+ | smok\w+\ (?:in|around|inside)\ the\ (?:home|house) |
        smoke[-\ ]free\ home
        | (?:chew\w*|smokeless|dips?)\ tobacco | e-?cig\w* | (?:lives\ with|around)\ (?:an?\ )?smokers?
        | (?<![\d/.])(?<![\d/]\ )(?<!half\ )(?<!one\ )(?<!two\ )ppd\b
        | (?:if\ you|do\ not|don't|avoid|please\ \w+)\ smok\w+(?=.*\byou) | (?:if\ you|you\ should\ not|
        avoid)\ smok\w+
        | (?:tob\w*|smok\w+)(?:\ \w+)?[:\ ]+(?:is\ )?(?:unknown|unable|not\ (?:known|assessed|asked)) |
        unknown\ (?:\w+\ ){{0,2}}(?:tob|smok)\w+""",
    relative=r"""\b(?:(?:grand)?(?:mother|father|parents?)|mom|dad|brothers?|sisters?|siblings?|wife|
        husband|spouse|partner
        |sons?|daughters?|uncle|aunt|roommate|family\ history|fh)\b""",
    patient=r"""\b(?:(?:patient|pt)(?:\ and\ \w+)?|he|she|self|(?:with|per|by|to)\ (?:\w+\ ){0,2}(?:mother|
        father|parents?|brother|sister|wife|husband|spouse|partner|son|daughter|roommate)(?!,?\ who))\b""",
    denial_before=r"""(?:\b(?:no|not|never|nor|neither|den(?:y|ies|ied)|neg(?:ative)?|without|zero|
        abstain(?:s|ed))\b|(?<![\d.])0\ $|n't\b|\bnon-?\ ?(?=$|cig|tob)|\(-\))""",
    denial_after=r"""(?:\ ?(?:/\w+|use[dr]?|status|history|hx|abuse|is|was))*\ ?[-:=?]?\ ?
        (?:(?:no|none|never|denie[sd]|neg(?:ative)?|nil|non-?smoker)\b(?!\ (?:longer|etoh|alcohol|drugs?|
        illicits?|ivdu))|\(-\)|0(?![.\d]))""",
    undoes_denial=r"""\b(?:but|however|except|although|though|positive|admits|endorses|reports|able|longer|
        current(?:ly)?\ smok|
        smokes|is\ an?)\b|\+|,\ (?:\d|former|ex\b|quit|heavy|active|current)""",
    past_before=r"""\b(?:ex|former(?:ly)?|prior|previous(?:ly)?|past(?!\ medical)|remote|distant|reformed|
        used\ to|no\ longer|was\ an?|once|did(?!\ not))\b
        [-\ ]*(?:[\w/+-]+\ ){0,3}$""",
    past_after=r"""(?:\ \w+)?\ ?[-:]\ ?(?:former|prior|previous|past|remote|ex\b) |
        .*\b(?:in\ the\ (?:\w+\ )?past|in\ (?:college|high\ school|(?:\w+\ )?youth)
        |until|in\ remission)\b""",
    quit=r"""\b(?:quit(?:s|ting)?\b|stop(?:ped|ping)?|gave\ (?:it\ )?up|given\ up|discontinued|d/c'?e?d|
        abstinent|ceased|kicked|off\ (?:of\ )?(?:cig|tob)\w*|but\ (?:did|used\ to)\b(?!\ not)|any\ ?more|
        abstained\ .{0,25}(?:since|for\ \d)|none\ (?:since|for|in|x)
        |last\ (?:cigarette|smoked|use)(?=.{0,20}\b(?:years?|yrs?|months?|in\b|\d{4}))|(?:smoke|
        tobacco)[-\ ]free
        |(?:not|n't)\ (?:smoked|had\ a\ cigarette|used\ tobacco)\ (?:for|in|since)|no\ (?:smoking|tobacco|
        cigarettes)(?:\ use)?\ (?:since|for|x)\b)""",
    not_quit=r"""\b(?:to|on|about|in|help\ \w+|not|never|n't|should|will|must|consider\w*|tried|
        trying)\ (?:quit|stop)\w* | quit\ (?:attempts?|line)
        | (?:quit|stopped)\ (?:drinking|alcohol|etoh|using\ drugs)\b(?!\ and\ smok)""",
    again=r"""(?<!not\ )(?<!never\ )(?<!n't\ )\b(?:resumed|restarted|relapsed|started\ again|
        (?:now|currently)\ (?:smokes|down\ to|
        \d[\d./]*\ ?(?:p[pak]|cig)|half))""",
    still=r"""\b(?:still|current(?:ly)?|continue[sd]?|active(?:ly)?|ongoing|smokes|now|resumed|restarted|
        relapsed|has\ (?:smoked|been\ smoking)|since\ age|(?:not|never|to)\ quit)\b""",
    history=r"\b(?:history|hx|h/o|smoked|(?:packs?|pks?)[-\ /]*(?:years?|yrs?)|py)\b",
    borderline=r"""\b(?:occasional(?:ly)?|rare(?:ly)?|social(?:ly)?)\ (?:smok|tob|cig) |
        smok\w+\ (?:occasionally|rarely|socially)
        | \b(?:remote|distant|recently)\b | \b(?:days?|weeks?|wks?|months?)\ ago | \b[3-9]\d\+?\ (?:years|
        yrs)\ ago""",
)

SPANISH = _cues(
    mention=r"""\b(?:ex)?fum(?:a|an|ar|aba|aban|ado|ada|ando|ó|adora?|adores)\b | \b(?:ex)?tab[aá](?:co|
        qu\w+) | cigarr\w+ | \bnicotina\b
        | (?:paquetes?|cajetillas?|paq\.?)[-\ /]*(?:al\ |por\ )?(?:año|día|diari)""",
    unrelated=rf"""fum\w+\ (?:(?!tabaco|cigarr)\w+\ ){{0,5}}{_DROGA} | {_DROGA}\ fumad\w+ |
        cigarr\w+\ (?:de\ {_DROGA}|electr\w+)
        | (?:fumadora?|tabaquismo)\ pasiv\w+ | humo\ de(?:l)?\ tabaco | tabaquera | bolsa\ de\ tabaco |
        tabaco\ de\ mascar | (?:masca\w*|mastica\w*)\ (?:de\ )?tabaco""",
    relative=r"""\b(?:padres?|madre|herman[oa]s?|espos[oa]|marido|pareja|abuel[oa]s?|tí[oa]s?|hij[oa]s?|
        (?<!ni\ )(?<!y\ )familiares:)(?!\w)""",
    patient=r"""\b(?:paciente|personales|hábitos|ella|él|madre\ de|padre\ de|(?:con|tiene|
        \d)\ (?:\w+\ )?(?:hij[oa]s?|espos[oa]|marido|pareja))\b""",
    denial_before=r"\b(?:no|nunca|jamás|ni|sin|niega|negó|negaba|negado|negando|tampoco|ausencia)\b",
    denial_after=r"(?:\ y\ \w+)?:?\ ?(?:negad\w+|negativ\w+|\(-\))|:\ ?(?:no|nunca|niega)\b",
    undoes_denial=r"""\b(?:pero|aunque|salvo|excepto|except\w+|sí|con|que|y|e|(?<=\w\ )es|siendo|interés|
        conocidas?|relevantes?|excepción|aparte|parte)\b|[:(]|,\ (?:$|\w+\ $|ex|fum|consumidor|hábito)|
        alergi""",
    past_before=r"(?:\bex[-\ ]*|\b(?:antigu[oa]|fue|había\ sido|ha\ sido|ya\ no)\ )(?:\w+\ )?$",
    past_after=r"""\ (?:\w+\ )?(?:previo|pasado|antiguo|inactivo)\b | (?![^,;]*actualidad)(?:[^,;]|
        ,\d){0,70}(?:,\ )?\b(?:hasta\ (?!la\ (?:actualidad|fecha)|el\ (?:momento|diagn|ingreso)|\d{1,2}\b|que\b)
        |en\ (?:el\ pasado|(?:su|la)\ juventud))""",
    quit=r"""\b(?:dej(?:ó|ado|ando|o)|abandon\w+|ces[óe]|suspendid[oa]|suspendió|detenid[oa]|abstinente|
        no\ fum\w+\ desde)\b""",
    not_quit=r"""\b(?:aconsej|recomend|intent|no\ ha\ (?:dejado|abandonado))\w*|(?:abandon|dej|
        suspend)\w+\ (?:el\ |de\ |del\ )?(?:tratamiento|alcohol|beber|seguimiento)""",
    again=r"\b(?:volvió|vuelto)\ a\ fumar|\b(?:reanudó|retomó|recayó\ en)\ el\ (?:hábito|tabaq|consumo)",
    still=r"\b(?:activ[oa]|actual(?:mente)?|sigue|continúa|fuma)\b(?!\ hasta)",
    # Spanish notes list a habit that goes on among the antecedentes, so only a past tense is doubtful.
    history=r"\bfum(?:ó|aba)\b",
    borderline=r"""\b(?:ocasional|esporádic[oa]|social)\b|\bhace\ (?:\w+\ )?(?:días|semanas?|mes(?:es)?)\b|
        \bhace\ (?:más\ de\ )?[3-9]\d\ años""",
)

CUES = {"en": ENGLISH, "es": SPANISH}
