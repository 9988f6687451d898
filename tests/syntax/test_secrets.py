"""Plants credentials of many shapes, and looks for them in every byte that a scan leaves."""

import hashlib
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count

import pyarrow.parquet as pq
import pytest

from graphs import read_graph, write_files
from stratagraph.model import expressions as ex
from stratagraph.model.languages import language_of
from stratagraph.syntax.extraction import extract
from stratagraph.syntax.secret_names import secrecy
from stratagraph.syntax.secrets import looks_like_password, mask, mask_setting, suspects_among
from syntax.passwords import stored_facts

# `WEAK` becomes a password that only its name gives away, and `STRONG` a generated key.
PLANTED = {
    "app/main.py": """
import os, requests, psycopg2
from pydantic import Field, SecretStr
from requests.auth import HTTPBasicAuth
PASSWORD = "WEAK"
SECRET_KEY: str = r'WEAK'
DB_PASS = b"WEAK"
API_TOKENS = ["WEAK", "WEAK"]
NAMELESS = "STRONG"
VENDORS = ["ghp_STRONG", "sk_live_STRONG", "xoxb-WEAK-WEAK", "eyJhbGciOiJI.eyJzdWIiOiIx.WEAK"]
PEM = '''-----BEGIN RSA PRIVATE KEY-----
WEAK
-----END RSA PRIVATE KEY-----'''
class Settings:
    client_secret: str = Field(default="WEAK")
    api_key = SecretStr("WEAK")
    def __init__(self, user="me", password="WEAK"):
        self.token = "WEAK"
def connect(host, password): pass
def run(password, config):
    connect("db", "WEAK")
    pwd = "WEAK"
    config["secret"] = "WEAK"
    if password == "WEAK": pass
    os.getenv("DB_PASSWORD", "WEAK")
    os.environ.get("JWT_SECRET", default="WEAK")
    os.getenv("API_TOKEN") or "WEAK"
    psycopg2.connect("host=db user=me password=WEAK dbname=shop", pwd)
    psycopg2.connect("postgresql://me:WEAK@db:5432/shop").cursor().execute(
        "INSERT INTO users (name, password) VALUES ('ann', 'WEAK')")
    requests.get("https://me:WEAK@api.example.com/a?api_key=WEAK&page=1")
    requests.get(f"https://me:WEAK@{config}/a?sig=WEAK", auth=("me", "WEAK"))
    requests.get("https://example.com/b", auth=HTTPBasicAuth("me", "WEAK"))
    requests.post("https://hooks.slack.com/services/T0/B0/WEAK", headers={"X-Api-Key": "WEAK"})
    requests.get("https://example.com/hook/STRONG", headers={"X-Other": "Bearer WEAK"})
    requests.get(os.environ["PARTNER_URL"] + "/c", data='{"password": "WEAK"}')
    os.system("tool --password WEAK --token=WEAK")
""",
    "web/api.ts": """
export const apiKey = `WEAK`;
const options = { password: 'WEAK', headers: { Authorization: 'Basic WEAK' } };
export class Client {
  private readonly secret: string = "WEAK";
  constructor(private token = "WEAK") {}
  send(password: string = 'WEAK') {
    const key = process.env.JWT_SECRET || "WEAK";
    jwt.sign({}, "WEAK", key);
    if (password === "WEAK") return;
    return fetch("https://example.com/a?access_token=WEAK");
  }
}
export const mongo = "mongodb+srv://me:p@ss/WEAK@cluster.example.com/shop";
""",
    "php/app.php": """<?php
const ADMIN_PASSWORD = 'WEAK';
define('DB_PASSWORD', 'WEAK');
class App {
  private string $apiKey = "WEAK";
  function __construct(private $secret = 'WEAK') { $this->token = 'WEAK'; }
  function run($password = 'WEAK') {
    $token = 'WEAK';
    $options['password'] = 'WEAK';
    if ($password === 'WEAK') { return; }
    new PDO('mysql:host=db', 'me', 'WEAK');
    send(['password' => env('DB_PASSWORD', 'WEAK')], "amqp://guest:WEAK@broker/", $token, $options);
  }
}
""",
    "go/main.go": """
package main
import ("net/http"; "os")
const adminPassword = "WEAK"
var jwtKey = []byte("WEAK")
var dsn = `me:WEAK@tcp(db:3306)/shop`
type Config struct { Password string `env:"PASSWORD" envDefault:"WEAK"` }
func main() {
  r, _ := http.NewRequest("GET", "amqp://guest:WEAK@broker/", nil)
  r.SetBasicAuth("me", "WEAK")
  r.Header.Set("X-Auth-Token", "WEAK")
  secret := os.Getenv("S")
  if secret == "" { secret = "WEAK" }
  if secret != "WEAK" { return }
  use(Config{Password: "WEAK"}, secret)
}
""",
    "kotlin/App.kt": """
const val PASSWORD = "WEAK"
class App(@Value("\\${db.password:WEAK}") val given: String, val apiKey: String = "WEAK") {
  val secret by lazy { "WEAK" }
  fun run(password: String = "WEAK") {
    val token = "WEAK"
    DriverManager.getConnection("jdbc:mysql://db/shop?user=me&password=WEAK", "me", "WEAK")
    connect(user = "me", password = "WEAK")
    factory.password = "WEAK"
    if (password == "WEAK") return
    properties["sasl.password"] = "WEAK"
    configure(mapOf("sasl.password" to "WEAK"))
  }
}
""",
    "outline/app.cpp": """
#define PASSWORD "WEAK"
#define LOG_IN(user) log_in(user, "WEAK")
struct App { const char *secret = "WEAK"; };
void run(const char *password = "WEAK") { connect("postgres://me:WEAK@db/shop"); }
""",
    "outline/app.dart": "class App { final password = 'WEAK'; void run([token = 'WEAK']) {} }\n",
    "outline/App.scala": 'class App(token: String = "WEAK") { val password = s"WEAK" }\n',
    "outline/App.swift": 'class App {\n  let password = "WEAK"\n}\n',
    "java/App.java": """
class App {
  private static final String PASSWORD = "WEAK";
  char[] passphrase = "WEAK".toCharArray();
  @Value("${jwt.secret:WEAK}") String signer;
  App(@Value("${db.password:WEAK}") String given) {}
  void run() {
    DriverManager.getConnection("jdbc:mysql://db/shop?user=me&password=WEAK", "me", "WEAK");
    factory.setPassword("WEAK");
    if (password == "WEAK") return;
    user.getPassword().equals("WEAK");
    properties.put("sasl.password", "WEAK");
    open("jdbc:oracle:thin:me/WEAK@db:1521/shop");
    statement.execute("CREATE USER ann IDENTIFIED BY 'WEAK'");
  }
}
""",
    "net/Program.cs": """
class Program {
  const string ClientSecret = @"WEAK";
  public string ApiKey { get; set; } = "WEAK";
  void Run(string token = "WEAK") {
    Open("Server=db;Database=shop;User Id=sa;Password=two WEAK;Encrypt=false");
    Open("Endpoint=sb://bus.example.com/;SharedAccessKeyName=root;SharedAccessKey=WEAK=");
    Open("AccountName=a;AccountKey=$WEAK!;");
    new NetworkCredential("me", "WEAK");
    if (token == "WEAK") return;
    new AuthenticationHeaderValue("Bearer", "WEAK");
    new SymmetricSecurityKey(Encoding.UTF8.GetBytes("WEAK"));
    new Factory { UserName = "me", Password = "WEAK" };
    builder.WithEnvironment("DB_PASSWORD", "WEAK");
  }
}
""",
    "rust/src/lib.rs": """
static API_KEY: &str = "WEAK";
struct Config { #[arg(long, default_value = "WEAK")] password: String }
lazy_static! { static ref SECRET: String = String::from("WEAK"); }
static JWT_SECRET: LazyLock<String> = LazyLock::new(|| "WEAK".to_owned());
fn default_password() -> String { "WEAK".into() }
fn run() {
    let password = "WEAK".to_string();
    let a = env::var("DB_PASSWORD").unwrap_or("WEAK".into());
    let b = env::var("DB_PASSWORD").unwrap_or_else(|_| String::from("WEAK"));
    Config { password: "WEAK".into(), token: Some(b"WEAK".to_vec()) };
    Config { secret: Secret::new("WEAK".to_string()) };
    client.get("/").bearer_auth("WEAK").basic_auth("me", Some("WEAK"))
        .header("Authorization", "Bearer WEAK");
    Options::new().password("WEAK");
    json!({"password": "WEAK"});
    c.password = "WEAK".to_owned();
    if c.password == "WEAK" {}
    assert_eq!(c.password, "WEAK");
    EncodingKey::from_secret("WEAK".as_bytes());
    format!("postgres://me:WEAK@{host}/db");
    m.insert("password", "WEAK".to_string());
    env::set_var("API_TOKEN", "WEAK");
}
""",
    "rust/src/main.rs": """
const PASSWORD: &str = "WEAK";
fn main() { let token = "WEAK"; connect("postgres://me:WEAK@db/shop", token); }
""",
    "rb/app.rb": """
class App
  API_KEY = "WEAK".freeze
  def run(password = "WEAK", secret: 'WEAK')
    @token = ENV.fetch("API_TOKEN", "WEAK")
    api_key = ENV["API_KEY"] || %q(WEAK)
    start(password: "WEAK", :secret => "WEAK", url: "postgres://me:WEAK@db/shop")
    config.password = "WEAK"
    secret == "WEAK"
  end
end
""",
    "ex/lib/app.ex": """
defmodule App do
  @secret "WEAK"
  def run(password \\\\ "WEAK"), do: start(password: "WEAK", url: "ecto://me:WEAK@db/shop")
  def open(secret \\\\ 'WEAK', token \\\\ ~s(WEAK)), do: secret == "WEAK"
  def admit("admin", "WEAK"), do: %{"api_key" => "WEAK", password: ~S|WEAK|}
  def settings(options) do
    token = System.get_env("API_TOKEN") || "WEAK"
    System.get_env("JWT_SECRET", "WEAK")
    Keyword.get(options, :password, "WEAK")
    Application.get_env(:app, :api_key, "WEAK")
    config :app, secret_key_base: "WEAK", live_view: [signing_salt: "WEAK"]
    Req.get("https://example.com/a", auth: {:bearer, "WEAK"}, headers: [{"x-api-key", "WEAK"}])
  end
end
""",
    "erl/src/app.erl": """
-module(app).
-define(PASSWORD, "WEAK").
run() -> start(#{password => <<"WEAK">>}, [{secret, "WEAK"}], "amqp://me:WEAK@broker").
-record(login, {password = "WEAK"}).
admit(admin, <<"WEAK">>) -> Token = "WEAK", #login{password = "WEAK"}.
settings(Options) ->
    proplists:get_value(password, Options, "WEAK"),
    os:getenv("DB_PASSWORD", "WEAK"),
    Options =:= "WEAK".
""",
    "app/.env": """
PARTNER_URL=https://me:WEAK@partner.example.com
export STRIPE_KEY="WEAK"
SMTP_PASS='WEAK' # WEAK
SECRET_KEY_BASE=WEAK
OTHER=STRONG
""",
    "app/Dockerfile": "FROM python\nARG TOKEN=WEAK\nENV A=1 DB_PASSWORD=WEAK\nENV API_KEY WEAK\n",
    "compose.yml": """
services:
  app:
    build: {context: app, args: [NPM_TOKEN=WEAK]}
    command: serve --with WEAK
    environment: [POSTGRES_PASSWORD=WEAK, "URL=redis://:WEAK@cache", "A=${DB_PASSWORD:-WEAK}"]
  db:
    image: mysql
    environment: {MYSQL_ROOT_PASSWORD: WEAK, RABBITMQ_DEFAULT_PASS: WEAK}
""",
    "k8s/all.yaml": """
apiVersion: v1
kind: Secret
stringData: {plain: WEAK}
---
apiVersion: v1
kind: List
items: [{kind: Secret, data: {plain: WEAK}}]
---
apiVersion: v1
kind: ConfigMap
data: {db.password: WEAK, file: "a: 1\\nplain: WEAK"}
---
apiVersion: v1
kind: Pod
spec: {containers: [{image: app, args: [WEAK], env: [{name: DB_PASSWORD, value: WEAK}]}]}
""",
    "java/application.yml": """
spring.datasource: {url: "jdbc:postgresql://db/shop?password=WEAK", password: WEAK}
jwt: {key: WEAK, secret: "${JWT:WEAK}"}
secrets: {stripe: WEAK}
headers: [{name: X-Api-Key, value: WEAK}]
""",
    "java/application-dev.properties": "spring.mail.password = WEAK\napi.key: WEAK\n",
    "java/bootstrap.yml": "password: WEAK\n  broken: [WEAK\n",
    "net/appsettings.json": """
{"ConnectionStrings": {"Db": "Host=db;Pwd=WEAK", "Cache": "cache:6379,password=WEAK,ssl=true"},
 "Jwt": {"Key": "WEAK"}, "ApiKeys": ["WEAK"]}
""",
    "web/nginx.conf": """
location /a { proxy_set_header X-Key WEAK; proxy_pass http://me:WEAK@app/; }
""",
    "db/users.sql": "CREATE USER ann WITH PASSWORD 'WEAK';\n",
}


