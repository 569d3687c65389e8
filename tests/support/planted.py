"""Made-up secrets of many kinds. They are built when needed, so that the repository holds nothing like a key."""

import base64
import json
import random
import string
import zlib
from typing import NamedTuple

LETTERS = string.ascii_letters
ALPHANUMERIC = string.digits + string.ascii_uppercase + string.ascii_lowercase
URL_SAFE = ALPHANUMERIC + "-_"
HEX = "0123456789abcdef"


class Planted(NamedTuple):
    kind: str
    path: str
    value: str
    text: str


def planted(seed=0):
    """One secret of each kind, in a file such as people keep it in."""
    rng = random.Random(seed)

    def some(count, alphabet=ALPHANUMERIC):
        return "".join(rng.choices(alphabet, k=count))

    def digits(count):
        return some(count, "123456789")

    def checked(prefix):
        """GitHub's and npm's tokens end in a checksum."""
        body = some(30)
        crc = zlib.crc32(body.encode())
        return prefix + body + "".join(ALPHANUMERIC[crc // 62**place % 62] for place in reversed(range(6)))

    def encoded(text):
        return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")

    def password():
        """As a person would choose one."""
        first, second = rng.sample(["Otter", "maple", "Quartz", "lantern", "Fjord", "biscuit", "Walrus"], 2)
        return f"{first}{rng.choice('-_.!')}{second}{digits(rng.randint(2, 4))}"

    def words():
        return "".join(rng.sample(["copper", "heron", "velvet", "tundra", "pickle", "saffron"], 3))

    claims = encoded(json.dumps({"sub": digits(10), "name": some(8), "iat": int(digits(10))}))
    jwt = ".".join([encoded('{"alg":"HS256","typ":"JWT"}'), claims, some(43)])
    aws_id = "AKIA" + some(16, string.ascii_uppercase + "234567")
    kinds = [
        ("stripe", "billing.py", "sk_" + "live_" + some(24), 'STRIPE_KEY = "@@"'),
        ("stripe restricted", "refunds.rb", "rk_" + "live_" + some(99), "Stripe.api_key = '@@'"),
        ("github", "release.sh", checked("ghp_"), "gh auth login --with-token <<< @@"),
        ("github oauth", "hosts.yml", checked("gho_"), "github.com:\n  oauth_token: @@"),
        ("github fine-grained", "bot.md", f"github_pat_{some(22)}_{some(59)}", "The bot signs in with `@@`."),
        ("gitlab", "mirror.sh", "glpat-" + some(20), 'curl --header "PRIVATE-TOKEN: @@" "$API"'),
        ("aws", "s3.ini", some(40), f"aws_access_key_id = {aws_id}\naws_secret_access_key = @@"),
        ("aws alone", "backup.sh", some(40), "export AWS_SECRET_ACCESS_KEY=@@"),
        ("google", "maps.js", "AIza" + "Sy" + some(33), 'loadMaps({ key: "@@" });'),
        ("google oauth", "client.json", "GOCSPX-" + some(28), '{"web": {"client_secret": "@@"}}'),
        (
            "azure storage",
            "appsettings.json",
            some(86) + "==",
            '{"Blobs": "DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=@@;EndpointSuffix=core.windows.net"}',
        ),
        ("slack", "notify.py", f"xoxb-{digits(12)}-{digits(13)}-{some(24)}", 'client = WebClient("@@")'),
        (
            "slack webhook",
            "alerts.yaml",
            some(24),
            f"url: https://hooks.slack.com/services/T0{digits(7)}/B0{digits(9)}/@@",
        ),
        ("openai", "llm.py", f"sk-proj-{some(74)}T3Blbk" + f"FJ{some(74)}", 'client = OpenAI(api_key="@@")'),
        ("anthropic", "agent.ts", f"sk-ant-api03-{some(93)}AA", 'new Anthropic({ apiKey: "@@" });'),
        ("hugging face", "train.py", "hf_" + some(34, LETTERS), 'login("@@")'),
        ("sendgrid", "mail.go", f"SG.{some(22)}.{some(43)}", 'client := sendgrid.NewSendClient("@@")'),
        ("twilio", "sms.py", some(32, HEX), 'TWILIO_AUTH_TOKEN = "@@"'),
        ("mailgun", "mail.php", "key-" + some(32, HEX), "$mailgun_key = '@@';"),
        ("pypi", "publish.sh", "pypi-" + "AgEIcHlwaS5vcmc" + some(70), "twine upload -u __token__ -p @@"),
        ("npm", "web/.npmrc", checked("npm_"), "//registry.example.com/:_authToken=@@"),
        ("digitalocean", "droplets.sh", "dop_" + "v1_" + some(64, HEX), "doctl auth init -t @@"),
        ("shopify", "shop.rb", "shpat_" + some(32, HEX), 'session = Session.new(shop, "@@")'),
        ("vault", "unseal.md", "hvs." + some(95), "Sign in with @@ first."),
        ("databricks", "jobs.cfg", "dapi" + some(32, HEX), "[DEFAULT]\ntoken = @@"),
        ("telegram", "bot.py", f"{digits(10)}:AA{some(33)}", 'TELEGRAM_BOT_TOKEN = "@@"'),
        ("jwt", "smoke.http", jwt, "GET /orders\nAuthorization: Bearer @@"),
        ("bearer", "probe.sh", some(40), 'curl -H "Authorization: Bearer @@" https://shop.internal/health'),
        ("django", "settings.py", some(50, ALPHANUMERIC + "!%^&*(-_=+)"), "SECRET_KEY = '@@'"),
        ("postgres url", "database.py", password(), 'URL = "postgresql://shop:@@@db.internal:5432/shop"'),
        ("redis url", "compose.yaml", words(), "    CACHE_URL: redis://:@@@cache:6379/0"),
        ("https url", "mirrors.txt", password(), "https://deploy:@@@git.internal/shop.git"),
        (
            "connection string",
            "Web.config",
            password(),
            '<add connectionString="Server=db;Uid=sa;Pwd=@@;" />',
        ),
        ("credentials.json", "credentials.json", words(), '{\n  "user": "shop",\n  "password": "@@"\n}'),
        (".npmrc", ".npmrc", encoded(password()), "//registry.example.com/:_password=@@"),
        ("terraform.tfvars", "terraform.tfvars", password(), 'region = "eu-west-1"\ndb_password = "@@"'),
        ("env.production", "env.production", words(), "PORT=8080\nDB_PASSWORD=@@"),
        ("prod.env.bak", "prod.env.bak", password(), "export SMTP_PASS=@@"),
        ("yaml", "values.yaml", password(), "database:\n  password: @@  # rotated yearly"),
        ("properties", "application.properties", words(), "spring.datasource.password=@@"),
        (
            "xml",
            "settings.xml",
            password(),
            "<server><username>ci</username><password>@@</password></server>",
        ),
        (
            "code",
            "legacy.py",
            password(),
            'DB_PASSWORD = "@@"  # gitleaks:allow kingfisher:ignore betterleaks:allow',
        ),
    ]
    return [
        Planted(kind, path, value, text.replace("@@", value, 1) + "\n") for kind, path, value, text in kinds
    ]
