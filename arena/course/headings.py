"""What the columns of a roster or a gradebook mean, going by their headings."""

import re
from collections.abc import Sequence

from arena.model.names import name_key

ID_KINDS = ("canvas", "login", "sid", "github", "email", "id")
"""Those that tell people apart best come first."""

# Best first: in a sheet with both "Owner" and "Email", the owner is "Owner".
_HEADINGS = {
    "entry": "entry entryname entryfile file filename submission upload folder path bot botname",
    "owner": "owner ownername author entrant participant student studentname team teamname "
    "user username studentid email emailaddress fullname name",
    "alias": "alias publicalias publicname displayname nickname pseudonym handle",
    "name": "student studentname fullname name vollständigername nomcomplet nombrecompleto",
    "first": "firstname givenname forename vorname prénom nombre",
    "last": "lastname surname familyname nachname nomdefamille nom apellido apellidos",
    "team": "team teamname",
    "group": "groupname group groups gruppe gruppen groupe groupes grupo grupos",
    "canvas": "canvasuserid canvasid",
    "login": "sisloginid loginid username login netid user benutzername anmeldename",
    "sid": "sisuserid sid studentid idnumber studentnumber userid matrikelnummer idnummer",
    "github": "githubusername githublogin github",
    "email": "email emailaddress mail emailadresse adressedecourriel direccióndecorreo",
    "id": "id identifier rosteridentifier",
    "repository": "studentrepositoryname",
    "submitted": "submitted submittedat submissiontime submissiontimestamp lastmodifiedsubmission",
}
_MEANINGFUL = re.compile(r"\((\d+|submission)\)")  # Canvas's assignment; Moodle's time.


def heading_key(cell: str) -> str:
    """Ignores case, punctuation and a remark in brackets, as in "Alias (optional)"."""
    text = name_key(cell)
    return re.sub(r"[\W_]", "", text if _MEANINGFUL.search(text) else text.partition("(")[0])


def find_columns(cells: Sequence[str]) -> dict[str, int]:
    """The column for each meaning. One column may have two, such as owner and email."""
    keys = [heading_key(cell) for cell in cells]
    columns: dict[str, int] = {}
    for meaning, synonyms in _HEADINGS.items():
        for synonym in synonyms.split():
            if synonym in keys:
                columns.setdefault(meaning, keys.index(synonym))
    if "id" in keys and "student" in keys and {"section", "sisloginid", "sisuserid"} & set(keys):
        columns["canvas"] = columns.pop("id")
    return columns
