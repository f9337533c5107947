"""The offloading game (Zhan et al., 2020). A solver takes a `Game` and returns each upload."""
