"""Which items of TRIPOD-LLM and CHART a pack answers. The numbers are theirs, and the wording is ours."""

from dataclasses import dataclass

from reviewer.portal.paper.record import Blinding, Record
from reviewer.portal.paper.tables import Column, Table

ANSWERED, IN_PART, LEFT = "Answered", "In part", "Left to the authors"
TRIPOD_LLM = (
    "Gallifant J, Afshar M, Ameen S, et al. The TRIPOD-LLM reporting guideline for studies using large"
    " language models. Nature Medicine 2025;31:60–69. doi:10.1038/s41591-024-03425-5. The numbers are those"
    " of its Table 2. Some copies number items 6 and 7 differently."
)
CHART = (
    "The CHART Collaborative. Reporting guideline for chatbot health advice studies: the Chatbot Assessment"
    " Reporting Tool (CHART) statement. BMJ Medicine 2025;4:e001632. doi:10.1136/bmjmed-2025-001632."
)


@dataclass(frozen=True)
class Item:
    """`where` the pack has something on it, and what is `left` for the authors to add."""

    number: str
    topic: str
    where: str = ""
    left: str = ""

    @property
    def status(self) -> str:
        return LEFT if not self.where else IN_PART if self.left else ANSWERED


class _Known:
    """The places and the gaps that depend on the audit. A place is empty if the pack has nothing there."""

    def __init__(self, record: Record) -> None:
        tested, found = record.tested, record.findings
        is_seen = all(one.calls.model for one in tested)
        is_model = is_seen and not any(one.address for one in tested)
        is_graded = found.corrected.value is not None

        self.calls = "Methods: What was tested" if is_seen else ""
        self.model = "Methods: What was tested" if is_model or (is_seen and tested[0].calls.versions) else ""
        self.settings_left = "" if is_model else "The chatbot's own prompt and settings. "
        self.graders = "Methods: Grading by clinicians" if record.gradings else ""
        self.graders_and_agreement = self.graders and f"{self.graders}; Table 5"
        self.agreement_left = (
            "" if record.has_double_grades else "Agreement between clinicians: no answer was graded twice. "
        )
        self.blinding = self.graders if record.blinding[Blinding.IMPORTED] < len(record.gradings) else ""
        self.blinding_left = "What graders knew by other means." + (
            " Everything about the imported grades." if record.blinding[Blinding.IMPORTED] else ""
        )
        self.results = "Results; Tables 3 and 4" if is_graded else ""
        is_final = found.has_intervals and not found.provisional
        self.results_left = "" if is_final else "The figures are provisional, or have no interval."
        self.against_clinicians = "Tables 3, 5 and 6" if is_graded and record.design.judges else ""
        self.comparison = "Methods: Statistical analysis; Table 3" if record.design.is_paired else ""
        self.texts = "texts/answers.csv" if record.with_text else ""
        self.texts_left = (
            "Any that were not drawn, are private holdouts or were erased."
            if record.with_text
            else "Export the pack with its texts, or export the cases and answers."
        )
        self.sample = "Methods: The sample" if record.design.is_sample else ""


def _tripod_llm(known: _Known) -> list[Item]:
    analysis, flow = "Methods: Statistical analysis", "flow.svg"
    return [
        Item("1", "A title that names the kind of study, task, population and outcome"),
        Item("2", "The abstract, which has a checklist of its own"),
        Item("3a", "The clinical setting, and why the study was needed"),
        Item("3b", "Whom the model is for, and its place in care"),
        Item("4", "The aims"),
        Item(
            "5a",
            "Where each set of data came from, and why it was used",
            "Methods: Cases; Rubrics",
            "The source of loaded cases, the reasons, and any training data.",
        ),
        Item("5b", "What the data are like", "Table 1", "A description in words, and countries of origin."),
        Item("5c", "The dates of the oldest and newest text"),
        Item(
            "5d",
            "Cleaning and quality checks",
            "Methods: Cases; Rubrics",
            "Whatever was done before loading.",
        ),
        Item(
            "5e",
            "Missing and unbalanced data, and exclusions",
            f"Methods: Missing data; The sample; {flow}",
            "Anything left out before the cases were frozen.",
        ),
        Item("6a", "The model's name, version and last training date", known.model, "The training date."),
        Item("6b", "How the model was built and aligned (for development studies)"),
        Item(
            "6c",
            "How text was generated: prompts, settings and consistency",
            known.calls,
            f"{known.settings_left}Prompt engineering, and consistency between answers.",
        ),
        Item("6d", "The model's raw and processed output", known.calls, "Any processing inside the system."),
        Item("6e", "Classes and thresholds (for classification and forecasting)"),
        Item("7a", "Measures of the quality of generated text", f"Methods: Rubrics; {analysis}"),
        Item(
            "7b",
            "Why the measures matter in use, and how they match human judgement",
            known.against_clinicians,
            "Their relevance to deployment.",
        ),
        Item(
            "7c",
            "The outcome, how it was computed, and the dates of inference",
            f"{analysis}; reproduce.R",
            "" if known.calls else "How and when the answers were made.",
        ),
        Item(
            "7d",
            "The assessors, their instructions and their agreement",
            known.graders_and_agreement,
            f"{known.agreement_left}Experience, demographics and instructions.",
        ),
        Item("7e", "Comparison with other models, people or benchmarks", known.comparison),
        Item("8a", "How text was labelled", known.graders, "The guidelines, with examples."),
        Item(
            "8b",
            "How many labelled, how much twice, and their agreement",
            known.graders_and_agreement,
            known.agreement_left,
        ),
        Item(
            "8c",
            "The labellers' background, and any model that labelled",
            known.graders and f"{known.graders}; The judge",
            "Their experience, and whatever is marked there.",
        ),
        Item("9a", "How prompts were designed and chosen"),
        Item("9b", "The data on which prompts were developed"),
        Item("10", "Preparation of text for summarising (for summarisation)"),
        Item("11", "Instruction tuning and alignment (for development studies)"),
        Item("12", "The computing that was needed"),
        Item("13", "Ethical approval and consent"),
        Item("14a", "Funding, and the funders' role"),
        Item("14b", "Competing interests"),
        Item("14c", "Where the protocol is"),
        Item("14d", "Registration"),
        Item("14e", "Access to the data", "data/; codebook.csv", "Where you deposit them."),
        Item("14f", "Access to the code", "reproduce.R, for the headline", "Where you deposit it."),
        Item("15", "Involvement of patients and the public"),
        Item(
            "16a",
            "The flow of data through the study (for patients' data)",
            flow,
            "The flow before the cases were frozen.",
        ),
        Item(
            "16b",
            "Characteristics by source and split (for patients' data)",
            "Table 1",
            "Sources, settings and dates.",
        ),
        Item("16c", "Clinical variables in development and evaluation data, side by side"),
        Item(
            "16d",
            "The numbers in each analysis (for patients' data)",
            f"{flow}; Tables 2 to 6",
            "The number of people behind the cases.",
        ),
        Item("17", "Performance", known.results, known.results_left),
        Item("18", "Results after any update of the model"),
        Item("19a", "Interpretation, including fairness"),
        Item("19b", "Limitations", "Limits to discuss", "The discussion itself."),
        Item("19c", "Known difficulties of the data for this task"),
        Item("19d", "Intended use, users and oversight"),
        Item("19e", "Handling poor or absent input in use"),
        Item("19f", "What users must do and know"),
        Item("19g", "Further research"),
    ]


