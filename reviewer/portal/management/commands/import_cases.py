from benchmark.formats import CasesFile
from reviewer.portal.commands import ImportCommand


class Command(ImportCommand):
    help = "Load conversations, with or without rubrics."
    expects = CasesFile
    kind = "cases"
