"""Offline learning: what-ifs and better policies from a campaign's own logs.

log, recording               what a log holds, and the log of a simulated day
trials, arms                 policies drawn at random, with exploration
traces, causalsim            how long a form would have taken another class of worker
support, validation          whether a log can tell that, and which estimator tells it best
replay, what_if              logged days played again under other conditions
dynamics, trpo, bremen       improvement in few deployments, for any continuous action
transitions, improve         from a log to a candidate for the pricing network
"""
