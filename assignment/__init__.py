"""Decides who does which task. It needs no Django.

    pools, solution, reasons, effort, geo   the model: what goes into a round and what comes out
    travel/                                 how far and how long: great circles, or streets
    offers, idle                            one round's decision
    routing, plan_check                     any route's legs and times; the rules that a plan keeps
    policies/                               the ways to make a plan, by name
    planner/                                the route search
    pricing/                                the network's observation, action and weights
    simulator, behaviour, scenario, score   a live day, and what it was worth
    comparison, intervals                   policies on paired seeds, and the uncertainty of means
    cities, checkins, street_days, drawing  days to play, and a picture of a plan
    training/                               learning prices in the simulator
    offline/                                learning from a campaign's logs

The web process loads neither numba nor torch, so no `__init__` here imports either.
"""
