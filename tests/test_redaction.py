import pytest

from ocbb import redaction

VALUE = "a1B2c3D4e5F6g7H8i9J0k1L2"


@pytest.mark.parametrize(
    "form",
    [
        "see sk-ant-{}.",
        "ghp_{}",
        "eyJhbGciOiJI.eyJzdWIiOiIx.{}",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
        "export MY_API_KEY={}",
        '"apiKey": "two words {}"',
        '{{\\"password\\":\\"{}\\"}}',
        "password: '{}'",
        "Authorization: Bearer {}",
        "https://example.invalid/mcp?tools=a&exaApiKey={}&b=1",
        "postgres://me:{}@db/x",
        "run --api-key {}",
        '"--token",\n    "{}"',
        "SECRET_KEY_BASE={}",
        "TOKEN_20240101={}",
        "DB_PASSWORD_PROD={0} API_KEY_2={0} MYSQL_PWD={0}",
        "Server=db;Pwd={};",
        "'password' => '{}'",
        'apiKey := "{}"',
        'API_KEY: string = "{}"',
        "<password>{}</password>",
        "curl -H 'X-Api-Key: {0}' -u admin:{0} https://example.invalid",
        "curl -d done https://hooks.slack.com/services/T0/B0/{}",
        "https://discord.com/api/webhooks/12/{}",
        "xai-{0} whsec_{0} ya29.{0} SG.{0}.{0}",
        "machine example.invalid login me password {}",
        "machine db\n  login me\n  password {}\n",
        "default login me password {}",
        "3#abcd|  password {}",
        "db.example.invalid:5432:shop:me:{}",
        "*:*:*:postgres:{}",
        "mysql -u root -P 3306 -p{} shop",
        "mysqldump -h db \\\n  -p'two {}' shop",
        "docker login -u me -p {} example.invalid",
        "echo {} | docker login -u me --password-stdin",
        "sshpass -p {0} ssh a; redis-cli -h a -a {0}; sqlcmd -U sa -P {0}; mongosh -u a -p {0}",
        "aws configure set aws_secret_access_key {}",
        "CREATE USER a IDENTIFIED BY '{0}'; ALTER ROLE a WITH PASSWORD '{0}'",
        "    client-key-data: {}==",
        "  .dockerconfigjson: {}",
        "The password is {}.",
        "the password for the staging database is `two {}`",
        "my API key is {}",
        "os.environ['API_TOKEN'] = '{}'",
        "define('DB_PASSWORD', '{0}'); os.Setenv(\"API_KEY\", \"{0}\")",
        "**Password:** {0} and **Token**: {0}",
        "| Password | `{}` |",
        "- name: DB_PASSWORD\r\n  value: {}",
        '{{"name": "API_KEY", "value": "{}"}}',
        "db:\n  password: |\n    {0}\n    {0}\n  port: 1",
        "keytool -storepass {0} -keypass {0}",
        "requirepass {0}\nredis-server --requirepass {0}",
        "htpasswd -bc users me {0} && htpasswd -nb me {0}",
        "kubectl create secret generic a --from-literal=db={0} --from-literal=b='{0}'",
        "gh secret set A --body {0}; echo {0} | gh secret set B",
        "echo {0} | sudo -S ls; echo 'me:{0}' | chpasswd",
    ],
)
def test_secrets_are_found_and_masked(form):
    text = form.format(VALUE)
    assert redaction.find(text) is not None
    assert VALUE not in (masked := redaction.redact(text))
    assert redaction.redact(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        '"Authorization": "Bearer {env:KEY}"',
        'curl -H "Authorization: Bearer $TOKEN" --token "$T"',
        "the token is kept in task-runner-configuration-2024-file",
        '"oauth": false, "max_tokens": 4096, "path": "/a/b", "author": "someone"',
        "if key == other: pass",
        "keys.map(key => key.name); key := next(rows)",
        "PWD=/home/a TOKEN_LIMIT=4096 PASSWORD_FILE=/run/secrets/db <key>CFBundleName</key>",
        'docker run -u 1000:1000 image; curl -u "me:$PASSWORD" https://example.invalid',
        "http://localhost:3000/a@b",
        "SORT_KEY=name GOOGLE_APPLICATION_CREDENTIALS=./sa.json SSH_KEY=~/.ssh/work TLS_KEY=/etc/tls/a.pem",
        "mysql -u root -p shop; mysql -P3306; docker run -p 80:80 a; docker run mongo -p 27017:27017; mkdir -p a",
        "The password is incorrect. If the password is too short, or the password was changed, the key is missing.",
        "the default login and password are in the manual\npassword reset\n\tpassword string",
        "PRIMARY_KEY=user_id; row['key'] = other; define('DB_PASSWORD', getenv('A')); htpasswd -c users me",
        "- name: DB_PASSWORD\n  valueFrom: a\n- name: TOKEN_LIMIT\n  value: 4096\n- name: key\n  value: colour",
        "| password | string |\n| password | varchar(255) |\nset requirepass first; echo a | sudo -s",
        "2001:4860:abcd:ef01:2345::1 aa:11:22:bb:cc:dd a.py:1234:5:E501:long",
    ],
)
def test_references_and_plain_text_are_left_alone(text):
    assert redaction.redact(text) == text


def test_scrub_knows_the_environments_values(monkeypatch):
    monkeypatch.setenv("EXA_API_KEY", VALUE)
    assert redaction.scrub(f"rejected {VALUE}") == "rejected [redacted]"


def test_a_value_that_looks_like_a_type_is_masked_unless_a_quoted_one_follows():
    assert redaction.redact("password: hunter2 = the old one") == "password: [redacted] = the old one"


def test_a_password_that_is_a_plain_word_is_masked():
    assert redaction.redact("the password is swordfish and so on") == "the password is [redacted] and so on"


@pytest.mark.parametrize(
    "form",
    [
        "./.env:SHOP={}",
        "my app/.env-prod:3:SHOP={}",
        "./.env-2-SHOP={}",
        "./.env-SHOP={}",
        "HEAD~1:.env:SHOP={}",
        "C:\\app\\.env:SHOP={}",
        ".ssh/id_rsa:{}",
        ".env\n1:SHOP={0}\n--\n7-MORE={0}\n",
        "/app/.npmrc:\r\n  Line 1: {}\r\n",
        "==> .env <==\nA={0}\n\n{0}\n==> a.py <==",
        "diff --git a/.env b/.env\n@@ -1 +1 @@\n+SHOP={}\ndiff --git a/a.py b/a.py",
    ],
)
def test_scrub_masks_what_is_quoted_from_a_secret_file_and_nothing_after_it(form):
    rest = "\na.py:1:kept\n.env.example:SHOP=kept\n.env: this file is kept"
    masked = redaction.scrub(form.format(VALUE) + rest)
    assert VALUE not in masked
    assert masked.endswith(rest)


def test_variables_in_a_commands_output_lose_their_values():
    masked = redaction.mask_variables('SHOP=one\nexport B_2="two\nlines"\n3:MORE=three\nx=1\nA == B')
    assert masked == "SHOP=[redacted]\nexport B_2=[redacted]\n3:MORE=[redacted]\nx=1\nA == B"
