"""Recognising secrets in text, by their shape or by what stands next to them. A bare random string passes.

Every pattern takes time in proportion to the text: a repeat is either bounded, possessive, or part of the match.
"""

import re
from typing import NamedTuple

from ocbb import invocation, secret_files

MASK = "[redacted]"

_KNOWN_SHAPE = re.compile(
    r"""
      (?P<private_key> -----BEGIN [ ][A-Z ]{0,30} PRIVATE[ ]KEY [A-Z ]{0,10} -----
                       (?s:.*?) (?: -----END[ ][A-Z ]{1,50}----- | \Z ) )
    | (?<![\w-]) (?:
        (?P<dashed_token> (?:sk|xai|tvly|ctx7sk|glpat|xox[abeprs]|xapp|pypi) - (?=[\w-]{0,60}\d) [\w-]{20,} )
      | (?P<underscored_token> (?:gh[opsur]|npm|hf|gsk|whsec|[rs]k_(?:live|test)) _ [A-Za-z0-9]{20,} )
      | (?P<github> github_pat_ \w{20,} )
      | (?P<firecrawl> fc- [0-9a-f]{32} )
      | (?P<aws> (?:AKIA|ASIA) [0-9A-Z]{16} \b )
      | (?P<google> AIza [\w-]{35} | ya29\. [\w.-]{20,} )
      | (?P<sendgrid> SG\. [\w-]{20,}+ \. [\w-]{20,} )
      | (?P<webhook> (?: hooks\.slack\.com/services/\w++/\w++ | discord(?:app)?\.com/api/webhooks/\d++ ) / [\w-]{20,} )
      | (?P<json_web_token> eyJ[\w-]{8,}+ \. eyJ[\w-]{8,}+ \. [\w-]{8,} )
    )
    """,
    re.VERBOSE | re.ASCII,
)

# How the name of a secret ends, as in `API_KEY`, `DB_PASSWORD_PROD` and `client-key-data`.
_NAME_ENDING = r"""
    (?: key (?<!sort.key) (?<!sortkey) (?<!partition.key) (?<!foreign.key) (?<!cache.key) (?<!public.key)
        (?<!primary.key)
      | token | secret | passw(?:or)?d | passphrase | credentials? | authorization | cookie
      | (?:sql_|db_|;) pwd | dockerconfigjson
      | (?<![a-z]) (?:auth|pat|pass|sig) )
    (?: [_-]? (?:base64|base|b64|value|\d++) | [_-] (?:data|prod|production|staging|dev|test|live|old|new) )?
"""
_NAME_HINTS = ("key", "token", "secret", "pass", "credential", "auth", "cookie", "pwd", "dockerconfig", "pat", "sig")
_SECRET_NAME = re.compile(rf"{_NAME_ENDING} \Z", re.VERBOSE | re.IGNORECASE)

# Stands before a value. A variable, a placeholder, a switch or a path refers to a secret, and is not one.
_NOT_A_REFERENCE = r"(?! [$<{\[(] | (?:true|false|null|none)\b | (?:\.\.?|~)/ | /[\w/-]{1,200}+\.\w )"
_SCHEME = r"(?: (?:bearer|basic|token)[ ] )?+"
_ASSIGNS = r"""
    (?: (?: => | := | :[ ]?\w{1,20}[ ]= ) (?=[ ]{0,8}["'])     # everyday code, unless quoted text follows
      | =
      | : (?! [ ]?\w{1,20}[ ]=[ ]{0,8}["'] ) )                 # but not the colon of a type annotation
"""
_SHELL_WORD = rf"""
    (?: " {_NOT_A_REFERENCE} (?P<double_quoted> [^"\n]{{1,200}}+ ) "
      | ' {_NOT_A_REFERENCE} (?P<single_quoted> [^'\n]{{1,200}}+ ) '
      | {_NOT_A_REFERENCE} (?P<bare> [^\s"'`-] [^\s"'`]* ) )
"""
# The arguments between a program and the option that takes its password.
_ARGUMENTS = r"(?: \\\r?\n | [^\n|;] ){0,400}? (?<=[ ])"
# What follows "the password is" in a sentence that describes a password and does not give it.
_DESCRIPTION = r"""
    (?: an? | the | this | that | your | my | our | their | its | not? | never | always | also | now | then | still
      | just | too | very | at | in | on | to | of | for | from | by | as | if | so | and | or | all | any | one
      | what | when | under | over | about | only | already | longer | shorter | less | more | part | there | here
      | same | set | reset | unset | sent | kept | read | shown | given | known | unknown | written | hidden
      | chosen | taken | left | lost | (?:in)?correct | (?:in)?valid | wrong | right | empty | blank | weak | strong
      | short | long | good | bad | ok | optional | mandatory | necessary | present | absent | (?:in)?secure | safe
      | common | similar | different | plain | sufficient | (?:case-)?sensitive | nil | [a-z-]{1,20}
      (?:ed|ing|ly|ble) )
    (?: [.,;:!?)'"`*]{0,4} (?:\s|\Z) )
"""