def test_no_planted_secret_is_in_the_index_or_the_output(tmp_path):
    numbers, planted, files = count(), {}, {}
    for path, text in PLANTED.items():
        lines = []
        for line in text.split("\n"):

            def plant(found, where=f"{path}: {line}"):
                number = next(numbers)
                strong = hashlib.sha1(b"%d" % number).hexdigest()
                secret = f"hunter{number}zq" if found[0] == "WEAK" else strong
                planted[secret] = where
                return secret

            lines.append(re.sub("WEAK|STRONG", plant, line))
        files[path] = "\n".join(lines)
    root, index = tmp_path / "repository", tmp_path / "index"
    write_files(root, files)
    program = "from stratagraph_jobs.cli import main; main()"
    command = [sys.executable, "-c", program, "scan", "--root", root, "--index", index, "--json"]
    done = subprocess.run(command, capture_output=True, check=True)

    left = [done.stdout, done.stderr, stored_facts(index)]
    for path in filter(lambda each: each.is_file(), index.rglob("*")):
        left.append(path.read_bytes())
        if path.suffix == ".parquet":
            left.append(repr(pq.read_table(path).to_pylist()).encode())
        elif path.suffix == ".db":
            with closing(sqlite3.connect(path)) as db:
                for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
                    left.append(repr(db.execute(f'SELECT * FROM "{table}"').fetchall()).encode())
    everything = b"\n".join(left)

    leaked = [
        f"{secret} of {at}" for secret, at in planted.items() if secret.encode() in everything
    ]
    assert not leaked, "\n".join(leaked)
    # The search does see what code and settings say.
    assert b"Encrypt=false" in everything
    assert b"cache:6379" in everything
    assert read_graph(index).holds("ExternalService:GET https://partner.example.com/c")


