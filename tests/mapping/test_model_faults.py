"""A model that R2RML does not allow is refused, with the place and the reason."""

import pytest

from siipipe.errors import SiipipeError
from siipipe.mapping.model.reader import read_model
from tests.mapping.helpers import PREFIXES, model


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<a> <b>", "not valid Turtle"),
        (PREFIXES, "no triples map"),
        (model('rr:colum "a"'), "no property rr:colum. Did you mean `column`"),
        (model(table='rr:tableName "a" ; rr:sqlQuery "b"'), "one rr:tableName or rr:sqlQuery"),
        (model('rr:column "a" ; rr:template "b"'), "`Map`: each object map needs exactly one"),
        (model("rr:column ex:a"), "rr:column must be a string"),
        (model('rr:column ""'), "name is empty"),
        (model('rr:template "{a"'), "stray `{`"),
        (model('rr:template "a}"'), "stray `}`"),
        (model('rr:column "a" ; rr:termType ex:Text'), "rr:termType is rr:IRI"),
        (model('rr:column "a" ; rr:datatype "xsd:float"'), "rr:datatype must be an IRI"),
        (model('rr:column "a" ; rr:datatype xsd:int, xsd:long'), "given 2 times"),
        (model('rr:column "a" ; rr:datatype xsd:int ; rr:language "it"'), "has both"),
        (model('rr:column "a" ; rr:termType rr:IRI ; rr:language "it"'), "is no literal"),
        (model("rr:constant []"), "rr:constant must be an IRI"),
        (model(subject='rr:constant "a"'), "cannot be an rr:Literal"),
        (model(subject='rr:column "a" ; rr:class "A"'), "rr:class must be an IRI"),
        (model("rr:parentTriplesMap ex:Nothing"), "is not a triples map"),
        (model('rr:parentTriplesMap <#Map> ; rr:joinCondition [ rr:child "a" ]'), "one rr:parent"),
        (model('rr:column "a"').replace("rr:predicate ex:p0 ;", ""), "has no rr:predicate"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_refused(text, message):
    with pytest.raises(SiipipeError, match=f"^mine.ttl: .*{message}"):
        read_model(text, "mine.ttl")
