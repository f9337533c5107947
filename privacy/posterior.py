"""What a noisy point says about the true position, for whoever has to plan with it.

With no prior, the true position has a density proportional to exp(-d / b) around the noisy point,
where b is the Laplace scale. SPREAD, ARRIVAL_MARGIN and SHORT_SHIFT_MARGIN are multiples of b.
"""

# The mean distance to a place d away is close to sqrt(d² + (SPREAD b)²). The exact factor falls
# from 2 at the noisy point itself to √3 far from it, and this one is never more than 4% out.
SPREAD = 1.93

# Allowing for this much more than the distance from the noisy point is enough 49 times in 50.
# Late arrivals locate a home: with 19 in 20, a month of them left under 300 m of doubt.
ARRIVAL_MARGIN = 3.85

# On streets, being in time for 49 in 50 costs up to twice that, as a few may live across a river.
# So a shift of fewer than this many margins allows only this much beyond the noisy point's own
# trip. That suits the same homes on every side, so most people are never late for any site.
SHORT_SHIFT_LENGTH, SHORT_SHIFT_MARGIN = 8, 2.5

# Real people are not punctual to the second, which on wheels outweighs the margin.
GRACE_SECONDS = 90.0

# People accept what is near home, so each outing that is still linked to a worker narrows it down.
# By default a campaign therefore keeps links for only this long.
RETENTION_DAYS = 7

# The list of sites starts with this many near a noisy point, in an order that only the phone knows.
# In a known order, a start at the third would show that the first two were too far from home.
SITES_SHUFFLED = 6
SHUFFLED_WITHIN_M = 500  # beyond the nearest, so that a far site is never suggested first
