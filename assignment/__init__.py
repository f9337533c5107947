"""Who does which task: the model, planner, policies, simulator and training. No Django."""
