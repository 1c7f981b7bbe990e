"""The JSON Schema of scenario files, with which an editor completes keys and marks slips."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from roadster.scenario.metrics import METRICS
from roadster.scenario.model import FORMAT, Scenario


class _Generator(GenerateJsonSchema):
    def encode_default(self, dft: Any) -> Any:
        return {} if isinstance(dft, dict) else super().encode_default(tuple(dft) if isinstance(dft, tuple) else dft)


def json_schema() -> dict[str, Any]:
    """The schema of one file. A file may extend another, so no key is required and `false` may remove any."""
    schema = Scenario.model_json_schema(schema_generator=_Generator)
    tables = schema["$defs"]
    properties = schema["properties"]
    properties["extends"] = {"type": "string", "description": "A scenario, URDF file or example to start from."}
    switches = {"collisions": {"type": ["boolean", "object"]}, "self_collisions": {"type": "boolean"}}
    properties["urdf"] = {"type": "object", "properties": switches, "description": "How a URDF file is read."}
    properties["format"] = {"const": FORMAT}
    properties["parameters"]["additionalProperties"] = {
        "anyOf": [{"type": ["number", "string"]}, properties["parameters"]["additionalProperties"]]
    }
    tables["Body"]["properties"]["requirements"] = {
        "type": "object",
        "additionalProperties": {"$ref": "#/$defs/Requirement", "description": "One of the body's measures"},
        "properties": {
            metric: {"$ref": "#/$defs/Requirement", "description": f"{meaning} ({unit})" if unit else meaning}
            for metric, (unit, meaning) in METRICS.items()
        },
    }
    built_in = {"requirements": {"propertyNames": {"enum": list(METRICS)}}}
    tables["Body"] |= {"if": {"required": ["measures"]}, "else": {"properties": built_in}}
    schema["description"] = "A scenario file for roadster."
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_for_files(schema)}


def _for_files(schema: dict[str, Any]) -> dict[str, Any]:
    """Restate pydantic's schema of a complete scenario for a partial TOML file, which has no null."""
    schema = {key: value for key, value in schema.items() if key not in ("required", "discriminator", "title")}
    if schema.get("default", 0) in (None, {}):
        del schema["default"]
    if choices := schema.pop("oneOf", None) or schema.get("anyOf"):
        schema["anyOf"] = [_for_files(choice) for choice in choices if choice != {"type": "null"}]
    if "$defs" in schema:
        schema["$defs"] = {name: _for_files(table) for name, table in schema["$defs"].items()}
    if "properties" in schema:
        schema["properties"] = {key: _removable(field) for key, field in schema["properties"].items()}
    if isinstance(schema.get("additionalProperties"), dict):
        schema["additionalProperties"] = _removable(schema["additionalProperties"])
    return schema


def _removable(field: dict[str, Any]) -> dict[str, Any]:
    field = _for_files(field)
    if field.get("type") == "boolean":
        return field
    notes = {key: field.pop(key) for key in ("description", "default") if key in field}
    return notes | {"anyOf": [*(field["anyOf"] if list(field) == ["anyOf"] else [field]), {"const": False}]}