class _Rule(NamedTuple):
    """A way to tell a secret by its surroundings. The last group that matched is the secret."""

    hints: tuple[str, ...]  # the pattern can match only a text that holds one of these, so others are not scanned
    pattern: re.Pattern[str]


def _rule(hints: tuple[str, ...], pattern: str) -> _Rule:
    return _Rule(hints, re.compile(pattern, re.VERBOSE | re.IGNORECASE | re.MULTILINE))


_RULES = {
    "assignment": _rule(
        _NAME_HINTS,
        rf"""
        {_NAME_ENDING}
        (?: \\?["'] | \*\* | ["']\] (?= [ ]?=[ ]?["'] ) )?      # a quote, bold text, or `a["name"] = "value"`
        [ \t]{{0,8}} {_ASSIGNS} (?: \*\*(?=[ ]) )?+ [ \t]{{0,8}}
        (?: \\?" {_SCHEME} {_NOT_A_REFERENCE} (?P<double_quoted> (?: [^"\\\n] | \\[^"] )+ )
          | ' {_SCHEME} {_NOT_A_REFERENCE} (?P<single_quoted> [^'\n]+ )
          | {_SCHEME} {_NOT_A_REFERENCE} (?P<bare> [^\s"'\\&,;=] [^\s"'\\&,;]{{3,}} ) )
        """,
    ),
    "name and value in a call": _rule(
        ("define", "setenv", "putenv", "setdefault", "setproperty"),
        rf"""
        (?: define | setenv | putenv | environ\.setdefault | setproperty )
        \( [ ]? ["'] [\w.-]{{0,60}}? {_NAME_ENDING} ["'] , [ ]? (?=["']) {_SHELL_WORD}
        """,
    ),
    # Kubernetes, Helm and ECS list variables this way. Their names are in capitals, unlike those of other lists.
    "name and value as two fields": _rule(
        ("value",),
        rf"""
        \b name "? : [ ] ["']? (?-i: [A-Z0-9_]{{0,60}}? (?=[A-Z]) ) {_NAME_ENDING} ["']? ,? \s{{1,80}}+
        "? value "? : [ ] (?![|>]) {_SHELL_WORD}
        """,
    ),
    "YAML block": _rule(
        (": |", ": >"),
        rf"""
        ^ (?P<indent> [ ]{{0,80}}+ ) [\w.-]{{0,60}}? {_NAME_ENDING} : [ ] [|>] [+-]? \r?\n (?P=indent) [ ]++
        {_NOT_A_REFERENCE} (?P<block> [^\r\n]++ (?: \r?\n (?P=indent) [ ] [^\r\n]*+ )*+ )
        """,
    ),
    # Without a digit it is more likely a table that describes a field.
    "table row": _rule(
        ("| pass",),
        r"""
        \| [ ] password [ ]{1,80}+ \| [ ]{1,80}+ `?
        (?= [a-z_-]{0,60}+ \d ) (?P<value> [^\s|`]{6,200}+ ) (?= `? [ ] )
        """,
    ),
    "long option": _rule(
        ("--",),
        rf"""
        (?<!-) -- [\w-]{{0,30}}? {_NAME_ENDING}
        (?: ",\s{{0,80}}" | [ ]++ ["']? )                       # the next item of a JSON list, or the next word
        {_NOT_A_REFERENCE} (?P<value> [^\s"'-] [^\s"']* )
        """,
    ),
    "password in a URL": _rule(
        ("://",), rf""":// [^\s/:@"']{{0,200}} : {_NOT_A_REFERENCE} (?P<password> [^\s/@"']++ ) @"""
    ),
    "bearer token": _rule(("bearer",), rf"\b bearer [ ] {_NOT_A_REFERENCE} (?P<token> [\w.~+/=-]{{16,}} )"),
    "XML element": _rule(
        ("</",),
        rf"""
        < \w{{0,30}}? (?:password|passphrase|secret|token|apikey) >
        {_NOT_A_REFERENCE} (?P<value> [^<\s]{{1,200}} ) </
        """,
    ),
    "curl -u user:password": _rule(
        ("curl",),
        rf"""
        curl [ ] {_ARGUMENTS} (?:-u|--user) [ ]? ["']? [^\s:"']{{1,100}} :
        {_NOT_A_REFERENCE} (?P<password> [^\s"']+ )
        """,
    ),
    # With a space after it, this option asks for the password, and the next word is a database.
    "mysql -pPASSWORD": _rule(
        ("mysql", "mariadb"), rf"\b (?:mysql|mariadb) [\w-]{{0,12}} [ ] {_ARGUMENTS} (?-i:-p) {_SHELL_WORD}"
    ),
    "docker login -p PASSWORD": _rule(
        ("login", "mongo"),
        rf"""
        \b (?: (?:docker|podman|buildah|skopeo|nerdctl|oras|registry|az|acr|oc|cf) [ ] login
             | (?<![/:=-]) (?<!name[ ]) mongo (?:sh|dump|restore|import|export)? )
        [ ] {_ARGUMENTS} (?-i:-p) [ =]?+ (?!\d++:\d) {_SHELL_WORD}
        """,
    ),
    "sshpass -p PASSWORD": _rule(("sshpass",), rf"\b sshpass [ ]++ -p [ ]?+ {_SHELL_WORD}"),
    "redis-cli -a PASSWORD": _rule(("redis-cli",), rf"\b redis-cli [ ] {_ARGUMENTS} (?-i:-a) [ ] {_SHELL_WORD}"),
    "sqlcmd -P PASSWORD": _rule(
        ("sqlcmd", "zip "), rf"\b (?:sqlcmd|zip|unzip) [ ] {_ARGUMENTS} (?-i:-P) [ ]?+ {_SHELL_WORD}"
    ),
    "a word that the password follows": _rule(
        ("pass", "masterauth"),
        rf"""
        (?: (?<![\w-]) - (?:src|dest)? (?:store|key) pass           # keytool
          | (?: ^ | (?<=--) | (?<=[:|]) ) (?:requirepass|masterauth) )  # Redis
        [ ] {_SHELL_WORD}
        """,
    ),
    "htpasswd -b FILE USER PASSWORD": _rule(
        ("htpasswd",),
        rf"""
        \b htpasswd (?= (?: [ ] -\w{{1,8}}+ ){{0,4}}? [ ] (?-i: -\w{{0,8}}b ) )
        (?: [ ] [^\s|;&<>]{{1,200}}+ ){{2,8}} [ ] (?! [|;&>] | \d> | \S* \] ) {_SHELL_WORD}
        (?= [ ]? (?: \r?$ | [|;&>"'`] | \d> ) )
        """,
    ),
    "kubectl create secret --from-literal=NAME=VALUE": _rule(
        ("--from-literal",), rf"""--from-literal [ =] ["']? [\w.-]{{1,100}}+ = {_SHELL_WORD}"""
    ),
    "gh secret set --body VALUE": _rule(
        ("gh secret set",), rf"\b gh [ ] secret [ ] set [ ] {_ARGUMENTS} (?:-b|--body) [ =] {_SHELL_WORD}"
    ),
    "echo PASSWORD | login --password-stdin": _rule(
        ("--password-stdin", "--with-token", "sudo -s", "chpasswd", "gh secret set"),
        rf"""
        \b (?:echo|printf) [ ] (?:-n[ ])? ["']? {_NOT_A_REFERENCE} (?P<password> [^\s"'|]{{1,500}}+ )
        (?= ["']? [ ]? \| [^\n]{{0,400}}?
            (?: --(?:password-stdin|with-token) | sudo[ ](?-i:-S) | chpasswd | gh[ ]secret[ ]set ) )
        """,
    ),
    "config set NAME VALUE": _rule(
        (" set ",), rf"\b config(?:ure)? [ ] set [ ] \S{{0,200}}? {_NAME_ENDING} [ ] {_SHELL_WORD}"
    ),
    "SQL": _rule(
        ("identified", "password '"),
        rf"""
        \b (?: identified [ ] (?: with [ ] \w{{1,40}} [ ] )? by | (?-i:PASSWORD)
             | (?:with|encrypted|login) [ ] password )
        [ ] ' {_NOT_A_REFERENCE} (?P<password> [^'\n]{{1,200}}+ ) '
        """,
    ),
    "netrc entry": _rule(
        ("password",),
        rf"""
        \b (?: (?: machine \s{{1,20}} \S{{1,200}}+ | default ) \s{{1,20}}
               login \s{{1,20}} (?! (?:and|or|with)\s ) \S{{1,200}}+
             | machine \s{{1,20}} [\w-]{{1,63}}+ \. \S{{1,200}}+ )
        \s{{1,20}} password [ \t]{{1,20}} {_SHELL_WORD}
        """,
    ),
    # One line of an entry, perhaps after a line number. Without a digit or a symbol it is more likely prose.
    "netrc line": _rule(
        ("password",),
        rf"""
        (?: ^ | (?<=[:|]) ) [ \t]{{0,20}}+ (?: login [ ] \S{{1,200}}+ [ ] )? (?-i:password) [ \t]{{1,20}}+
        {_NOT_A_REFERENCE} (?= [a-z_-]{{0,200}}+ [\d!@\#%^&+] ) (?P<password> \S{{4,200}}+ ) [ \t\r]{{0,20}} $
        """,
    ),
    "pgpass line": _rule(
        (":",),
        rf"""
        : (?: \d{{4,5}} | \* )                                  # the port, after the host
        : (?! [0-9a-f]{{1,4}} : [0-9a-f]{{1,4}} : )             # not the middle of an IPv6 address
        (?: [a-z_][\w.-]{{0,62}}+ | \* )                        # the database
        : (?: [a-z_][\w.@-]{{0,62}}+ | \* )                     # the user
        : {_NOT_A_REFERENCE} (?P<password> [^\s"'`]+ )
        """,
    ),
    "the password is ...": _rule(
        ("pass",),
        rf"""
        \b pass (?:word|phrase|code) (?: [ ] (?:for|of|to|on) (?: [ ] [^\s,]{{1,60}}+ ){{1,4}}? )?
        [ ] (?: is | was | has[ ]been ) (?: [ ] (?:now|still|just) )?+ (?: [ ] (?:changed|set|reset) [ ] to )?+
        :? \s (?:\*\*)?+
        (?: ["'`\u201c\u2018] {_NOT_A_REFERENCE} (?P<quoted> [^"'`\u201d\u2019\n]{{1,200}}+ )
            ["'`\u201d\u2019]
          | (?! {_DESCRIPTION} ) {_NOT_A_REFERENCE} (?P<bare> [^\s"'`\u201c\u2018] \S{{2,}} ) )
        """,
    ),
    # These words have other meanings, so the value must also look like a secret.
    "the token is ...": _rule(
        ("key", "token", "secret"),
        r"""
        (?:key|token|secret) (?: [ ] (?:for|of|to) (?: [ ] [^\s,]{1,60}+ ){1,4}? )? [ ] (?:is|was) :? \s ["'`]?
        (?= [a-z_+/-]{0,60}+ \d ) (?= [\d_+/-]{0,60}+ [a-z] ) (?P<value> [\w+/=-]{10,} )
        """,
    ),
}

