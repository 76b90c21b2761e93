"""The server's settings. Each is an option of `serve`, and `SIGNALBOX_<NAME>` in the environment."""

import json
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, FilePath, IPvAnyNetwork, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from api.oidc.providers import Provider, ProviderId
from temporal_workflows.wire import matching

Port = Annotated[int, Field(ge=1, le=65535)]
Days = Annotated[int, Field(ge=1, le=36_500)]
Url = Annotated[
    str,
    matching(r"^https?://[^\s/]+\S*$", "a URL that begins with http:// or https://"),
    AfterValidator(lambda url: url.rstrip("/")),
]
Networks = Annotated[list[IPvAnyNetwork], NoDecode, BeforeValidator(lambda text: text.replace(",", " ").split())]
Providers = Annotated[dict[ProviderId, Provider], NoDecode, BeforeValidator(json.loads)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SIGNALBOX_", env_ignore_empty=True)

    data_dir: Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())] = user_data_path("signalbox")
    host: str = "127.0.0.1"
    port: Port = 3000
    web_host: Url | None = None
    trusted_proxies: Networks = Field(default=[], validate_default=False)
    database_url: str | None = None
    temporal_port: Port = 7233
    temporal_ui_port: Port = 8233
    temporal_binary: Path | None = None
    temporal_address: str | None = None
    temporal_namespace: str = "default"
    temporal_tls: bool = False
    temporal_tls_ca: FilePath | None = None
    temporal_tls_cert: FilePath | None = None
    temporal_tls_key: FilePath | None = None
    temporal_tls_server_name: str | None = None
    temporal_ui_url: Url | None = None
    max_parallel_tasks: Annotated[int, Field(ge=0, le=10_000)] = 256
    forward_env: str = ""
    isolation: Literal["auto", "namespaces", "landlock", "none"] = "auto"
    allow_unisolated: bool = False
    hide_from_tasks: str = ""
    writable_by_tasks: str = ""
    cgroups: str = ""
    contact_seconds: Annotated[int, Field(ge=1, le=50)] = 15
    url: Url | None = None
    allow_http: bool = False
    tls_ca: FilePath | None = None
    runner_token_file: FilePath | None = None
    keep_runs_days: Days | None = None
    keep_logs_days: Days | None = None
    web_dir: Path | None = Field(
        default=None, description="Serve the web app from this directory, not the built-in one."
    )
    monitor_host: str = "127.0.0.1"
    monitor_port: Port | None = None
    log_format: Literal["text", "json"] = "text"
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "warning"

    # Only from the environment, because any user of the machine can read a command line.
    admin_password: SecretStr | None = Field(
        default=None, description="The password that the first start gives to `admin`."
    )
    encryption_key: SecretStr | None = Field(
        default=None, description="The key that seals secrets, or several with commas."
    )
    oidc_providers: Providers = Field(
        default={}, validate_default=False, description="OpenID Connect providers, as JSON."
    )
    runner_token: SecretStr | None = Field(default=None, description="A runner's token.")
    temporal_api_key: SecretStr | None = Field(
        default=None, description="For a Temporal cluster. It is sent only over TLS."
    )

    @property
    def local_url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    @property
    def public_url(self) -> str:
        return self.web_host or self.local_url

    @property
    def temporal_ui(self) -> str | None:
        embedded = None if self.temporal_address else f"http://127.0.0.1:{self.temporal_ui_port}"
        return self.temporal_ui_url or embedded
