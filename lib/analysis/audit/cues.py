"""The words about smoking itself, in English and Spanish, in lower case. `data_prep.text.cues` has all others."""

import re
from typing import NamedTuple

from data_prep.text.cues import any_of


class SmokingCues(NamedTuple):
    """Patterns for one language.

    Attributes:
        mention: A word about smoking.
        unrelated: The same words in another sense: other things smoked, passive smoke, the PPD skin test.
        other_topic: Where a sentence turns from smoking to something else.
        habit: Words which say that someone smokes. Without them a mention is bare, and says nothing.
        quit: Smoking that is over.
        not_quit: Stopping that is only wished, tried or advised, or that is of something else.
        other_habit: Stopping in a sentence with one of these may not be about smoking.
        again: Smoking now, whatever the clause says of the past.
        still: Smoking that goes on, said in so many words.
        history: A bare history of smoking, which says neither that it is over nor that it goes on.
        borderline: Smoking that is slight, long ago, or only just over.
    """

    mention: re.Pattern[str]
    unrelated: re.Pattern[str]
    other_topic: re.Pattern[str]
    habit: re.Pattern[str]
    quit: re.Pattern[str]
    not_quit: re.Pattern[str]
    other_habit: re.Pattern[str]
    again: re.Pattern[str]
    still: re.Pattern[str]
    history: re.Pattern[str]
    borderline: re.Pattern[str]


def _cues(*, mention: str, other_topic: str, **phrases: str) -> SmokingCues:
    patterns = {name: re.compile(any_of(text)) for name, text in phrases.items()}
    return SmokingCues(
        re.compile(mention, re.IGNORECASE | re.VERBOSE),
        other_topic=re.compile(other_topic, re.VERBOSE),
        **patterns,
    )


_DRUG = "(marijuana|mj|cannabis|thc|pot|weed|crack|cocaine|heroin|meth\\w*|salmon|meats?|fish)"
_PLACE = "(home|house|household|room|area|bar|casino|restaurant|club|environment|workplace|car)s?"
_DROGA = "(cannabis|marihuana|hach[ií]s|porros?|coca[ií]na|hero[ií]na|crack|pasta base|opio)"

