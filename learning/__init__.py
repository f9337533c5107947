"""PPO and double DQN as building blocks, for training loops that own their environment.

networks     an MLP and a Gaussian policy
advantages   generalised advantage estimation (numpy only)
ppo          the clipped update
replay       uniform and prioritised replay (numpy only)
dqn          a double DQN learner
"""
