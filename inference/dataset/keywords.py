"""Keywords that indicate the role of a column, and their matching against column names.

Each list of keywords is one string of lower-case words, separated by spaces.
"""

import re
from collections.abc import Sequence

from inference.tables.cells import UNIT_PATTERN

ID_KEYWORDS = (
    "id ids index idx no nr row rownames unnamed well pos position rep replicate run trial fish mouse animal subject "
    "patient sample plate batch slice color colour flag"
)
TIME_KEYWORDS = (
    "x t time times zeit day days hour hours minute minutes seconds week weeks year date mjd jd hjd bjd epoch phase"
)
DOSE_KEYWORDS = "dose conc concentration dilution substrate wavelength frequency cycle frame"
PREDICTOR_KEYWORDS = f"{TIME_KEYWORDS} {DOSE_KEYWORDS}"
ERROR_KEYWORDS = "e err error errors sd sem se std stdev stderr sigma unc uncertainty"
GROUP_KEYWORDS = "group genotype condition treatment strain line state type species drug cohort band filter construct"
# The group column of a screen or a survey, which has very many levels.
SCREEN_KEYWORDS = "compound drug gene star object source target series"
RESPONSE_KEYWORDS = (
    "y value values signal response result activity absorbance od cp ct cq mag flux rv rate intensity area"
)
# Names of experimental conditions, which head the columns of a wide table.
CONDITION_KEYWORDS = (
    "control ctrl treated untreated wt ko mutant mut het vehicle placebo drug dmso before after pre post sham mock "
    "dko kontrolle behandelt unbehandelt controle"
)
ANNOTATION_KEYWORDS = "unit units status note notes comment comments flag include date"
MEAN_KEYWORDS = "mean average avg"
JULIAN_DATE_KEYWORDS = "jd mjd hjd bjd hmjd"
MAGNITUDE_KEYWORDS = "mag mags magnitude magpsf umag bmag vmag rmag imag gmag zmag jmag hmag kmag"
SKY_COORDINATE_KEYWORDS = "ra raj dec dej"
QUANTITY_KEYWORDS = (
    f"{RESPONSE_KEYWORDS} weight mass length volume size speed viability fluorescence luminescence expression ratio "
    "height width diameter distance age voltage current force pressure temperature"
)


def tokenize_name(name: str) -> list[str]:
    """Return the lower-case words of a column name. Camel case is split, and text in brackets is ignored."""
    name_without_unit = re.sub(r"\(.*\)|\[.*\]", "", name)
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name_without_unit).lower())


def matches_keywords(name: str, *keyword_lists: str) -> bool:
    """Return whether a word of `name` is in one of `keyword_lists`.

    A single letter matches only if it is all of `name` up to the first space or underscore.
    """
    keywords = " ".join(keyword_lists).split()
    return any(
        word in keywords and (len(word) > 1 or name.lower().split()[0].split("_")[0] == word)
        for word in tokenize_name(name)
    )


def find_shared_quantity(names: Sequence[str]) -> tuple[str, str]:
    """Return the quantity and unit that all `names` contain: ("mass", "g") for 'wt mass (g)' and 'ko mass (g)'.

    The defaults are "value" and "". A unit that belongs to a predictor, as in '10 (mM)', is not returned.
    """
    first_tokens, *other_token_lists = (re.findall(r"\(.*?\)|\[.*?\]|[^\s_(\[]+", name) for name in names)
    shared_tokens = [token for token in first_tokens if all(token in tokens for tokens in other_token_lists)]
    units = [token[1:-1] for token in shared_tokens if token[0] in "([" and UNIT_PATTERN.fullmatch(token[1:-1])]
    quantity = " ".join(
        token
        for token in shared_tokens
        if token[0].isalpha() and not matches_keywords(token, ID_KEYWORDS, GROUP_KEYWORDS, CONDITION_KEYWORDS)
    )
    is_predictor_unit = matches_keywords(quantity, PREDICTOR_KEYWORDS) or any(name[:1].isdigit() for name in names)
    return (
        quantity if matches_keywords(quantity, QUANTITY_KEYWORDS) else "value",
        units[0] if units and not is_predictor_unit else "",
    )
