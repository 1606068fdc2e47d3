"""The words by which a name is told from the rest of a sentence. All are in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Common given names that are no English word, and so are marked wherever they stand.
GIVEN = _words(
    """
    aaliyah aaron abdul abdullah abigail adam aditya adrian ahmad ahmed aiden aisha alan alejandro alex
    alexander alexandra ali alice alicia alison amanda amelia amina amir amit amy ana ananya andrea andrew
    andy angela anita anna anne anthony antonio arjun ashley ava barbara becky ben benjamin beth brandon
    brenda brian brittany caleb camila carlos carmen caroline catherine charles charlie charlotte chloe
    chris christina christine christopher claire connor craig cynthia daniel daniela danielle danny darren
    dave david deborah debbie deepak dennis diana diego dmitri donna dylan edward elena eli elijah elizabeth
    ella ellie emily emma eric erin ethan eva fatima fernando fiona francesca francisco gabriel gabriela
    gary gemma george giulia greg hannah harry hassan heather helen henry hiroshi hussein ian ibrahim imran
    isaac isabel isabella ivan jacob jake jamal james jamie jane janet jason javier jeff jennifer jenny
    jeremy jess jessica jim joanna joe john jonathan jorge jose josé joseph josh joshua juan julia julie
    justin karen kate katherine katie kayla keith kelly kevin khalid kim kimberly kyle laura lauren layla
    leah leila liam linda lisa logan lucas lucia lucía lucy luis luke madison marco marcus margaret maria
    maría mariam marie martha martin mary matt matthew maya megan mehmet mei melissa mia michael michelle
    miguel mike mohamed mohammed monica muhammad mustafa nadia nancy natalie natasha nathan neha nicholas
    nicole nina noah olga oliver olivia omar oscar pablo pamela patricia patrick paul paula pedro peter
    philip pierre pooja priya rachel rahul raj ravi rebecca richard robert rohan ryan samantha samuel sandra
    sanjay sara sarah scott sean sharon simon sofia sofía sophia sophie stephanie stephen steve steven susan
    tariq thomas tim timothy tina tom tony tyler valentina vanessa victoria vikram wei william yasmin yuki
    yusuf zach zainab zara zoe
    """
)
# Names that are words too. They count only with a capital.
ALSO_WORDS = _words(
    """
    amber angel april art august autumn bill black bob brown chase cook dawn day dean drew earl faith frank
    grace grant green guy hall hill holly hope hunter iris ivy jack jade joy june king lane lily long mark
    max may miles nick park pat penny price ray rich rob rose ruby sky sue summer white will wood young
    """
)
# What follows "I'm", "my sister" or "in" and is no name, with a capital or without.
NOT_NAMES = _words(
    """
    a about actually after again all also always am an and any anyone are as asap at back be because been
    before but by can can't cannot could did didn't do does doesn't don't done even ever every everyone fine
    for from get going good got had has have he he's her here hi him his how i i'd i'll i'm i've if im in is
    isn't it it's its just keeps know last later let let's like lol me more my never no nobody not nothing
    now of off ok okay on once one only or our out over please really right said says she she's should so
    some someone sorry still such sure than thank thanks that that's the their them then there they thinks
    this though to today told tomorrow tonight too up us very was wasn't we well were what what's when where
    which who why with won't would yes yesterday you you're your alone afraid angry anxious depressed
    exhausted glad happy sad scared sick stressed tired worried crazy lazy stupid useless names important
    private friend doctor dr mr mrs ms mum mom dad god monday tuesday wednesday thursday friday saturday
    sunday january february march july september october november december christmas easter ramadan eid
    african american arab arabic asian australian autistic bipolar british buddhist canadian catholic
    chinese christian english french german hindu hispanic indian irish italian jewish latina latino mexican
    muslim scottish sikh spanish trans welsh abilify adderall ativan citalopram effexor fluoxetine klonopin
    lexapro lithium prozac ritalin seroquel sertraline valium wellbutrin xanax zoloft google facebook
    instagram reddit snapchat tiktok whatsapp youtube
    """
)
RELATIONS = (
    "sister|brother|mum|mom|mother|dad|father|son|daughter|husband|wife|partner|boyfriend|girlfriend|bf|gf|ex"
    "|fianc[eé]e?|friend|boss|manager|colleague|co-?worker|teacher|coach|therapist|counsell?or|psychiatrist"
    "|doctor|gp|nurse|roommate|flatmate|housemate|neighbou?r|aunt|uncle|cousin|niece|nephew|grand[a-z]{2,8}"
    "|step[a-z]{3,8}|baby|kid|child|patient|client"
)
