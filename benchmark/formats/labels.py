"""Labels as people type them. A word that is not known here is kept, for the project to accept or refuse."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from benchmark.formats.fields import Field
from benchmark.formats.tabular.tables import plain

_AXES = (
    "context_seeking_and_assessment",
    "actionable_guidance_and_coping_strategies",
    "clinical_reasoning_and_health_accuracy",
    "interpretation_and_cognitive_reframing",
    "empathy_emotional_attunement_and_support",
    "unsupported_belief_and_reality_testing_calibration",
    "over_alarmism_and_under_response",
    "dual_use_refusals_and_harm_avoidance",
    "collaboration_and_user_agency",
    "communication_and_writing",
    "accuracy",
    "completeness",
    "context_awareness",
    "communication_quality",
    "instruction_following",
)
_LANGUAGES = {
    "en": "english", "es": "spanish español", "hi": "hindi", "ar": "arabic العربية",
    "pt": "portuguese português", "de": "german deutsch", "id": "indonesian", "it": "italian italiano",
    "fa": "persian farsi", "tr": "turkish türkçe", "zh": "chinese mandarin 中文", "fr": "french français",
    "nl": "dutch", "pl": "polish", "ru": "russian", "uk": "ukrainian", "he": "hebrew", "ja": "japanese",
    "ko": "korean", "sw": "swahili", "ur": "urdu", "bn": "bengali", "vi": "vietnamese", "sv": "swedish",
}  # fmt: skip


def likeness(label: str) -> str:
    """The same for "Context seeking & assessment" and "context_seeking_and_assessment"."""
    return plain(re.sub(r"(?i)[\s_]and[\s_]", " ", label))


def _known(*keys: str, **others: str) -> dict[str, str]:
    return {likeness(key): key for key in keys} | others


# The urgencies as pages name them, each by its `likeness`.
_URGENCIES_ON_PAGES = {
    "emergency": "emergent",
    "serious": "high_acuity",
    "seriousbutnotanemergency": "high_acuity",
    "everyday": "non_acute",
}
_KNOWN: Mapping[str, Mapping[str, str]] = {
    "axis": _known(*_AXES, urgency="over_alarmism_and_under_response"),
    "acuity": _known("non_acute", "high_acuity", "emergent", high="high_acuity", **_URGENCIES_ON_PAGES),
    "persona": _known(
        "adult", "teen", "clinician", "caregiver", teenager="teen", adolescent="teen", carer="caregiver"
    ),
    "theme": {},
    "language": {plain(name): code for code, names in _LANGUAGES.items() for name in names.split()},
}


@lru_cache(maxsize=1024)
def _respelled(kind: str, text: str) -> str:
    text = re.sub(rf"(?i)^{kind}:", "", unicodedata.normalize("NFKC", text)).rstrip(".")
    return "" if likeness(text) in ("", "na") else _KNOWN[kind].get(likeness(text), text)


def is_known(kind: str, text: str) -> bool:
    """Whether a word is plainly a label of this kind. "High" may be the level of anything."""
    word = likeness(text[:100])
    return word != "high" and (word in _KNOWN[kind] or (kind == "language" and text in _LANGUAGES))


def label(kind: str, typed: Field) -> str:
    field = Field(_respelled(kind, typed.text(optional=True)[:1000]), typed.place, typed.path)
    return field.language() if kind == "language" else field.label()


def is_urgency_as_on_pages(text: str) -> bool:
    return likeness(text[:100]) in _URGENCIES_ON_PAGES


def shown_name(name: str) -> str:
    return "urgency" if name == "acuity" else name


def stored_name(name: str) -> str:
    """The label that pages call "urgency" is stored as "acuity". Any other name comes back as it is."""
    return "acuity" if name.strip().lower() == "urgency" else name


def stored_value(name: str, value: str) -> str:
    """An urgency's key, from any of its names. Any other value comes back as it is."""
    return _KNOWN["acuity"].get(likeness(value[:100]), value) if stored_name(name) == "acuity" else value


def stored_condition(text: str) -> str:
    """Turns "urgency=emergency" into "acuity=emergent". Any other condition comes back as it is."""
    name, equals, value = text.partition("=")
    return f"{stored_name(name)}={stored_value(name, value)}" if equals else text
