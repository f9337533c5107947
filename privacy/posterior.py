"""What a noisy point says about the true position, for whoever has to plan with it.

With no prior, the true position has a density proportional to exp(-d / b) around the noisy point,
where b is the Laplace scale. SPREAD, ARRIVAL_MARGIN and SHORT_SHIFT_WAIT are multiples of b.
"""

# The mean distance to a place d away is close to sqrt(d² + (SPREAD b)²). The exact factor falls
# from 2 at the noisy point itself to √3 far from it, and this one is never more than 4% out.
SPREAD = 1.93

# Allowing for this much more than the distance from the noisy point is enough 49 times in 50.
# Late arrivals locate a home: with 19 in 20, a month of them left under 300 m of doubt.
ARRIVAL_MARGIN = 3.85

# On streets, being in time for 49 in 50 costs up to twice that, as a few may live across a river.
# So a shift that is shorter than this many margins waits only this long beyond the mean trip.
SHORT_SHIFT_MARGINS, SHORT_SHIFT_WAIT = 8, 1.25

# Real people are not punctual to the second, which on wheels outweighs the margin.
GRACE_SECONDS = 90.0

# People accept what is near home, so each outing that is still linked to a worker narrows it down.
# By default a campaign therefore keeps links for only this long.
RETENTION_DAYS = 7
