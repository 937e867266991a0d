"""Recognising files that hold secrets, by their names alone.

This is the one definition behind every search, the MCP server and memory. It never reads a file: leaving a file out
because of what it holds would tell something about its contents.
"""

import re
from collections.abc import Sequence

_FLAGS = re.VERBOSE | re.DOTALL

# A quick test that every secret file passes and most others fail, since a search asks about each file of a tree.
# It is made on the path with a slash before it.
_SIGNS = (
    *(r"/[._#]", r"\.[ejkpt][nkepf18]", r"\.kdbx", r"env\.", "id_", "key"),
    *("secret", "credential", "account", "kube", "pgpass", "auth", "adminsdk"),
)
_CANDIDATE = re.compile("|".join(_SIGNS))

# What editors and people add to the name of a copy: `.env~`, `#.env#`, `id_rsa.bak`, `.npmrc.2`.
_COPY_SUFFIX = re.compile(r"(?: [~\#] | [.-] (?:bak|backup|old|orig|save|copy|sw[op]|tmp|\d{1,14}) ){1,4} \Z", _FLAGS)

_TEMPLATE = re.compile(
    r"""
      .* [._-] (?:example|sample|template|tmpl|tpl|dist|defaults|schema) (?:\.(?:json|ya?ml|toml|tfvars))?
    | \.? (?:example|sample|template) \.env
    """,
    _FLAGS,
)
_PUBLIC = re.compile(
    r"""
      .* \. (?:pub|md|rst|d\.ts)
    | (?: cacert | ca-bundle | ca-certificates | (?:full)?chain | (?:.*[._-])? pub(?:lic)? (?:[_-]?key)? ) \.pem
    | known_hosts | authorized_keys
    """,
    _FLAGS,
)
_SOURCE_CODE = re.compile(
    r""".* \. (?: [cm]?[jt]sx? | vue | svelte | astro | pyi? | rb | php | go | rs | java | kts? | scala | swift | dart
                | c | h | [ch]pp | cc | cs | exs? | lua | zig | nix | html | s?css )""",
    _FLAGS,
)

# Secret whatever the extension: Symfony keeps its real settings in `.env.local.php`.
_DOTENV = re.compile(r"\.{1,2} (?: env | envrc | flaskenv | dev\.vars | secrets? ) (?: [\W_\d] .* )?", _FLAGS)
_SECRET_NAME = re.compile(
    r"""
    # Environment files. The two exceptions are JavaScript, which turns up among the words of commands.
      (?! process\.env | import\.meta\.env ) .* \.env (?: \. .* )?
    | env \. (?: local | dev | development | staging | prod | production )
    # Private keys and key stores.
    | id_ (?:rsa|dsa|ecdsa|ed25519) (?: [._-] .* )?
    | ssh_host_ \w+ _key | (?: .*[_-] )? (?:deploy|private|ssh) [_-] key
    | .+ \. (?: pem | key | ppk | p8 | p12 | pfx | jks | keystore | keytab | kdbx )
    # Logins of package managers, databases and other programs.
    | [._]netrc | pgpass\.conf
    | \. (?: npmrc | pypirc | pgpass | my\.cnf | mylogin\.cnf | git-credentials | htpasswd | authinfo | dockercfg
           | s3cfg | boto | terraformrc | vault-token | vault[_-]pass(?:word)? ) (?: [._-] .* )?
    # Cloud credentials.
    | (?: .*[._] )? credentials (?:\.tfrc)? \.json
    | (?: client_secret | service[_-]?account[_-]?key ) .* \.json | service[_-]account\.json
    | .* firebase-adminsdk .* \.json
    | (?: .*\. )? kubeconfig
    | .+ \.tfstate | .+ \.tfvars (?:\.json)?
    # Settings that are named for what they hold: `secrets.yml`, `db-secret.yaml`, `credentials.prod.toml`.
    | (?: .*[._-] )? (?: secrets? | credentials ) (?: \.\w+ )? \. (?:ya?ml|json|toml|ini|cfg|conf|properties)
    """,
    _FLAGS,
)
_SECRET_PLACE = re.compile(
    r"""
    (?: ^ | / )
    (?: \. (?: env\.d | envrc\.d | envs | envdir | secrets | ssh | gnupg ) /
      | (?: \.(?:aws|cargo|gem)/credentials (?:\.toml)? | \.docker/config\.json | \.kube/config
          | \.streamlit/secrets\.toml | \.config/gh/hosts\.yml | opencode/(?:mcp-)?auth\.json ) \Z
    )
    """,
    _FLAGS,
)
# YAML that only refers to secrets: a Helm chart's templates, and CI workflows.
_REFERS_TO_SECRETS = re.compile(r"(?:^|/) (?: templates | \.github/workflows ) / .* \.ya?ml \Z", _FLAGS)
_WORD = re.compile(r"""[^\s'"`\[\],;:|&<>()=]+""")
_LONGEST_PATH = 4096


def is_secret(path: str) -> bool:
    """Whether a file of this path, written with forward slashes, is likely to hold secrets."""
    path = path.lower()
    if len(path) > _LONGEST_PATH or not _CANDIDATE.search(f"/{path}"):
        return False
    folder, slash, name = path.rpartition("/")
    name = _COPY_SUFFIX.sub("", name.removeprefix("#"))
    if _TEMPLATE.fullmatch(name) or _PUBLIC.fullmatch(name):
        return False
    if _DOTENV.fullmatch(name) or _SECRET_PLACE.search(folder + slash + name):
        return True
    return bool(_SECRET_NAME.fullmatch(name)) and not (_SOURCE_CODE.fullmatch(name) or _REFERS_TO_SECRETS.search(path))


def secrets_among(paths: Sequence[str]) -> list[str]:
    """Return the paths for which `is_secret` holds. Each sign is looked for in all of them at once, for speed."""
    joined = ("/" + "\0/".join(paths)).lower()
    candidates, index, counted = {}, 0, 0
    for offset in sorted(found.start() for sign in _SIGNS for found in re.finditer(sign, joined)):
        index, counted = index + joined.count("\0", counted, offset), offset
        candidates[index] = paths[index]
    return list(filter(is_secret, candidates.values()))


def named_in(command: str) -> bool:
    """Whether one of the words of a command or a path names a secret file."""
    return any(is_secret(word.replace("\\", "/")) for word in _WORD.findall(command))