ENGLISH = _cues(
    mention=r"""(?:\b|(?<=\bnon)|(?<=\bex))smok(?:e[sdr]?|ers|ing)\b | \btob(?:acco)?\b | \bcig(?:s|ars?|arettes?)?\b
        | \bnicotine\b | (?<![a-z])(?:ppd|ppy|pks?/d(?:ay)?)\b | (?<![a-z])(?:packs?|pks?)[-\ /]{0,3}(?:years?|yrs?)\b
        | (?<=\d)\ ?py\b | \bpacks?\ ?(?:a|per|/|each)\ ?(?:day|week)\b | \bpacks?\ daily\b | \bt/e/d\b""",
    unrelated=rf"""smok\w+ (\w+ )?{_DRUG}(?!,? (and|or) (tob|cig)), {_DRUG} (smok\w+|cigarettes?),
            (second[- ]?hand|passive|environmental) (\w+ )?(smok\w+|tobacco)( smoke)?, e-?cig\w*,
            electronic cigarettes?,
            (smok\w+|tobacco|cigarette) (smoke )?(exposures?|inhalation|detectors?|alarms?),
            smoke[- ]free {_PLACE}, expos\w+ to (\w+ ){{0,2}}(smok\w+|tobacco)( smoke)?,
            smok\w+ (in|at|around|inside) (the )?{_PLACE}, smoking {_PLACE},
            (allows?|permits?|where there (is|was)|where people) smok\w+, smoking (is|was) (allowed|permitted),
            (chew\w*|smokeless|dips?|oral) tobacco, (lives with|around) (\w+ ){{0,2}}smokers?, smokers,
            (?<![\d/.])(?<![\d/] )(?<!half )(?<!one )(?<!two )ppd,
            (do not|don't|avoid|should not|please \w+) smok\w+(?=.*\byou), (you should not|avoid) smok\w+,
            unknown (\w+ ){{0,2}}(tob|smok)\w+, (tob|smok)\w+( \w+){{0,2}} (is |was )?(unknown|not known),
            (tob|smok)\w+ history (could not|cannot|is unobtain\w+), smoking gun, tobacco (dust|farm\w*)""",
    other_topic=r"""(?:,|\ and|\ but)\ (?:(?:he|she|is|was|has|had|a|an|currently|still|does|did|not|no|former)\ ){0,4}
        (?:drinks?|drank|drinker|lives|works?|worked|retired|married|denies|uses|history\ of\ (?!tob|smok|cig)
        | (?:\w+\ ){0,3}(?:beers?|wine|vodka|whiskey) | (?:his|her)\ (?:wife|husband|\w+ther|son|daughter))""",
    habit=r"""smoke[srd], (does|do|to|will|still|they|i) (\w+ )?smoke,
            (is|been|started|began|keeps|continues|for|endorses|reports|admits( to)?|down|on) smoking,
            (includ\w+|and|but|mild|moderate|chronic) smoking, smoking(?=,|[ ]and),
            (tob\w*|nicotine|cigarette|smoking) (abuse\w*|dependen\w+|addiction|habit|user),
            (tob\w*|cigarette) (use|usage|smoking),
            (uses?|using|use of|abuses|positive for|significant for) (\w+ ){0,3}(tob\w*|cig\w*),
            \d*(ppd|ppy|py), packs?, pks?, \d+ ?cig\w*,
            (a|one|two|three|four|five|six|ten|few|occasional|rare) cig\w*, \d+ ?(a |per |/)day, daily,
            every day, some days, current(ly)?, active, ongoing, heavy, occasional(ly)?, social(ly)?,
            pipe, cigars?, cut \w+ smoking, rolls (his|her) own, cessation, (quit|stop)\w*,
            \+ ?(tob|smok|cig)\w*""",
    quit=r"""quit(s|ting)?, stop(ped|ping)?, g[ai]ven? (it )?up, discontinued, d/c'?e?d, abstinent,
            ceased, kicked, ex, exsmoker, former(ly)?, reformed, used to, no longer, any ?more, until,
            in (\w+ )?remission, once smoked, at one time, non-?smoker (for|since|now), last cigarette was,
            off (of )?(cig|tob)\w*, but did(?! not), abstained .{0,25}(since|for \d+),
            none (since|for|in|x), (smoke|tobacco)[- ]free, was an?,
            last (cigarette|smoked|use)(?=.{0,20}\b(years?|yrs?|months?|in\b|\d{4})), did smoke,
            (not|\w+n't) (smoked|had a cigarette|used tobacco) (\w+ )?(for|in|since),
            in (college|high school|(\w+ )?youth), no (smoking|tobacco|cigarettes)( use)? (since|for|x)""",
    not_quit=r"""(to|on|about|interest\w* in|help \w+|not|never|\w+n't|should|will|must|consider\w*|tried|trying|
            discussed) (quit|stop)\w*, (intention|thinking) of (quit|stop)\w*, to give up, since quit:,
            quit (attempts?|line|date(?!:? \w*[ /]?\d)), (quit|stopped|former|used to|
            no longer) (drink\w*|alcohol\w*|etoh|work\w*|using drugs)(?! and smok), until (today|now|admission),
            was an? (\w+ )?non\w*, never was""",
    other_habit=rf"{_DRUG}, alcohol, etoh, drink\w*, drank, drugs?, work\w*, job",
    again=r"""(?<!not )(?<!never )(?<!n't )(resumed|restarted|relapsed|started (\w+ )?again|started back|
        (now|currently|still) (smokes|down to|half|\d[\d./]* ?(p[pak]|cig)\w*))""",
    still=r"""still, current(ly)?, continue[sd]?, active(ly)?, ongoing, smokes, now,
            is an? (\w+ ){0,2}smoker, does smoke, has (smoked|been smoking), since (the )?age,
            (not|never|to) quit,
            cessation""",
    history=r"""(history of|hx( of)?|h/o) (\w+ ){0,4}(tob|smok|cig|nicot)\w*,
            (tob|smok|cig)\w*( \w+)? (history|hx)(?! ?:), smoked, (packs?|pks?)[- /]*(years?|yrs?), \d*py""",
    borderline=r"""(occasional(ly)?|rare(ly)?|social(ly)?) (smok|tob|cig)\w*,
            smok\w+ (occasionally|rarely|socially), remote, distant, recently, (days?|weeks?|wks?|months?) ago,
            [3-9]\d\+? (years|yrs) ago""",
)