# What may be a key, or just as well a hash or an id: for where masking too much costs little.
OPAQUE = re.compile(
    r"""
    (?<![A-Za-z0-9])
    (?: (?=[A-Za-z]*+\d) (?=\d*+[A-Za-z]) [A-Za-z0-9]{16,} (?: [_+=-]+ [A-Za-z0-9]* )*+   # letters and digits, mixed
      | [0-9a-fA-F]{8} (?: -[0-9a-fA-F]{4} ){3} -[0-9a-fA-F]{12} )                        # a UUID
    """,
    re.VERBOSE,
)

# How grep and ripgrep start a matching line, `git grep` one of a revision, and both a line of context.
_SEARCH_PREFIXES = (
    re.compile(r"(?P<path> [^\s:] [^:=]{0,300}+ ) : (?![ ])", re.VERBOSE),
    re.compile(r"[\w^~/.-]{1,100}+ : (?P<path> [^\s:]{1,300}+ ) : (?![ ])", re.VERBOSE),
    re.compile(r"(?P<path> [^\s:=]{1,300}? ) - \d{1,9} -", re.VERBOSE),
    re.compile(r"(?P<path> [^\s:=]{1,300}? ) - (?= \w{1,100}+ = )", re.VERBOSE),
)
# How tools name a file above its lines.
_HEADING = re.compile(
    r"""
      diff[ ]--git[ ] \S++ [ ] (?P<patched> \S++ )
    | ==>[ ] (?P<one_of_several> \S++ ) [ ]<==
    | (?P<searched> [^\s:=|]++ ) :?
    """,
    re.VERBOSE,
)
_NUMBERED_LINE = re.compile(r"[ ]{0,8} (?:Line[ ])? \d{1,9} (?: [:-] | \#?\w{0,8}\| )", re.VERBOSE)
# A line of a .env file, or of what `env` prints, perhaps after a line number or in a patch.
_VARIABLE = re.compile(
    r"""
    ^ (?P<name> (?: [ ]{0,8} \d{1,9} [:\t-] | [+-] )? (?: export[ ] | declare[ ]-x[ ] )? [A-Z][A-Z0-9_]{1,100}+ = )
    (?: "[^"]{0,4000}+" [^\r\n]* | [^\r\n]+ )
    """,
    re.VERBOSE | re.MULTILINE,
)


