"""The phones' side: their REST API, the phone web app and the Python phone client."""
