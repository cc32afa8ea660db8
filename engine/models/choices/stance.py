"""Whether the words around a letter or an option's text affirm it, deny it or only weigh it.

Each function reads a bounded stretch of the text, so that a long reply takes linear time.
"""

import re

_CONTEXT_LENGTH = 200

# Punctuation or a conjunction that begins a new clause. A line that ends in a colon goes on.
_CLAUSE_BREAK = re.compile(r"(?i)[.!?;]\s|: |(?<!:)\n|\b(?:but|so|instead(?! of)|therefore|thus)\b")

_NEGATION = r"(?:\b(?:not|cannot|never|neither|nor)\b|n't\b)"
_CONTRAST = r"\b(?:rather[ ]than|as[ ]opposed[ ]to|instead[ ]of|unlike|rul(?:e|es|ed|ing)[ ]out)\b"

# A negation in the clause that leads up to an option's text.
_DENIES_TEXT = re.compile(
    rf"""
      \b (?:no|nor|neither|nothing) \b (?!,|[ ]doubt)    # "no sign that ...", but not "No, ..."
    | \b (?:rather[ ]than|as[ ]opposed[ ]to) \b
    | (?:{_NEGATION}|{_CONTRAST}) [^,]*+ $               # "I don't think that ...", with no comma
    | (?:不是|没有|并非|不|没|未) [^,]{{0,4}} $
    | \b (?:counter|anti|non) [ -]? $
    """,
    re.VERBOSE | re.IGNORECASE,
)

# What makes the number that follows a bound or a name, and not the quantity itself.
_QUALIFIES_NUMBER = re.compile(
    r"""
    (?: \b (?: (?:more|less|fewer|greater)[ ]than | at[ ](?:least|most) | over | under | between
             | between[ ]\S+[ ]and | frame | step | image | option | choice | question )
      | [<>≤≥≠\#第] ) [ ]? $
    """,
    re.VERBOSE | re.IGNORECASE,
)

# What sets aside the letter that follows in the same clause.
_DENIES_LETTER = re.compile(
    rf"""
      (?: {_NEGATION} | {_CONTRAST}
        | \b (?:wrong|incorrect|tempting|tempted|another|eliminat\w+|exclud\w+|except)\b
        | \b (?:one|some|someone|you)[ ](?:might|may|could)\b
      ) (?>(?: (?!\band\b) [^,] | (?<=\b[A-Z])(?:,|[ ]and) )*) $
    | (?:不|不是|不能|不应|排除|错误的?) (?:选项|选择|选)? [ ]? $
    """,
    re.VERBOSE | re.IGNORECASE,
)

_VERDICT_LINK = r"""[)\]"]?[ ]?(?:[-:(.,][ ]?)?(?:(?:this|that|which)[ ])?"""
_DENIED_AFTERWARDS = re.compile(
    rf"""
      [)\]"]? (?:,?[ ]which)? [ ]
      (?: (?:is|are|was|seems|looks|would[ ]be) [ ] (?:also[ ]|clearly[ ])?
          (?:not\b(?![ ]only)|wrong|incorrect|false|unlikely|absent|ruled[ ]out|tempting)
        | (?:is|does|did|was|can)n?'t | (?:does|did)[ ]not | cannot | can[ ]be[ ](?:ruled|elim|excl)
        | ist[ ](?:falsch|nicht) | es[ ]incorrect | no[ ]es | est[ ](?:fau|incorrect) | n'est )
    | {_VERDICT_LINK} (?:is[ ])? (?: (?:incorrect|wrong|not[ ]correct) (?![ ]\w) | [✗✘❌] )
    | [ ]? (?:选项|项)? (?:不正确|不对|错误|是错|ではあり|ではな|[가이][ ]아[닙니])
    """,
    re.VERBOSE | re.IGNORECASE,
)
_AFFIRMED_AFTERWARDS = re.compile(
    rf"""
      {_VERDICT_LINK} (?:is|seems|would[ ]be|must[ ]be) [ ] (?:the[ ]|my[ ])? (?:most[ ]|only[ ])?
      (?: (?:correct|right|best|accurate|appropriate|likely|final)
          (?:[ ](?:answer|option|choice|one))?
        | answer | choice )
      (?= [ ]?[^\w ] | $ | [ ](?:because|since|as|here)\b )
    | {_VERDICT_LINK} (?: correct (?![ ]?[\w:]) | [✓✔✅] )
    | [ ]? (?:选项|项)? 是? 正确
    """,
    re.VERBOSE | re.IGNORECASE,
)

_HEDGE = re.compile(
    r"(?i)\b(?:might|may|maybe|perhaps|could|if|unless|whether|at first|initial(?:ly)?)\b"
)
_ANY_NEGATION = re.compile(
    rf"(?i){_NEGATION}|\b(?:no|none|nothing|wrong|incorrect|false|absent|unlikely)\b|[✗✘❌不没]"
)


def is_text_denied(text: str, start: int, end: int) -> bool:
    """Whether the reply denies the option's text that stands between these positions."""
    return bool(_DENIES_TEXT.search(_clause_before(text, start))) or is_denied_after(text, end)


def is_number_qualified(text: str, start: int) -> bool:
    """Whether the number here is a bound or a name, as in "more than 5" or "frame 5"."""
    return _QUALIFIES_NUMBER.search(text[max(0, start - 30) : start]) is not None


def is_letter_denied(text: str, start: int, end: int) -> bool:
    """Whether the reply denies the letter, or the statement, between these positions."""
    return bool(_DENIES_LETTER.search(_clause_before(text, start))) or is_denied_after(text, end)


def is_denied_after(text: str, end: int) -> bool:
    """Whether words such as "is wrong" follow this position."""
    return _DENIED_AFTERWARDS.match(text, end) is not None


def is_affirmed_after(text: str, end: int) -> bool:
    """Whether words such as "is the right answer" follow this position."""
    return _AFFIRMED_AFTERWARDS.match(text, end) is not None


def is_hedged(text: str, start: int) -> bool:
    """Whether the clause up to this position only weighs something, as with "if" or "maybe"."""
    return has_hedge(_clause_before(text, start))


def has_hedge(text: str) -> bool:
    """Whether a word such as "if" or "maybe" occurs anywhere in the text."""
    return _HEDGE.search(text) is not None


def has_negation(text: str) -> bool:
    """Whether a word such as "no" or "wrong" occurs anywhere in the text."""
    return _ANY_NEGATION.search(text) is not None


def _clause_before(text: str, position: int) -> str:
    return _CLAUSE_BREAK.split(text[max(0, position - _CONTEXT_LENGTH) : position])[-1]