def secret_name(name: str) -> bool:
    """Whether a variable, header or option of this name holds a secret."""
    return bool(_SECRET_NAME.search(name))


def find(text: str, *, named: bool = True) -> int | None:
    """Find where a secret starts. Without `named`, only unmistakable shapes count, which suits prose."""
    matches = (pattern.search(text) for pattern in (_patterns_for(text) if named else [_KNOWN_SHAPE]))
    return next((match.start() for match in matches if match), None)


def redact(text: str, mask: str = MASK) -> str:
    """Mask each recognisable secret in the text. It errs on the side of masking."""

    def cover(match: re.Match[str]) -> str:
        start, end = match.span(match.lastindex or 0)
        return match.string[match.start() : start] + mask + match.string[end : match.end()]

    for pattern in _patterns_for(text):
        text = pattern.sub(cover, text)
    return text


def scrub(text: str) -> str:
    """Like `redact`, and also mask the values of the caller's secret variables, and quoted lines of secret files."""
    values = {value for name, value in invocation.environ().items() if len(value) >= 8 and secret_name(name)}
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, MASK)
    return redact(_mask_secret_files(text))


def mask_variables(output: str) -> str:
    """Mask the value on every `NAME=value` line of a command's output, which may not say where the line came from."""
    return _VARIABLE.sub(rf"\g<name>{MASK}", output)


