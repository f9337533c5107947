"""The phone web app: plain JavaScript modules in files/, served as they are."""
