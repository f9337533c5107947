"""Edge nodes: the one bridge from the database to `offloading`.

A phone posts a job for one of its readings. `slots` gives it a share of the node, and `labelling`
takes its label or its activations, or else labels the stored photo. `training` and `learning` make
the model from the campaign's own photos, and `flagging` sets its labels against the answers.
"""
