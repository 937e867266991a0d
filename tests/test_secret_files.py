import pytest

from ocbb import secret_files

SECRET = """
    .env a/.env.local prod.env .ENV .env-prod .env_old .env~ .env2 #.env# .env.swp .env.bak .env.local.php .envrc
    .envrc.local .env.d/db a/.envs/.production/.django cypress.env.json .dev.vars .dev.vars.staging .flaskenv .secrets
    id_rsa keys/id_ed25519 id_ecdsa_sk id_rsa.bak .ssh/work ssh_host_rsa_key server.pem tls/server.key a.pem~ a.p12
    a.pfx a.ppk a.p8 a.jks a.keystore a.keytab a.kdbx .npmrc .npmrc.bak .netrc _netrc .pgpass pgpass.conf .pypirc
    .git-credentials .htpasswd /home/a/.aws/credentials .docker/config.json .kube/config kubeconfig credentials.json
    client_secret_1.json service-account.json terraform.tfstate terraform.tfstate.backup .streamlit/secrets.toml
    .local/share/opencode/auth.json .my.cnf env.production deploy_key ci/github-deploy-key private_key
    shop-firebase-adminsdk-a1b2.json config/secrets.yml k8s/db-secret.yaml secrets.prod.json credentials.toml
    secrets.yml.bak terraform.tfvars prod.auto.tfvars terraform.tfvars.json
""".split()  # noqa: SIM905
PLAIN = """
    .env.example .env.sample .env.local.template .env.dist example.env .envrc.example .dev.vars.example .npmrc.example
    config/prod.env.ts vite.env.d.ts env.py environment.yml .environment .envoy/a .env/lib/site.py process.env.HOME
    id_rsa.pub id_rsa_test.go .ssh/known_hosts cacert.pem public.pem pem.go key.py keys.json credentials.py secrets.py
    docs/.env.md .gitignore .github/workflows/a.yml package.json serviceaccount.yaml
    env.production.ts env.example deploy_key.pub private_key.go ssh_key/main.tf secrets.example.yml secrets.yml.dist
    terraform.tfvars.example terraform.example.tfvars chart/templates/secret.yaml .github/workflows/scan-secrets.yml
    secretary.json secrets.tf
""".split()  # noqa: SIM905


def test_secret_files_are_told_from_source_and_templates():
    assert [name for name in SECRET if not secret_files.is_secret(name)] == []
    assert [name for name in PLAIN if secret_files.is_secret(name)] == []


@pytest.mark.parametrize(
    "command", ["cat .npmrc|head", "git show HEAD:.env", "run --env-file=.env.prod", 'x "a/id_rsa"']
)
def test_a_command_can_name_one(command):
    assert secret_files.named_in(command)
    assert not secret_files.named_in("grep -r process.env.PORT src .env.example")
