"""The base of everything that is stored or sent: immutable, and checked when it is made."""

from typing import Annotated, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError

Name: TypeAlias = Annotated[str, Field(min_length=1, max_length=300)]


class Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )


def first_fault(error: ValidationError) -> str:
    """Where the first fault lies and what it is, without the value that was given."""
    fault = error.errors()[0]
    what = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
    where = ".".join(map(str, fault["loc"]))
    return f"{where}: {what}" if where else what
