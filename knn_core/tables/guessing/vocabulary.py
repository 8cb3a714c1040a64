"""What columns are commonly called. Patterns are matched in full against `names.words(name)`."""

import re

_NUMBER = "id|ids|no|nr|num|number|code|name"
_PERSON = "patient|donor|participant|individual|respondent|volunteer|speaker"
_PERSON_OR_TOPIC = "subject|subj|animal|mouse|rat|person|user"

LABEL = re.compile(r"(.* )?(labels?|target|outcome|diagnosis|survived|churn(ed)?|attrition|exited)|target .*")
CLASS = re.compile(
    r"(.* )?(class(es|e|ification)?|species|variety|cultivar|subtype|phenotype|klasse|clase|variété|espèce|especie)"
    r"|class .*|y"
)
CODES = re.compile(r"(.* )?(class|label|species|type|category|code|id|digit|letter|cluster|group)")  # however many
MAYBE_CLASS = re.compile(
    r"(.* )?(type|category|group|condition|status|result|response|quality|grade|disease|cancer|tumou?r|tissue|"
    r"fraud|spam|default|approved|decision|play|purchased|digit|letter|genre|risk|event|cluster|stroke|state|satisfaction)"
)
TRAIT = re.compile(r"sex|gender|age|year|month|day|weekday|country|city|region|split|fold|set")  # seldom the label
IDENTIFIER = re.compile(
    r"(.* )?(id|uuid|guid|identifier|barcode|accession)|id .*|index|idx|unnamed \d+|rownames?|key|no|nr|"
    rf"(row|sample|record|case|customer|passenger|serial|s|sl|sr|obs|observation|account|{_PERSON}|{_PERSON_OR_TOPIC})"
    rf"( code)? ?({_NUMBER})|row|sample|obs|observation|serial|{_PERSON}|subject"
)
PERSON = re.compile(rf"({_PERSON})( ?({_NUMBER}))?|({_PERSON_OR_TOPIC}) ?({_NUMBER})")
PERSON_IF_NUMBERED = re.compile(_PERSON_OR_TOPIC)
MAYBE_GROUP = re.compile(r"(.* )?(batch|site|plate|family|litter|cage|household|hospital|cent(er|re)|bloc|block)")
DATE = re.compile(r"(.* )?(date|datetime|timestamp)|date .*")
TIME = re.compile(rf"{DATE.pattern}|time( ?stamp| index| step)|ts|epoch|unix( ?time)?|.* (at|ts)")

CLOCK = re.compile(r"(?!(.* )?(lap|race|finish|run|split|elapsed) )(.* )?(time|hour|clock|start|end|arrival|departure)")
GENE = re.compile(
    r"(gene|probe|probe ?set|transcript|ensembl|entrez|hgnc|hugo|mirna|mi rna|otu|tracking)s?"
    r"( ?(gene|ids?|names?|symbols?|accession|number|description))*|id ref|symbol|feature( id)?"
)
GENE_ANNOTATION = re.compile(
    rf"{GENE.pattern}|chr|chrom|chromosome|seqnames?|start|end|stop|strand|width|locus|description|name|id|"
    r"(gene |transcript |effective )?(length|biotype)|gene ?type|gc( content)?|.*(p ?val(ue)?|detection|call)( \d+)?"
)
GENE_TITLES = (  # best first
    re.compile(r"(.* )?(symbols?|gene ?names?)|hgnc|hugo"),
    re.compile(r"(.* )?(description|title|name)|gene"),
)
GENE_NAME = (
    r"(?i)^(ens[a-z]*[gt]\d{6,}|ilmn_\d|[nx][mr]_\d|cg\d{8}|at\dg\d|hsa-|affx|gene[ _.-]?\d|probe[ _.-]?\d)|_at$"
)

UNIT = re.compile(
    r"[(\[<].*[)\]>]|[-:=_ ]+|%|°.?|[kcmµμun]?(m|g|l|s|v|a|w|hz|pa|mol)[23²³]?|\S{1,5}/\S{1,5}|px|pixels?|in|ft|lbs?|"
    r"h|min|sec|(year|month|day|hour|unit|count|degree)s?|yrs?|usd|eur|[$€£]|ppm|bpm|mmhg|percent|ratio|"
    r"int(eger)?\d*|float\d*|double|real|num(eric|ber)?|str(ing)?|text|bool(ean)?|factor|categor(y|ical)|nominal|"
    r"continuous|discrete|object|date"
)
SUM = re.compile(r"(grand |sub ?)?totals?|sum|summe|gesamt|totaal|totale|somme|suma")
MEAN = re.compile(r"mean|average|avg|mittelwert|moyenne|media")
STATISTIC = re.compile(r"sd|std|st ?dev|std dev|standard deviation|median|min(imum)?|max(imum)?|count|variance")
COMMENT = ("#", "//", "%", "!", "@", "```")
