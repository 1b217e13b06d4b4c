import pytest

from pinlore_memory.secrets import find_secret, redact

# Invented, and assembled here so that no scanner takes this file for a leak.
NOISE = "Zq8r" + "T2mW5xKp9LbV3nYc7HdJ4sFg6AeU1iOo"
SECRETS = [
    ("GitHub token", "Use {} for releases", "ghp_" + NOISE),
    ("AWS access key", "key id {}", "AKIA" + "Z7Q2M5XK9LBV3NYC"),
    ("API key", "export it: {}", "sk-ant-api03-" + NOISE),
    ("Slack token", "{}", "xoxb-" + "1234567890-" + NOISE),
    ("Stripe key", "{}", "sk_live_" + NOISE),
    ("Google API key", "{}", "AIza" + NOISE),
    ("JSON Web Token", "{}", "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + NOISE),
    ("private key", "-----BEGIN RSA " + "PRIVATE KEY-----\n{}", NOISE),
    ("password in a URL", "postgres://shop:{}@db.internal/shop", "s3cr3tpw"),
    ("password in a URL", "redis://:{}@cache", "swordfish"),
    ("authorization token", "Authorization: Bearer {}", NOISE),
    ("assignment", "DB_PASSWORD={} make migrate", "swordfish"),
    ("assignment", 'password = "{}"', "correct horse"),
    ("assignment", '{{"apiKey": "{}"}}', NOISE),
    ("assignment", "aws_secret_access_key: {}", NOISE),
    ("assignment", "password: `{}`", "Tr0ub4dor"),
    ("assignment", "**Password:** {}", "Tr0ub4dor"),
    ("assignment", "password: str = '{}'", "swordfish"),
    ("assignment", "Server=db;Uid=sa;Pwd={};", "Tr0ub4dor"),
    ("assignment", "secret_key_base: {}", NOISE),
    ("assignment", "MAPS_KEY={}", NOISE[:20]),
    ("token in a URL", "https://{}@errors.example.invalid/1", NOISE),
    ("signed URL", "https://example.invalid/a?sv=1&sig={}", NOISE),
    ("authorization token", "Authorization: Token {}", NOISE),
    ("AWS secret key", "aws configure set aws_secret_access_key {}", NOISE + "/abc"),
    ("private key", "{}", "AGE-SECRET-" + "KEY-1" + NOISE.upper() * 2),
    ("password", "<password>{}</password>", "swordfish"),
    ("password or key", "The staging password is {}.", "hunter22"),
    ("password in a command", "curl -u ada:{} localhost", "swordfish"),
    ("password in a command", "mysql -u root -p{} shop", "swordfish"),
]


@pytest.mark.parametrize(("kind", "sentence", "value"), SECRETS)
def test_a_secret_is_named_by_kind_and_redacted(kind, sentence, value):
    text = sentence.format(value)
    assert kind in find_secret(text)
    assert value not in redact(text)
    assert find_secret(redact(text)) is None


def test_the_maintained_detectors_add_vendor_formats():
    assert find_secret("0123456789abcdef" * 2 + "-us12") == "a Mailchimp key"


@pytest.mark.parametrize(
    "text",
    [
        "Reverted in 2ac89889f4cc330eabd50f295dcef02828522c69",
        "Tenant 123e4567-e89b-12d3-a456-426614174000 is the demo one",
        "Never log the password or the token",
        "The password is hashed with argon2id; the token is base64 text",
        "password: must be at least twelve characters",
        'password = os.environ["DB_PASSWORD"]',
        "api_key=settings.API_KEY, token=get_token()",
        "Set DB_PASSWORD=$SECRET or API_KEY=<your key>",
        "postgres://user:password@localhost/db or https://user:${TOKEN}@host/repo",
        'token_type="bearer", max_tokens=4096, secret_key=None',
        "Clone git@example.com:acme/shop.git at http://localhost:8080/@types",
        "Access token: 3600s, refresh token: 30days, page token: base64url, secret: HMAC-SHA256",
        "The secret: `k8s/prod-db-2`. The password: `DB_PASSWORD`. The token: `required`",
        "cache_key=user123profile4567, SORT_KEY=created_at, PRIMARY_KEY=id",
        "Open http://localhost:8080?by=@ada",
        "Pin pkg@1.2.3 since 2026-12-25; the id is 1798170643960",
        "sk-learn-is-not-a-key-at-all, and TestHttp2ClientRetriesOnConnectionReset passes",
    ],
)
def test_hashes_names_and_prose_are_left_alone(text):
    assert find_secret(text) is None
    assert redact(text) == text


@pytest.mark.parametrize(
    "value", ["ada@example.invalid", "+44 20 7946 0958", "(555) 010-4477", "4111 1111 1111 1111", NOISE]
)
def test_personal_data_and_random_tokens_are_redacted(value):
    assert redact(f"It was {value}, they said") == "It was [redacted], they said"