def _patterns_for(text: str) -> list[re.Pattern[str]]:
    """List the patterns that could match, since looking for a rule's hint words is much cheaper than running it."""
    lowered = text.lower()
    return [_KNOWN_SHAPE, *(rule.pattern for rule in _RULES.values() if any(hint in lowered for hint in rule.hints))]


def _mask_secret_files(text: str) -> str:
    """Mask the lines that a search, a patch or `head` shows of a secret file."""
    lines = text.split("\n")
    section = None  # the kind of heading that the line stands under, if that heading names a secret file
    for index, line in enumerate(lines):
        heading = _HEADING.fullmatch(line.rstrip("\r"))
        kind = heading.lastgroup if heading else None
        if section == "searched" and (number := _NUMBERED_LINE.match(line)):
            lines[index] = number[0] + MASK
        elif section in ("patched", "one_of_several") and kind != section:
            lines[index] = MASK if line.strip() else line
        elif prefix := _secret_prefix(line):
            lines[index] = prefix + MASK
        elif line != "--":  # ripgrep's separator between two groups of lines from one file
            section = kind if heading and _names_secret_file(heading) else None
    return "\n".join(lines)


def _secret_prefix(line: str) -> str | None:
    """Return the start of a line of search output, if it says that the rest comes from a secret file."""
    for pattern in _SEARCH_PREFIXES:
        if (prefix := pattern.match(line)) and line[prefix.end() :].strip() and _names_secret_file(prefix):
            return prefix[0]
    return None


def _names_secret_file(match: re.Match[str]) -> bool:
    return secret_files.is_secret(match[match.lastindex or 0].replace("\\", "/"))
