from benchmark.formats import LogsFile
from reviewer.portal.commands import ImportCommand


class Command(ImportCommand):
    help = (
        "Load a chatbot's logs into the inbox, where a manager chooses and redacts those that become cases."
    )
    expects = LogsFile
    kind = "logs"
