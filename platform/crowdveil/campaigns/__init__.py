"""The publishers' side: campaigns, tasks, readings, money and the dashboard."""