@pytest.mark.parametrize(
    "text",
    [
        "/api/v1/password/reset/{token}",
        "http://orders:8080/users/ann@example.com",
        "/orders/4d2a46c7-71cb-4cf1-b5bb-b68406d9da6f",
        "/api/v1/travel2service/trips/left/G1234",
        "SELECT a.id FROM a JOIN b ON a.token=b.token WHERE password=? AND secret = :secret",
        "UPDATE users SET password=new_password, token = $1 WHERE id = %s",
        "user.password.changed",
        "20231009153249_UseEnumForOrderStatus",
        "OrderStatusChangedToAwaitingValidationV2IntegrationEvent",
        "projects/shop/topics/orders-2024-v2",
        "${token.service.url:http://tokens:8080}",
        "Basic authentication is off",
    ],
)
def test_what_rules_need_is_not_masked(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("RESET_PASSWORD", "user.reset-password"),
        ("refreshToken", "api/auth/refresh"),
        ("token", "/oauth/token"),
        ("FIND_BY_TOKEN", "SELECT * FROM sessions WHERE token = ?"),
        ("ROUTING_KEY", "orders.created"),
    ],
)
def test_a_secret_name_spares_routes_keys_and_statements(name, value):
    facts = extract(f"{name} = {value!r}".encode(), language_of("a.py"))
    assert ex.String(value) in facts.expressions


