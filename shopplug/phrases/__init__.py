"""What shoppers read, in their language. Each TOML file here covers one area."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

LANGUAGES = ("en", "de", "fr", "es", "it", "nl")


@cache
def _shipped() -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {language: {} for language in LANGUAGES}
    for file in files(__name__).iterdir():
        if file.name.endswith(".toml"):
            for language, groups in tomllib.loads(file.read_text("utf-8")).items():
                for group, texts in groups.items():
                    found[language] |= {f"{group}.{k}": v for k, v in texts.items()}
    return found


def phrases(locale: str, overrides: Mapping[str, str]) -> dict[str, str]:
    """Every phrase by key, such as `title.product`, falling back to English.

    An override named `de.title.product` holds for German only, and one named
    `title.product` for every language.
    """
    language = locale.replace("-", "_").partition("_")[0].lower()
    prefix = f"{language}."
    own = {
        k.removeprefix(prefix): v for k, v in overrides.items() if k.startswith(prefix)
    }
    return {**_shipped()["en"], **_shipped().get(language, {}), **overrides, **own}


def reason(words: Mapping[str, str], source: str, because: str) -> str:
    # Not str.format: an override is the merchant's text, not a program.
    return words[f"reason.{source}"].replace("{product}", because)