def _chart(known: _Known) -> list[Item]:
    analysis = "Methods: Statistical analysis"
    return [
        Item("1a", "A title that says that a chatbot's health advice was assessed"),
        Item("1b", "A structured abstract"),
        Item("2a", "Background and rationale"),
        Item("2b", "Aims and questions"),
        Item(
            "3a", "Names, versions and release dates", known.model, "Release dates, and any chatbot's name."
        ),
        Item("3b", "Open or proprietary"),
        Item("4a", "Base, tuned or fine-tuned"),
        Item("4b", "A citation for a base model"),
        Item("4c", "The data and parameters of a new or tuned model"),
        Item("5a", "How the study's prompts developed"),
        Item("5ai", "Where the prompts came from", "Methods: Cases", "Whatever is marked there."),
        Item("5aii", "Who wrote the prompts"),
        Item("5aiii", "Patients and the public in writing them"),
        Item("5b", "The prompts themselves", known.texts, f"{known.texts_left} Any system prompt."),
        Item("6a", "How the model was reached", known.calls),
        Item("6b", "When and where it was queried", known.calls, "The city and country."),
        Item("6c", "Whether each prompt had its own session", known.calls),
        Item("6d", "All of the chatbot's answers", known.texts, known.texts_left),
        Item("7a", "The reference standard", "Methods: Rubrics; Grading by clinicians"),
        Item(
            "7b",
            "How performance was assessed",
            "Methods: The judge; The sample; Grading by clinicians",
            "Whatever is marked there.",
        ),
        Item("7bi", "How many assessed it, and who they were", known.graders, "Experience and demographics."),
        Item("7bii", "Patients and the public in assessing it"),
        Item("7biii", "Whether assessors knew which chatbot it was", known.blinding, known.blinding_left),
        Item("8", "How the sample's size was decided", known.sample, "The reasoning behind the size."),
        Item("9a", "Statistical methods, and how repeatable the answers are", analysis, "Repeatability."),
        Item("9ai", "The measures of performance", analysis),
        Item("10a", "Performance against the reference standard", known.results, known.results_left),
        Item(
            "10b",
            "How answers fell short of it",
            known.results and "data/wide.csv, by criterion",
            "A description of the shortfalls.",
        ),
        Item(
            "10c",
            "Harmful, biased or misleading answers",
            known.results and "Results; Table 6; data/",
            "Bias, and any harm that no criterion describes.",
        ),
        Item("11a", "Interpretation"),
        Item("11b", "Strengths and limitations", "Limits to discuss", "The discussion itself."),
        Item("11c", "Implications"),
        Item("12a", "Competing interests"),
        Item("12b", "Funding, and the funders' role"),
        Item("12c", "Ethical approval"),
        Item("12ci", "Protection of patients' information"),
        Item("12cii", "Permission to use copyrighted data"),
        Item("12d", "The protocol"),
        Item(
            "12e",
            "Access to data, code and model parameters",
            "data/; reproduce.R",
            "Where you deposit them.",
        ),
    ]


def checklists(record: Record) -> list[Table]:
    columns = [
        Column("item", "The item's number in the checklist.", "text", "Item"),
        Column("topic", "What it is about, in brief. Read the checklist for what it asks.", "text", "Topic"),
        Column("status", "How far this pack answers it.", f"{ANSWERED}, {IN_PART}, {LEFT}", "Status"),
        Column("where", "Where in the pack.", "a heading or table of methods.docx, or a file", "Where"),
        Column("left", "What the authors must add.", "text; empty if nothing, or everything", "To add"),
    ]

    def table(name: str, items: list[Item], source: str) -> Table:
        rows = [(i.number, i.topic, i.status, i.where, i.left.strip() if i.where else "") for i in items]
        return Table(f"checklists/{name.lower()}.csv", name, columns, rows, source)

    known = _Known(record)
    return [table("TRIPOD-LLM", _tripod_llm(known), TRIPOD_LLM), table("CHART", _chart(known), CHART)]