@pytest.mark.parametrize(
    "name",
    [
        "rabbit.routing-key",
        "rabbit.routing.json.key",
        "ROUTING_KEY_ORDERS",
        "PASSWORD_RESET_QUEUE",
        "queues.token-expiry",
        "auth-service.host",
    ],
)
def test_a_setting_that_names_a_place_is_kept(name):
    assert mask_setting(name, "orders.created") == "orders.created"


@pytest.mark.parametrize("name", ["routing.api-key", "ldap.binding.password.key"])
def test_a_credential_beside_a_routing_word_is_masked(name):
    assert mask_setting(name, "orders.created") == "***"


def test_every_text_that_holds_or_names_a_secret_is_a_suspect():
    planted = "\n".join(PLANTED.values()).replace("STRONG", "a1B2c3D4e5F6g7H8i9J0k1")
    planted = planted.replace("WEAK", "Tulip7!x")
    # Its lower case is longer than it is, which must not shift the texts after it.
    texts = ["İ" * 50, *planted.splitlines(), *re.split("[\"'`\n]", planted)]
    telling = {
        position
        for position, text in enumerate(texts)
        if mask(text) != text or looks_like_password(text) or secrecy(text)
    }
    suspects = set(suspects_among(texts))
    assert len(telling) > 100 and telling <= suspects
    assert len(suspects) < len(texts) * 0.7