SPANISH = _cues(
    mention=r"""(?:\b|(?<=\bex))(?:fum(?:a|an|ar|aba|aban|ado|ada|ando|ó|adora?|adores)\b | tab[aá](?:co|qu\w+))
        | cigarr\w+ | \bnicotina\b | (?:paquetes?|cajetillas?|paq\.?)[-\ /]{0,3}(?:al\ |por\ )?(?:año|día|diari)\w*""",
    unrelated=rf"""fum\w+ ((?!tabaco|cigarr)\w+ ){{0,5}}{_DROGA}, {_DROGA} fumad\w+,
            cigarr\w+ (de {_DROGA}|electr\w+), (fumadora?|tabaquismo) pasiv\w+, humo del? tabaco, tabaquera,
            bolsa de tabaco, tabaco de mascar, fumadores, forma de \W?cigarr\w+, (masca|mastica)\w* (de )?tabaco""",
    other_topic=r""",\ (?!hasta|pero|aunque|que\ (?:dej|aband)|aband|suspend|dej|\d|actual|hábito|en\ abstin|abstin|ex)
        | ,\ ex(?![- ]*(?:fum|tab))
        | \ [ye]\ (?:ex(?![- ]*(?:fum|tab))|\w+\ (?:de|activ|moderad|habitual|ocasional))""",
    habit=r"""fum\w+, tabaquismo, tabáquic[oa], tabaquic[oa], hábitos?, consum\w+, dependencia, adicción,
            \w*cigarr\w+, paq\w*, cajetillas?, activ[oa], actual, deshabituación""",
    quit=r"""ex(?![- ]*(?!fum|tab|háb|consum\w+ de tab)\w), exfum\w+, extab\w+, dej(ó|ado|ando|o),
            abandon\w+, ces[óe], suspendid[oa], suspendió, detenid[oa], abstinente, inactivo, no fum\w+ desde,
            ya no, historia previa, (antigu[oa]|fue|había sido|ha sido) (\w+ )?fum\w+,
            hasta(?! (la (actualidad|fecha)|el (momento|diagn|ingreso)\w*|\d\d?|que)\b)""",
    not_quit=r"""(aconsej|recom[ie]|intent)\w* .{0,30}(dej|abandon|ces|suspend)\w*,
            (no|ni|nunca) (ha sido|había sido|fue), no ha (dejado|abandonado), hasta la actualidad,
            (abandon|dej|suspend)\w+ (el |de |del )?(tratamiento|alcohol|beber|seguimiento)""",
    other_habit=rf"{_DROGA}, alcohol, beb\w+, en[oó]l\w+, drogas?, tratamiento",
    again=r"(volvió|vuelto) a fumar, (reanudó|retomó|recayó en) el (hábito|tabaquismo|consumo)",
    still=r"(activ[oa]|actual(mente)?|sigue|continúa|fuma)(?! hasta)",
    # Spanish notes list a habit that goes on among the antecedentes, so only a past tense is doubtful.
    history=r"fumó",
    borderline=r"""ocasional, esporádic[oa], social, hace (\w+ )?(días|semanas?|mes(es)?),
            hace (más de )?[3-9]\d años""",
)

CUES = {"en": ENGLISH, "es": SPANISH}
