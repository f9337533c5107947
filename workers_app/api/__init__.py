"""The phones' REST API, under /api/v1/phone/. docs/phone-protocol.md describes it."""
